package rv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/codec/tibrv"
)

const (
	// queryWait is short because the query is undocumented, and a daemon may never answer it.
	queryWait     = 3 * time.Second
	queriesAtOnce = 16
	maxSightings  = 10_000
)

// sightings are the subjects of the messages that this connection sent or received.
type sightings struct {
	mu   sync.Mutex
	last map[string]time.Time
}

// note makes room by forgetting any one subject.
func (s *sightings) note(name string) {
	if subject.IsReserved(name) || len(name) > subject.MaxLength {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == nil {
		s.last = map[string]time.Time{}
	}
	if _, known := s.last[name]; !known && len(s.last) >= maxSightings {
		for other := range s.last {
			delete(s.last, other)
			break
		}
	}
	s.last[name] = time.Now()
}

func (s *sightings) all() map[string]time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.last)
}

// census is who listens to what on the daemon.
type census struct {
	// listens maps a subject or pattern to the sessions that listen on it.
	listens map[string][]listener
	// gap says why the census is not whole.
	gap error
}

type listener struct {
	Session string `json:"session"`
	User    string `json:"user"`
	Subject string `json:"subject"`
}

// ListTopics gives the subjects that the daemon's clients listen on, and those seen on this connection.
func (c *Conn) ListTopics(ctx context.Context) ([]backend.Topic, error) {
	census, err := c.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	seen := c.seen.all()
	names := slices.AppendSeq(slices.Collect(maps.Keys(seen)), maps.Keys(census.listens))
	if len(names) == 0 && census.gap != nil {
		return nil, backend.Errorf(backend.Unsupported, "%w", census.gap).
			WithHint("topic tail '>' shows the subjects that carry messages")
	}
	slices.Sort(names)
	patterns := census.patterns()
	var topics []backend.Topic
	for _, name := range slices.Compact(names) {
		topics = append(topics, census.topic(name, patterns, seen[name]))
	}
	return topics, nil
}

// InquireTopic answers for any subject, since none has to be created.
func (c *Conn) InquireTopic(ctx context.Context, name string) (backend.Topic, error) {
	if err := subject.ValidatePattern(name); err != nil {
		return backend.Topic{}, backend.AsInvalid(err)
	}
	census, err := c.takeCensus(ctx)
	if err != nil {
		return backend.Topic{}, err
	}
	return census.topic(name, census.patterns(), c.seen.all()[name]), nil
}

func (c census) patterns() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.listens)), func(name string) bool {
		return !subject.HasWildcard(name)
	})
}

// listenersOn gives the listens on a name, and for a literal subject the wildcards that cover it too.
func (c census) listenersOn(name string, patterns []string) []listener {
	listeners := append([]listener{}, c.listens[name]...)
	for _, pattern := range patterns {
		if !subject.HasWildcard(name) && subject.Match(pattern, name) {
			listeners = append(listeners, c.listens[pattern]...)
		}
	}
	return listeners
}

func (c census) topic(name string, patterns []string, lastSeen time.Time) backend.Topic {
	listeners := c.listenersOn(name, patterns)
	topic := backend.Topic{Name: name, Details: backend.Fields{{Name: "last_seen", Value: backend.Time(lastSeen)}}}
	if c.gap != nil {
		topic.Error = backend.OptionalText(c.gap.Error())
		return topic
	}
	topic.Subscribers = backend.CountOf(len(listeners))
	document, _ := backend.MarshalJSON(listeners) // strings always encode
	topic.Details.Add("listeners", backend.Document(document))
	return topic
}

func (c *Conn) takeCensus(ctx context.Context) (census, error) {
	s, err := c.current()
	if err != nil {
		return census{}, err
	}
	result := census{listens: map[string][]listener{}}
	sessions, err := s.query(ctx, "sessions")
	var mu sync.Mutex
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(queriesAtOnce)
	for _, id := range sessions {
		group.Go(func() error {
			answer, err := s.query(groupCtx, "subscriptions", tibrv.String("session", id.Text()))
			user, _ := answer.Get("user")
			mu.Lock()
			defer mu.Unlock()
			for _, field := range answer {
				if field.Type == tibrv.TypeSubject {
					name := field.Text()
					result.listens[name] = append(result.listens[name], listener{id.Text(), user.Text(), name})
				}
			}
			return err
		})
	}
	if err = errors.Join(err, group.Wait()); err != nil {
		if ctx.Err() != nil || s.hasEnded() {
			return census{}, backend.Errorf(backend.Unreachable, "ask the daemon who listens: %w", err)
		}
		result.gap = fmt.Errorf("the daemon does not say who listens: %w", err)
	}
	return result, nil
}

func (s *session) query(ctx context.Context, what string, more ...tibrv.Field) (tibrv.Message, error) {
	box := s.openInbox()
	defer box.close()
	body := bodyOf(append(tibrv.Message{tibrv.String("op", "get"), tibrv.String("what", what)}, more...)...)
	if err := s.send(ctx, tibrv.Frame{
		Kind: dataFrame, Subject: inboxPrefix + s.host + ".DAEMON", Reply: box.subject, Body: body,
	}); err != nil {
		return nil, err
	}
	answer, err := box.await(ctx, queryWait)
	if err != nil {
		return nil, err
	}
	return tibrv.Decode(answer.Body)
}
