package awstest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxWaitSeconds = 20
	maxHoldSeconds = 43_200
	maxInFlight    = 120_000
)

type receiveInput struct {
	queueInput
	MaxNumberOfMessages, VisibilityTimeout, WaitTimeSeconds            *int
	AttributeNames, MessageSystemAttributeNames, MessageAttributeNames []string
	ReceiveRequestAttemptID                                            string
}

// receiveAttempt is a FIFO receive that can be repeated while its messages are untouched.
type receiveAttempt struct {
	at       time.Time
	messages []*stored
	heldTo   time.Time
}

func (q *queue) receive(c call, in receiveInput) (object, error) {
	limit, limitErr := bounded("MaxNumberOfMessages", in.MaxNumberOfMessages, 1, maxBatch, 1)
	hold, holdErr := bounded("VisibilityTimeout", in.VisibilityTimeout, 0, maxHoldSeconds,
		q.attributes.number("VisibilityTimeout"))
	wait, waitErr := bounded("WaitTimeSeconds", in.WaitTimeSeconds, 0, maxWaitSeconds,
		q.attributes.number("ReceiveMessageWaitTimeSeconds"))
	if err := cmp.Or(limitErr, holdErr, waitErr,
		checkToken("ReceiveRequestAttemptId", in.ReceiveRequestAttemptID)); err != nil ||
		c.fault.Empty {
		return object{}, err
	}
	s := q.server
	if !q.fifo && wait == 0 && q.inFlight >= maxInFlight {
		return nil, refuse("OverLimit", "The queue has too many messages in flight.")
	}
	deadline := s.now().Add(min(time.Duration(wait)*time.Second, s.maxWait))
	for {
		if taken := q.takeOnce(in.ReceiveRequestAttemptID, limit, time.Duration(hold)*time.Second); len(taken) > 0 {
			return object{"Messages": q.render(taken, in)}, nil
		}
		if !s.now().Before(deadline) || !q.await(c, deadline) {
			return object{}, nil
		}
		if _, err := s.queueNamed(q.name); err != nil {
			return nil, err
		}
	}
}

// await gives up the server's lock until the queue may have changed. It reports whether the client is still there.
func (q *queue) await(c call, deadline time.Time) bool {
	s := q.server
	pause := deadline.Sub(s.now())
	if q.hidden.Len() > 0 {
		pause = min(pause, q.hidden.first().visibleAt.Sub(s.now()))
	}
	if slices.ContainsFunc(s.tasks, (*moveTask).isActive) {
		pause = min(pause, moveTaskTick)
	}
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	changed := q.changed
	s.mu.Unlock()
	select {
	case <-changed:
	case <-time.After(pause):
	case <-c.ctx.Done():
	}
	s.lock()
	return c.ctx.Err() == nil
}

// takeOnce gives a repeated FIFO attempt the same messages and receipts.
func (q *queue) takeOnce(attemptID string, limit int, hold time.Duration) []*stored {
	now := q.server.now()
	attempt := q.attempts[attemptID]
	touched := func(m *stored) bool { return !m.isHeld() || !m.visibleAt.Equal(attempt.heldTo) }
	if now.Sub(attempt.at) >= dedupInterval || slices.ContainsFunc(attempt.messages, touched) {
		attempt = receiveAttempt{at: now, messages: q.take(limit, now)}
	}
	attempt.heldTo = now.Add(hold)
	for _, m := range attempt.messages {
		q.show(m, attempt.heldTo, now)
	}
	if q.fifo && attemptID != "" && len(attempt.messages) > 0 {
		q.attempts[attemptID] = attempt
	}
	return attempt.messages
}

// take receives as much of one lane as it can before turning to the next. It
// leaves the messages detached, for the caller to hide.
func (q *queue) take(limit int, now time.Time) (taken []*stored) {
	limit = min(limit, maxInFlight-q.inFlight)
	for len(taken) < limit && q.open.Len() > 0 {
		for l := q.open.first(); len(taken) < limit && l.ready.Len() > 0; {
			m := l.ready.first()
			if q.deadLetter(m) {
				continue
			}
			q.detach(m)
			m.ReceiveCount++
			m.receipt++
			m.receivedAt, m.firstReceivedAt = now, cmp.Or(m.firstReceivedAt, now)
			taken = append(taken, m)
		}
	}
	return taken
}

