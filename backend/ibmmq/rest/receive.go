package rest

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/mqmsg"
)

const (
	defaultHold  = 30 * time.Second
	pollInterval = 250 * time.Millisecond
)

type heldMessage struct{ queue, id string }

// holds keep this client from receiving a message twice. No other reader knows of them.
type holds struct {
	mutex sync.Mutex
	until map[heldMessage]time.Time
}

// take holds a message unless it is held already.
func (h *holds) take(message heldMessage, hold time.Duration) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if time.Now().Before(h.until[message]) {
		return false
	}
	h.until[message] = time.Now().Add(cmp.Or(hold, defaultHold))
	return true
}

func (h *holds) extend(message heldMessage, hold time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.until[message] = time.Now().Add(cmp.Or(hold, defaultHold))
}

func (h *holds) release(message heldMessage) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.until, message)
}

func (h *holds) forgetExpired() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	now := time.Now()
	maps.DeleteFunc(h.until, func(_ heldMessage, until time.Time) bool { return now.After(until) })
}

// Receive browses, so the messages stay on the queue until they are confirmed.
// It passes over those that REST cannot read. A receipt is the message's id and digest.
func (c *Client) Receive(ctx context.Context, queue string, options backend.ReceiveOptions) ([]backend.Message, error) {
	c.holds.forgetExpired()
	for deadline := time.Now().Add(options.Wait); ; {
		messages, err := c.receiveReady(ctx, queue, options)
		if len(messages) > 0 {
			return messages, nil // a lasting error comes again with the next call
		}
		left := time.Until(deadline)
		if err == nil && left > 0 {
			err = backend.Pause(ctx, min(left, pollInterval))
		}
		if err != nil || left <= 0 {
			return nil, err
		}
	}
}

func (c *Client) receiveReady(
	ctx context.Context, queue string, options backend.ReceiveOptions,
) ([]backend.Message, error) {
	var messages []backend.Message
	for s, err := range c.summaries(ctx, queue, false) {
		if err != nil {
			return messages, err
		}
		held := heldMessage{queue, s.ID}
		if !c.holds.take(held, options.Hold) {
			continue
		}
		message, err := c.fetch(ctx, http.MethodGet, queue, s, selector{id: s.ID})
		if err != nil || message == nil {
			c.holds.release(held)
		}
		if err != nil {
			return messages, err
		}
		// An unreadable message keeps its hold, so that each poll does not ask for it again.
		if message != nil && message.Unreadable == nil {
			message.Receipt = message.ID + "." + mqmsg.Digest(*message)
			if messages = append(messages, *message); len(messages) >= options.Max {
				break
			}
		}
	}
	return messages, nil
}

func readReceipt(receipt string) wanted {
	id, digest, _ := strings.Cut(receipt, ".")
	return wanted{selector{id: id}, digest}
}

// Confirm deletes the messages. NotFound means that another reader was quicker.
func (c *Client) Confirm(ctx context.Context, queue string, receipts []string) []error {
	all := make([]wanted, len(receipts))
	for i, receipt := range receipts {
		all[i] = readReceipt(receipt)
	}
	errs := c.removeAll(ctx, queue, all)
	for i, w := range all {
		if errs[i] == nil {
			c.holds.release(heldMessage{queue, bareID(w.id)})
		}
	}
	return errs
}

// Release lets this client receive the messages again.
func (c *Client) Release(_ context.Context, queue string, receipts []string) []error {
	return eachHold(queue, receipts, c.holds.release)
}

// Extend keeps this client from receiving the messages for another hold.
func (c *Client) Extend(_ context.Context, queue string, receipts []string, hold time.Duration) []error {
	return eachHold(queue, receipts, func(message heldMessage) { c.holds.extend(message, hold) })
}

func eachHold(queue string, receipts []string, change func(heldMessage)) []error {
	errs := make([]error, len(receipts))
	for i, receipt := range receipts {
		id, err := transport.SelectingID(readReceipt(receipt).id)
		errs[i] = err
		if err == nil {
			change(heldMessage{queue, id.String()})
		}
	}
	return errs
}
