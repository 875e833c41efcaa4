package aws

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"qdesk/backend"
)

// sizeLimitLife is as long as SQS itself may take to apply a new limit.
const sizeLimitLife = time.Minute

type sizeLimit struct {
	bytes  backend.Count
	readAt time.Time
}

// sending is the state of one Send.
type sending struct {
	*conn
	request  request
	url      string
	fifo     bool
	limit    int
	messages []backend.Message
	sent     []backend.Sent
	errs     []error
	// inDoubt marks the messages that a batch's lost reply may have stored, whatever a later reply says of them.
	inDoubt []bool
	// stopped holds the FIFO groups in which a message failed: later ones must not overtake it.
	stopped map[string]bool
}

func (c *conn) send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	url, err := c.queueURL(ctx, queue)
	if err != nil {
		return nil, err
	}
	s := &sending{
		conn: c, request: changing("put on queue", queue), url: url, fifo: isFIFO(url),
		limit:    c.sizeLimitFor(ctx, queue, url, messages),
		messages: messages, sent: make([]backend.Sent, len(messages)), errs: make([]error, len(messages)),
		stopped: map[string]bool{},
		inDoubt: make([]bool, len(messages)),
	}
	if err := s.run(ctx); err != nil && !slices.ContainsFunc(s.errs, maybeStored) {
		return nil, err
	}
	for place, err := range s.errs {
		s.sent[place].Err = numbered(queuePut.code, err)
		if err != nil {
			s.sent[place].Repeated = false
			c.logOf(ctx).WarnContext(ctx, "not sent", "message", place+1, "error", err)
		}
	}
	return s.sent, nil
}

func maybeStored(err error) bool { return err == nil || backend.KindOf(err) == backend.Unknown }

// sizeLimitFor asks for the queue's own limit only when a message could be over
// it. A role may be allowed to send but not to ask; SQS then has the last word.
func (c *conn) sizeLimitFor(ctx context.Context, queue, url string, messages []backend.Message) int {
	if !slices.ContainsFunc(messages, func(m backend.Message) bool { return m.Size() > minSizeLimit }) {
		return maxMessageSize
	}
	if known, _ := c.sizeLimits.get(url); time.Since(known.readAt) > sizeLimitLife {
		if _, _, err := c.queueAttributes(ctx, queue); err != nil {
			c.sizeLimits.put(url, sizeLimit{readAt: time.Now()})
		}
	}
	if known, _ := c.sizeLimits.get(url); known.bytes.Known {
		return int(known.bytes.N)
	}
	return maxMessageSize
}

// run sends one batch at a time, for the order's sake, until a call fails for a
// reason that the next would meet too.
func (s *sending) run(ctx context.Context) error {
	for next, batchSize := 0, maxBatch; next < len(s.messages); {
		batch, after := s.pack(next, batchSize)
		err := s.sendBatch(ctx, batch)
		switch kind := backend.KindOf(err); {
		case kind == backend.Invalid && len(batch) > 1 && !slices.ContainsFunc(s.errs[next:after], maybeStored):
			// SQS refused them all for the fault of some. One at a time shows which.
			batchSize = 1
			continue
		case err != nil && kind != backend.Invalid:
			s.abandon(after, err)
			return err
		}
		for place := next; place < after; place++ {
			if s.fifo && s.errs[place] != nil {
				s.stopped[s.messages[place].GroupID] = true
			}
		}
		next = after
	}
	return nil
}

// pack fills a batch, by count and by bytes, from the messages at start and
// later. Those that may not be sent get their error. after is where it stopped.
func (s *sending) pack(start, most int) (batch []int, after int) {
	total := 0
	for after = start; after < len(s.messages) && len(batch) < most; after++ {
		message := s.messages[after]
		if s.errs[after] = s.check(message); s.errs[after] != nil {
			if s.fifo {
				return batch, after + 1 // so that its group is stopped before more are packed
			}
			continue
		}
		if total += message.Size(); total > maxMessageSize && len(batch) > 0 {
			break
		}
		batch = append(batch, after)
	}
	return batch, after
}