type receivedMessage struct {
	MessageID                      string `json:"MessageId"`
	ReceiptHandle, Body, MD5OfBody string
	Attributes                     attributes           `json:",omitempty"`
	MessageAttributes              map[string]Attribute `json:",omitempty"`
	MD5OfMessageAttributes         string               `json:",omitempty"`
}

func (q *queue) render(messages []*stored, in receiveInput) []receivedMessage {
	systemNames := slices.Concat(in.AttributeNames, in.MessageSystemAttributeNames)
	rendered := make([]receivedMessage, len(messages))
	for i, m := range messages {
		asked := askedAttributes(m.Attributes, in.MessageAttributeNames)
		rendered[i] = receivedMessage{
			MessageID: m.ID, ReceiptHandle: fmt.Sprintf("%s+%d+%d", q.name, m.serial, m.receipt),
			Body: m.Body, MD5OfBody: digest([]byte(m.Body)), Attributes: q.systemAttributes(m).only(systemNames),
			MessageAttributes: asked, MD5OfMessageAttributes: attributesDigest(asked),
		}
	}
	return rendered
}

func askedAttributes(all map[string]Attribute, patterns []string) map[string]Attribute {
	asked := map[string]Attribute{}
	for name, a := range all {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			prefix, wild := strings.CutSuffix(pattern, ".*")
			return pattern == "All" || pattern == name || wild && strings.HasPrefix(name, prefix)
		}) {
			asked[name] = a
		}
	}
	return asked
}

func (q *queue) systemAttributes(m *stored) attributes {
	a := attributes{
		"SenderId":                         Account,
		"SentTimestamp":                    strconv.FormatInt(m.SentAt.UnixMilli(), 10),
		"ApproximateReceiveCount":          strconv.Itoa(m.ReceiveCount),
		"ApproximateFirstReceiveTimestamp": strconv.FormatInt(m.firstReceivedAt.UnixMilli(), 10),
	}
	a.merge(attributes{
		"MessageGroupId": m.GroupID, "MessageDeduplicationId": m.DedupID,
		traceHeader: m.TraceHeader, "DeadLetterQueueSourceArn": m.DeadLetterSource,
	})
	if q.fifo {
		a["SequenceNumber"] = sequenceNumber(m.serial)
	}
	return a
}

type receiptInput struct {
	entryInput
	ReceiptHandle     string
	VisibilityTimeout *int
}

// byReceipt returns the message unless it has gone, and whether the handle is its newest.
func (q *queue) byReceipt(handle string) (m *stored, newest bool, err error) {
	name, numbers, _ := strings.Cut(handle, "+")
	serialText, receipt, complete := strings.Cut(numbers, "+")
	serial, err := strconv.ParseInt(serialText, 10, 64)
	if err != nil || !complete || name != q.name {
		return nil, false, refuse("ReceiptHandleIsInvalid",
			"The input receipt handle %q is not a valid receipt handle.", handle)
	}
	m = q.bySerial[serial]
	return m, m != nil && receipt == strconv.Itoa(m.receipt), nil
}

// deleteMessage takes a stale handle of a standard queue with success, and keeps the message.
func (q *queue) deleteMessage(_ call, in receiptInput) (object, error) {
	m, newest, err := q.byReceipt(in.ReceiptHandle)
	if q.fifo && m != nil && (!newest || !m.isHeld()) {
		return nil, refuse("ReceiptHandleIsInvalid", "The receipt handle has expired.")
	}
	if newest {
		q.remove(m)
	}
	return object{}, err
}

func (q *queue) changeVisibility(_ call, in receiptInput) (object, error) {
	m, newest, handleErr := q.byReceipt(in.ReceiptHandle)
	seconds, holdErr := bounded("VisibilityTimeout", in.VisibilityTimeout, 0, maxHoldSeconds, 0)
	now := q.server.now()
	until := now.Add(time.Duration(seconds) * time.Second)
	switch err := cmp.Or(handleErr, holdErr); {
	case err != nil:
		return nil, err
	case in.VisibilityTimeout == nil:
		return nil, refuse("MissingParameter", "The request must contain the parameter VisibilityTimeout.")
	case !newest || !m.isHeld():
		return nil, refuse("MessageNotInflight", "The message is not in flight.")
	case until.Sub(m.receivedAt) > maxHoldSeconds*time.Second:
		return nil, badValue("The total VisibilityTimeout for the message is beyond the limit of %d seconds.", maxHoldSeconds)
	}
	q.show(m, until, now)
	return object{}, nil
}
