package findings

import (
	"slices"
	"strings"
	"time"

	"qdesk/backend"
)

// Survey is what the listings of a context leave out, because it costs requests of its own.
type Survey struct {
	Subscriptions []backend.Subscription
	// Ages are those of the oldest messages, by queue, where the figures lack them.
	Ages map[string]time.Duration
	// Asked has the queues of each [Doubt], as they were when asked for by name, and Gone those that did not exist.
	Asked map[string]backend.Queue
	Gone  map[string]bool
}

// Doubt is a link that looks broken in listings, which may be old or partial.
// It is no finding until it was asked about.
type Doubt struct {
	// Topic or Source sends to Queue.
	Topic, Source, Queue string
}

// Doubts returns the links of subscriptions and dead letters whose queue is not listed, or would refuse them.
func Doubts(queues []backend.Queue, subscriptions []backend.Subscription) (doubts []Doubt) {
	listed := make(map[string]backend.Queue, len(queues))
	for _, q := range queues {
		listed[q.Name] = q
	}
	isMissing := func(name string) bool {
		_, has := listed[name]
		return name != "" && !has
	}
	for _, q := range queues {
		if target := deadLetterQueueOf(q); isMissing(target) {
			doubts = append(doubts, Doubt{Source: q.Name, Queue: target})
		}
	}
	for _, s := range subscriptions {
		if isMissing(s.Queue) || refusal(listed[s.Queue], s) != "" {
			doubts = append(doubts, Doubt{Topic: s.Topic, Queue: s.Queue})
		}
		if isMissing(s.DeadLetterQueue) {
			doubts = append(doubts, Doubt{Topic: s.Topic, Queue: s.DeadLetterQueue})
		}
	}
	return doubts
}

func refusal(q backend.Queue, subscription backend.Subscription) string {
	if q.Signs.Gate == nil {
		return ""
	}
	return q.Signs.Gate.Refusal(subscription)
}

// queueMissing has one finding for each queue, however many send to it.
func queueMissing(s State, limits Thresholds) (found []Finding) {
	for name := range s.Survey.Gone {
		f := Finding{Severity: Warning, Object: name, Summary: "does not exist, and dead letters go to it"}
		var senders []string
		for _, source := range s.Queues {
			if deadLetterQueueOf(s.Survey.Asked[source.Name]) == name {
				senders, f.Fix = append(senders, source.Name), []string{"queue", "inquire", source.Name}
			}
		}
		for _, subscription := range s.Survey.Subscriptions {
			if subscription.Queue == name {
				f.Severity, f.Summary = Critical, "does not exist, and a subscription sends to it"
			} else if subscription.DeadLetterQueue != name {
				continue
			}
			senders = append(senders, "a subscription to "+subscription.Topic)
			f.Fix = []string{"topic", "subscriptions", subscription.Topic}
		}
		if len(senders) > 0 && !limits.ruleFor(s.Context, name).ignores() {
			f.Evidence = "it is named by " + someOf(senders, strings.Clone)
			found = append(found, f)
		}
	}
	return found
}

func subscriptionRefused(s State, q queue, _ Thresholds) (Finding, bool) {
	asked, doubted := s.Survey.Asked[q.Name]
	if !doubted {
		return Finding{}, false
	}
	refused := slices.DeleteFunc(slices.Clone(s.Survey.Subscriptions), func(subscription backend.Subscription) bool {
		return subscription.Queue != q.Name || refusal(asked, subscription) == ""
	})
	if len(refused) == 0 {
		return Finding{}, false
	}
	return Finding{
		Severity: Critical, Object: q.Name, Fix: []string{"queue", "inquire", q.Name},
		Summary:  "does not let " + someOf(refused, func(s backend.Subscription) string { return s.Topic }) + " send",
		Evidence: "it is subscribed, and " + refusal(asked, refused[0]),
	}, true
}
