package mqi

import (
	"context"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/transport"
	"qdesk/codec/mq"
)

// Tail subscribes to a topic string, and again after an outage. That is a gap.
func (c *Client) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	t := &tail{client: c, topic: topic, Backlog: transport.NewBacklog(), done: make(chan struct{})}
	if err := t.subscribe(ctx); err != nil {
		return nil, err
	}
	ctx, t.stop = context.WithCancel(c.alive)
	go func() {
		defer close(t.done)
		t.End(explain(t.pump(ctx), "tail "+topic))
	}()
	return t, nil
}

type tail struct {
	*transport.Backlog
	client  *Client
	topic   string
	session *session
	queue   verbs.Object

	stop context.CancelFunc
	done chan struct{}
}

func (t *tail) subscribe(ctx context.Context) (err error) {
	t.session, err = t.client.begin(ctx, "subscribe to "+t.topic, func(s *session) (err error) {
		t.queue, err = s.subscribe(ctx, t.topic)
		return err
	})
	return err
}

// pump keeps the subscription's queue empty, until the context ends or a get fails for good.
func (t *tail) pump(ctx context.Context) error {
	options := verbs.GetOptions{Flags: verbs.GetNoSyncpoint}
	for {
		// The get is left to finish its slice, so that the subscription is gone when Close returns.
		got, err := t.session.await(t.client.alive, t.queue, mq.NewDescriptor(), options, time.Now().Add(waitSlice))
		switch {
		case ctx.Err() != nil:
			t.client.release(t.session)
			return ctx.Err()
		case err == nil:
			message := got.message()
			message.Details.Add(backend.TopicDetail, backend.Text(publishedOn(got, t.topic)))
			t.Keep(message)
		case !isNoMessage(err):
			t.client.release(t.session)
			if !isBroken(err) {
				return err
			}
			t.CountGap(backend.ConnectionLost)
			if err := t.subscribe(ctx); err != nil {
				return err
			}
		}
	}
}

// publishedOn is the topic that a publication names, which tells more than a wildcard does.
func publishedOn(message stored, subscribed string) string {
	parts, _ := mq.Unwrap(message.descriptor, message.data) // a damaged header names no topic
	for _, header := range parts.Headers {
		rfh2, _ := header.(mq.RFH2)
		properties, _ := rfh2.Properties("mqps")
		for _, property := range properties {
			if property.Name == "Top" {
				return property.Value
			}
		}
	}
	return subscribed
}

func (t *tail) Close() error {
	t.stop()
	select {
	case <-t.done:
	case <-time.After(tidyPatience): // a verb hangs; the subscription ends with its connection
	}
	return nil
}
