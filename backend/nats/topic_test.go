package nats_test

import (
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
)

func TestWildcardsAreForTailsOnly(t *testing.T) {
	u := newQueueUser(t)
	tail, err := u.conn.Tail(t.Context(), "NEW ORDERS.>")
	u.must(err)
	defer tail.Close()
	const topic = "NEW ORDERS.100%20"
	_, err = u.conn.Publish(t.Context(), topic, backend.Message{})
	u.must(err)
	message, err := tail.Next(t.Context())
	u.must(err)
	if got := message.Details.Get(backend.TopicDetail).String(); got != topic {
		t.Errorf("came on %q, want %q", got, topic)
	}
	topics, err := u.conn.ListTopics(t.Context())
	u.must(err)
	if len(topics) != 1 || topics[0].Name != topic || topics[0].Subscribers != backend.CountOf(1) {
		t.Errorf("listed %+v, want %q with one subscriber", topics, topic)
	}

	_, err = u.conn.Publish(t.Context(), "A.*", backend.Message{})
	u.refused(err, backend.Invalid, "wildcard")
	u.refused(u.conn.DeleteTopic(t.Context(), ">"), backend.Invalid, "wildcard")
	_, err = u.conn.Tail(t.Context(), "A..B")
	u.refused(err, backend.Invalid, "empty element")
}

func TestSlowTailDropsAndCounts(t *testing.T) {
	u := newQueueUser(t)
	tail, err := u.conn.Tail(t.Context(), "T")
	u.must(err)
	defer tail.Close()
	for range 10 {
		_, err := u.conn.Publish(t.Context(), "T", backend.Message{Body: []byte(strings.Repeat("x", 4<<20))})
		u.must(err)
	}
	backendtest.Eventually(t, "two messages past 32 MiB to be dropped", func() bool { return tail.Dropped() == 2 })
	for range 8 {
		_, err := tail.Next(t.Context())
		u.must(err)
	}
}

func TestWhatCannotBePublishedIsToldBeforehand(t *testing.T) {
	t.Parallel()
	u := userOf(t, nats.Settings{URL: startCurrent(t, plainConfig), Subjects: "plain"})
	checker, err := backend.As[backend.PublishChecker](u.conn, "check a message")
	u.must(err)
	u.refused(checker.CheckPublish("NEW ORDERS", backend.Message{}), backend.Invalid, "holds a space")
	u.refused(checker.CheckPublish("qdesk.queue.q", backend.Message{}), backend.Denied, "is no topic")
	u.refused(checker.CheckPublish("ORDERS", backend.Message{Body: make([]byte, 1<<20+1)}), backend.Invalid, "limit")
	largest := backend.Message{Body: make([]byte, 1<<20)}
	u.must(checker.CheckPublish("ORDERS", largest), second(u.conn.Publish(t.Context(), "ORDERS", largest)))
}
