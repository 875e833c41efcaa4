package mqi

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

const (
	// maxHeld bounds the channel instances that held messages take from the queue manager.
	maxHeld = 50
	// defaultHold stands in for a setting that MQ's queues do not have.
	defaultHold = 5 * time.Minute
)

// Receive gets one message under syncpoint, however many are asked for. A
// connection has one unit of work, so a message can be confirmed or released
// alone only if it has a connection to itself.
func (c *Client) Receive(ctx context.Context, name string, options backend.ReceiveOptions) ([]backend.Message, error) {
	if c.holds.len() >= maxHeld {
		return nil, backend.Errorf(backend.Failed,
			"at most %d MQ messages can be held at once, since each takes a connection", maxHeld).
			WithHint("take fewer at a time, or use queue dump or queue move")
	}
	deadline := time.Now().Add(options.Wait)
	var got stored
	var none bool
	// A get that is not committed changes nothing, so it too is tried again after an outage.
	s, err := c.begin(ctx, "get from "+name, func(s *session) error {
		queue, err := s.openQueue(ctx, name, verbs.OpenInputShared)
		if err != nil {
			return err
		}
		got, err = s.await(ctx, queue, mq.NewDescriptor(), verbs.GetOptions{Flags: verbs.GetSyncpoint}, deadline)
		if none = isNoMessage(err); none {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if none {
		c.release(s)
		return nil, nil
	}
	message := got.message()
	message.ReceiveCount = backend.CountOf(got.descriptor.BackoutCount + 1)
	message.Receipt = c.holds.add(name, s, options.Hold, c.release)
	return []backend.Message{message}, nil
}

// Confirm commits each message's get.
func (c *Client) Confirm(ctx context.Context, queue string, receipts []string) []error {
	return c.settle(queue, receipts, func(s *session) error {
		return explainChange(s.commit(ctx), "confirm a message of "+queue)
	})
}

// Release backs out each message's get, which raises its backout count. It cannot
// fail for a held message: a connection that breaks is backed out too.
func (c *Client) Release(_ context.Context, queue string, receipts []string) []error {
	return c.settle(queue, receipts, func(*session) error { return nil })
}

// settle ends holds. Whatever finish leaves uncommitted is backed out.
func (c *Client) settle(queue string, receipts []string, finish func(*session) error) []error {
	outcomes := make([]error, len(receipts))
	for i, receipt := range receipts {
		s := c.holds.take(queue, receipt)
		if s == nil {
			outcomes[i] = notHeld(queue)
			continue
		}
		outcomes[i] = finish(s)
		c.release(s)
	}
	return outcomes
}

// Extend puts off the time at which this client backs each get out.
func (c *Client) Extend(_ context.Context, queue string, receipts []string, length time.Duration) []error {
	outcomes := make([]error, len(receipts))
	for i, receipt := range receipts {
		if !c.holds.extend(queue, receipt, length) {
			outcomes[i] = notHeld(queue)
		}
	}
	return outcomes
}

func notHeld(queue string) error {
	return backend.Errorf(backend.NotFound, "this process holds no message of %s with that receipt", queue).
		WithHint(
			"an MQ receipt is good only in the process that got it, until its hold ends; then the message is back on the queue")
}

// holds are the sessions that have an uncommitted get.
type holds struct {
	mu   sync.Mutex
	held map[holdKey]hold
}

type holdKey struct{ queue, receipt string }

type hold struct {
	session *session
	expiry  *time.Timer
}

func (h *holds) len() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.held)
}

func (h *holds) add(queue string, s *session, length time.Duration, expire func(*session)) (receipt string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held == nil {
		h.held = map[holdKey]hold{}
	}
	receipt = rand.Text()
	h.held[holdKey{queue, receipt}] = hold{s, time.AfterFunc(cmp.Or(length, defaultHold), func() {
		if h.take(queue, receipt) != nil {
			expire(s)
		}
	})}
	return receipt
}

// take hands the session to the caller, or returns nil.
func (h *holds) take(queue, receipt string) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := holdKey{queue, receipt}
	found, ok := h.held[key]
	if ok {
		found.expiry.Stop()
		delete(h.held, key)
	}
	return found.session
}

func (h *holds) extend(queue, receipt string, length time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	found, ok := h.held[holdKey{queue, receipt}]
	return ok && found.expiry.Reset(cmp.Or(length, defaultHold))
}

func (h *holds) forgetAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, found := range h.held {
		found.expiry.Stop()
	}
	clear(h.held)
}
