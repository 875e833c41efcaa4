package nats

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

const (
	topicRecordPrefix = "qdesk.topics."
	// interestTimeout bounds a question that only the embedded engine answers.
	interestTimeout = time.Second
)

// topicStream is the list of topics, which NATS itself does not keep: one
// empty record for each, renewed as it is used. The longest unused drop out.
var topicStream = jetstream.StreamConfig{
	Name: "QDESK_TOPICS", Subjects: []string{topicRecordPrefix + "*"},
	MaxMsgsPerSubject: 1, MaxMsgs: 10_000,
}

func topicRecord(name string) string { return topicRecordPrefix + encodeName(name) }

// rememberTopic lists a topic that was used. The use stands even where the list cannot be written.
// Listening to other programs must not make a stream in their account, so plain subjects are listed only once created.
func (c *Conn) rememberTopic(ctx context.Context, name string) {
	if c.space.plain || strings.HasPrefix(name, inboxPrefix) || !c.recentTopics.add(name) {
		return
	}
	if err := c.appendJournal(ctx, topicStream, &nats.Msg{Subject: topicRecord(name)}); err != nil {
		c.recentTopics.forget()
		c.log.Debug("list a topic", "topic", name, "error", err)
	}
}

// recentTopics were listed within the last second. Listing costs a sync, which a run of messages should pay once.
type recentTopics struct {
	mu    sync.Mutex
	since time.Time
	names map[string]bool
}

func (r *recentTopics) add(name string) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names == nil || time.Since(r.since) > time.Second {
		r.since, r.names = time.Now(), map[string]bool{}
	}
	isNew, r.names[name] = !r.names[name], true
	return isNew
}

func (r *recentTopics) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.names = nil
}

// ListTopics gives the topics that were created, published to or tailed through qdesk.
func (c *Conn) ListTopics(ctx context.Context) ([]backend.Topic, error) {
	topics, err := c.findTopics(ctx, topicRecordPrefix+"*")
	return topics, translate(err, "list topics")
}

// InquireTopic finds a listed topic.
func (c *Conn) InquireTopic(ctx context.Context, name string) (backend.Topic, error) {
	if err := checkLiteral(name); err != nil {
		return backend.Topic{}, err
	}
	topics, err := c.findTopics(ctx, topicRecord(name))
	if err != nil {
		return backend.Topic{}, translate(err, "inquire topic %q", name)
	}
	if len(topics) == 0 {
		return backend.Topic{}, backend.Errorf(backend.NotFound, "topic %q is not known", name).
			WithHint("a topic is listed once it has been created, published to or tailed")
	}
	return topics[0], nil
}

func (c *Conn) findTopics(ctx context.Context, filter string) ([]backend.Topic, error) {
	records, err := c.subjectsOf(ctx, topicStream.Name, filter)
	if err != nil {
		return nil, err
	}
	var topics []backend.Topic
	for _, record := range records {
		topic := backend.Topic{Name: decodeName(strings.TrimPrefix(record, topicRecordPrefix))}
		topic.Details.Add("nats_subject", backend.Text(c.space.subjectOf(topic.Name)))
		topics = append(topics, topic)
	}
	slices.SortFunc(topics, func(a, b backend.Topic) int { return strings.Compare(a.Name, b.Name) })
	c.countSubscribers(ctx, topics)
	return topics, nil
}

// countSubscribers leaves the figures unknown on a cluster.
func (c *Conn) countSubscribers(ctx context.Context, topics []backend.Topic) {
	if !c.embedded {
		return
	}
	subjects := make([]string, len(topics))
	for i, topic := range topics {
		subjects[i] = c.space.subjectOf(topic.Name)
	}
	request, _ := json.Marshal(subjects) // strings always encode
	ctx, cancel := context.WithTimeout(ctx, interestTimeout)
	defer cancel()
	answer, err := c.firstReply(ctx, engine.InterestSubject, request)
	var counts []int
	if err != nil || json.Unmarshal(answer, &counts) != nil || len(counts) != len(topics) {
		return
	}
	for i, count := range counts {
		topics[i].Subscribers = backend.CountOf(count)
	}
}

// CreateTopic only lists the topic: any subject can be used without it.
func (c *Conn) CreateTopic(ctx context.Context, name string, _ backend.Options) (backend.Topic, error) {
	if err := checkLiteral(name); err != nil {
		return backend.Topic{}, err
	}
	if err := c.appendJournal(ctx, topicStream, &nats.Msg{Subject: topicRecord(name)}); err != nil {
		return backend.Topic{}, translateChange(err, "create topic %q", name)
	}
	return backend.ChangedTopic(ctx, name, c.InquireTopic), nil
}

// DeleteTopic takes the topic off the list. Live listeners go on listening.
func (c *Conn) DeleteTopic(ctx context.Context, name string) error {
	if _, err := c.InquireTopic(ctx, name); err != nil {
		return err
	}
	defer c.recentTopics.forget()
	err := c.call(ctx, "STREAM.PURGE."+topicStream.Name, streamRequest{Filter: topicRecord(name)}.encode(), nil)
	return translateChange(err, "delete topic %q", name)
}
