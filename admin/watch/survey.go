package watch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
)

const (
	// agesInterval is long because each queue asked about is billed.
	agesInterval = 5 * time.Minute
	// agesPatience keeps a service that a private network has no route to from holding up the rest.
	agesPatience = 5 * time.Second
	// doubtInterval is how often a link that looks broken is read again.
	doubtInterval = time.Minute
	surveyors     = 8
)

// survey reads what the rules need beyond the listings, as rarely as it can.
type survey struct {
	subscriptions answers[[]backend.Subscription]
	asked         answers[backend.Queue]
	ages          map[string]time.Duration
	agesAt        time.Time
}

func surveyKey(context string) string { return "survey/" + context }

// surveyQuery has one row. Its error is about subscriptions.
func (m Monitor) surveyQuery(name string) feed.Query[findings.Survey] {
	var s survey
	var queues *feed.Watch[backend.Queue]
	var topics *feed.Watch[backend.Topic]
	return feed.Query[findings.Survey]{
		Key: surveyKey(name), Context: name, Interval: findingsInterval, RowsWithError: true,
		Start: func(ctx context.Context) {
			queues = feed.Follow(ctx, m.core.Feeds(), m.queueQuery(name))
			topics = feed.Follow(ctx, m.core.Feeds(), m.topicQuery(name))
		},
		Fetch: func(ctx context.Context, poll feed.Poll) ([]findings.Survey, error) {
			listed, topicRows := loaded(ctx, queues), loaded(ctx, topics).Rows
			if feed.WholeFailure(listed.Err) != nil {
				return []findings.Survey{s.result()}, nil //nolint:nilerr // That is a finding of its own.
			}
			return s.read(ctx, m.core.CurrentConn(name), listed.Rows, topicRows, poll, time.Now())
		},
	}
}

func (s *survey) read(
	ctx context.Context, conn backend.Conn, queues []backend.Queue, topics []backend.Topic, poll feed.Poll, now time.Time,
) ([]findings.Survey, error) {
	var readingAges sync.WaitGroup
	readingAges.Go(func() { s.readAges(ctx, conn, queues, poll, now) })
	pace := func(doubted bool) time.Duration {
		switch {
		case poll.Everything || (poll.Forced && doubted):
			return 0
		case doubted:
			return doubtInterval
		}
		return recountInterval
	}
	if system, has := conn.(backend.Subscriber); has {
		doubts, every := findings.Doubts(queues, s.allSubscriptions()), backend.FeaturesOf(conn).EveryTopic
		due := map[string]time.Duration{}
		for _, name := range topicsToSurvey(topics, every) {
			due[name] = pace(slices.ContainsFunc(doubts, func(d findings.Doubt) bool {
				return d.Topic == name || name == every
			}))
		}
		s.subscriptions = s.subscriptions.refresh(ctx, due, now,
			func(ctx context.Context, topic string) ([]backend.Subscription, error) {
				return wholeSubscriptions(ctx, system, topic)
			})
	}
	if inquire := cheapestInquiry(conn); inquire != nil {
		due := map[string]time.Duration{}
		for _, doubt := range findings.Doubts(queues, s.allSubscriptions()) {
			due[doubt.Queue], due[doubt.Source] = pace(true), pace(true)
		}
		delete(due, "")
		s.asked = s.asked.refresh(ctx, due, now, inquire)
	}
	readingAges.Wait()
	return []findings.Survey{s.result()}, s.subscriptions.failure()
}

// wholeSubscriptions fails if one could not be read, since that one may have a dead-letter queue.
func wholeSubscriptions(ctx context.Context, system backend.Subscriber, topic string) ([]backend.Subscription, error) {
	subscriptions, err := system.Subscriptions(ctx, topic)
	for _, subscription := range subscriptions {
		if failure := subscription.Failure; failure != nil && backend.KindOf(failure) != backend.NotFound {
			return nil, failure
		}
	}
	return subscriptions, err
}

func topicsToSurvey(topics []backend.Topic, every string) (names []string) {
	if every != "" {
		return []string{every}
	}
	for _, topic := range topics {
		if !topic.System && len(names) < mostTopicsCounted {
			names = append(names, topic.Name)
		}
	}
	return names
}

func cheapestInquiry(conn backend.Conn) func(context.Context, string) (backend.Queue, error) {
	switch system := conn.(type) {
	case backend.QueueNamer:
		return system.QueueFigures
	case backend.QueueInquirer:
		return system.InquireQueue
	}
	return nil
}

// readAges asks only about the queues that hold messages. A failure leaves their ages unknown, and costs nothing else.
func (s *survey) readAges(
	ctx context.Context, conn backend.Conn, queues []backend.Queue, poll feed.Poll, now time.Time,
) {
	system, tellsAges := conn.(backend.AgeReader)
	if !tellsAges || (!poll.Everything && now.Sub(s.agesAt) < agesInterval) {
		return
	}
	var holding []string
	for _, q := range queues {
		if q.Held().N > 0 {
			holding = append(holding, q.Name)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, agesPatience)
	defer cancel()
	s.ages, _ = system.OldestAges(ctx, holding)
	s.agesAt = now
}

func (s *survey) allSubscriptions() (all []backend.Subscription) {
	for _, topic := range slices.Sorted(maps.Keys(s.subscriptions)) {
		all = append(all, s.subscriptions[topic].value...)
	}
	return all
}

func (s *survey) result() findings.Survey {
	result := findings.Survey{
		Subscriptions: s.allSubscriptions(), Ages: s.ages, Asked: map[string]backend.Queue{}, Gone: map[string]bool{},
	}
	for name, answer := range s.asked {
		if backend.KindOf(answer.err) == backend.NotFound {
			result.Gone[name] = true
		} else {
			result.Asked[name] = answer.value
		}
	}
	return result
}

// answers are the latest to one question about each of some names.
type answers[V any] map[string]answer[V]

type answer[V any] struct {
	value V
	err   error
	at    time.Time
}

// refresh returns an answer for each name, and asks again where the old one has reached the age given.
// A failure keeps the old value, and is tried again sooner.
func (a answers[V]) refresh(
	ctx context.Context, maxAges map[string]time.Duration, now time.Time, ask func(context.Context, string) (V, error),
) answers[V] {
	names := slices.Sorted(maps.Keys(maxAges))
	fresh := make([]answer[V], len(names))
	var group errgroup.Group
	group.SetLimit(surveyors)
	for i, name := range names {
		maxAge := maxAges[name]
		if fresh[i] = a[name]; backend.KindOf(fresh[i].err) == backend.Unreachable {
			maxAge = min(maxAge, unreadInterval)
		}
		if now.Sub(fresh[i].at) < maxAge {
			continue
		}
		group.Go(func() error {
			value, err := ask(ctx, name)
			if feed.WholeFailure(err) == nil || backend.KindOf(err) == backend.NotFound {
				fresh[i].value = value
			}
			fresh[i].err = err
			if ctx.Err() == nil { // what there was no time for is due at once
				fresh[i].at = now
			}
			return nil
		})
	}
	_ = group.Wait() // each answer has its own error
	all := make(answers[V], len(names))
	for i, name := range names {
		all[name] = fresh[i]
	}
	return all
}

// failure is the first error by name. What was deleted since its listing has not failed.
func (a answers[V]) failure() error {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if err := a[name].err; err != nil && backend.KindOf(err) != backend.NotFound {
			return err
		}
	}
	return nil
}