func (s *sending) check(message backend.Message) error {
	if err := checkForQueue(message, s.fifo, s.limit); err != nil {
		return backend.Describe(fmt.Errorf("%s: %w", s.request.what, err))
	}
	if s.stopped[message.GroupID] {
		return backend.Errorf(backend.Failed, "%s: not sent, because an earlier message of group %s failed",
			s.request.what, message.GroupID).
			WithHint("deal with that message first, so that the group keeps its order")
	}
	return nil
}

// abandon marks the messages from start on as surely not sent.
func (s *sending) abandon(start int, cause error) {
	failure := backend.Describe(fmt.Errorf("not sent, after an earlier failure: %w", cause))
	if failure.Kind == backend.Unknown {
		failure.Kind, failure.Hint = backend.Failed, ""
	}
	for place := start; place < len(s.errs); place++ {
		s.errs[place] = failure
	}
}

func (s *sending) sendBatch(ctx context.Context, batch []int) error {
	switch {
	case len(batch) == 0:
		return nil
	case len(batch) == 1:
		s.errs[batch[0]] = s.sendOne(ctx, batch[0])
		return s.errs[batch[0]]
	}
	retries := s.settings.Retries
	if s.fifo {
		retries = 0 // a second try would put an entry behind those that followed it
	}
	err := s.runBatch(ctx, s.request.what, s.sendEntries, batch, s.errs, retries)
	for _, place := range batch {
		if s.inDoubt[place] && s.errs[place] != nil {
			failure := backend.Describe(s.errs[place])
			failure.Kind, failure.Hint = backend.Unknown, unknownHint
			s.errs[place] = failure
		}
	}
	return err
}

func (s *sending) sendOne(ctx context.Context, place int) error {
	entry := entryOf(nil, s.messages[place], s.fifo)
	out, attempts, err := doCounting(ctx, s.conn, s.request, s.sqs.SendMessage, &sqs.SendMessageInput{
		QueueUrl: &s.url, MessageBody: entry.MessageBody, MessageAttributes: entry.MessageAttributes,
		MessageGroupId: entry.MessageGroupId, MessageDeduplicationId: entry.MessageDeduplicationId,
		MessageSystemAttributes: entry.MessageSystemAttributes,
	})
	if err != nil {
		return err
	}
	if out.MessageId == nil {
		return noMessageID(s.request)
	}
	s.sent[place] = backend.Sent{
		ID: *out.MessageId, Sequence: sdk.ToString(out.SequenceNumber), Repeated: attempts.repeated(s.fifo),
	}
	return nil
}

func (s *sending) sendEntries(ctx context.Context, places []int) (batchReply, error) {
	in := &sqs.SendMessageBatchInput{QueueUrl: &s.url}
	for _, place := range places {
		in.Entries = append(in.Entries, entryOf(entryID(place), s.messages[place], s.fifo))
	}
	out, attempts, err := doCounting(ctx, s.conn, s.request, s.sqs.SendMessageBatch, in)
	if err != nil {
		return batchReply{}, err
	}
	for _, place := range places {
		s.inDoubt[place] = s.inDoubt[place] || attempts.retriedInDoubt()
		s.sent[place].Repeated = s.sent[place].Repeated || attempts.repeated(s.fifo)
	}
	reply := batchReply{failed: out.Failed}
	for _, entry := range out.Successful {
		if place, err := strconv.Atoi(sdk.ToString(entry.Id)); err == nil && slices.Contains(places, place) {
			s.sent[place].ID, s.sent[place].Sequence = sdk.ToString(entry.MessageId), sdk.ToString(entry.SequenceNumber)
			reply.succeeded = append(reply.succeeded, entry.Id)
		}
	}
	return reply, nil
}
