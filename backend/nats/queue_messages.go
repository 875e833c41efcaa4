package nats

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// Send stores messages in order. A message's id is its sequence number in the queue.
func (c *Conn) Send(ctx context.Context, queue string, messages []backend.Message) ([]backend.Sent, error) {
	stream, err := c.streamToPut(ctx, queue)
	if err != nil {
		return nil, err
	}
	puts, unfit := encodePuts(queue, stream, messages)
	store := c.pipeline
	if stream.Config.AllowAtomicPublish {
		store = c.storeInBatches
	}
	sent, limits := make([]backend.Sent, len(messages)), c.describeQueue(queue, stream)
	for i, r := range store(ctx, puts) {
		switch {
		case unfit[i] != nil:
			sent[i].Err = unfit[i]
		case r.err != nil:
			sent[i].Err = sendError(r.err, limits, messages[i])
		default:
			sent[i].ID = strconv.FormatUint(r.Sequence, 10)
			sent[i].Sequence = sent[i].ID
		}
	}
	return sent, nil
}

// SendBatch implements [backend.BatchSender].
func (c *Conn) SendBatch(ctx context.Context, queue string, messages []backend.Message) (int, error) {
	if len(messages) < smallestBatch {
		return 0, nil
	}
	stream, err := c.streamToPut(ctx, queue)
	if err != nil || !stream.Config.AllowAtomicPublish {
		return 0, err
	}
	puts, _ := encodePuts(queue, stream, messages) // one that is unfit ends the batch, and Send tells why
	n, _, err := c.storeBatch(ctx, puts)
	if err != nil {
		return 0, translateChange(err, "put on queue %q", queue)
	}
	return n, nil
}

// streamToPut finds the stream of a queue that takes messages.
func (c *Conn) streamToPut(ctx context.Context, queue string) (*jetstream.StreamInfo, error) {
	stream, err := c.queueStream(ctx, queue)
	if err == nil && isSealed(stream.Config) {
		return nil, backend.Errorf(backend.Failed, "queue %q takes no more, since it is being deleted", queue).
			WithHint("if that was cut short, `qdesk queue delete` finishes it, and `qdesk queue set` opens the queue again")
	}
	return stream, err
}

// encodePuts gives for each message either its put, or why it must not be sent.
func encodePuts(
	queue string, stream *jetstream.StreamInfo, messages []backend.Message,
) (puts []*nats.Msg, unfit []error) {
	puts, unfit = make([]*nats.Msg, len(messages)), make([]error, len(messages))
	subject := queueSubject(queue)
	for i, message := range messages {
		puts[i], unfit[i] = encodeMessage(subject, message)
	}
	for i := countFitting(stream, puts); i < len(puts); i++ {
		puts[i], unfit[i] = nil, errNoRoom(queue)
	}
	return puts, unfit
}

func sendError(err error, queue backend.Queue, message backend.Message) error {
	described := backend.Describe(translateChange(err, "put on queue %q", queue.Name))
	switch {
	case described.Kind == backend.Invalid:
		described.Message = fmt.Sprintf("a message of %d bytes is too large for queue %q, which takes %d with headers",
			message.Size(), queue.Name, queue.MaxMessageSize.N)
	case apiCode(err) == codeStoreFailed && strings.Contains(err.Error(), "maximum messages"):
		described.Message = fmt.Sprintf("queue %q is full: it holds its %s of %d messages", queue.Name,
			maxDepthOption, queue.MaxDepth.N)
		described.Hint = "get or move some, or raise the limit with `qdesk queue set`"
	case apiCode(err) == codeStoreFailed && strings.Contains(err.Error(), "maximum bytes"):
		return errNoRoom(queue.Name)
	}
	return described
}

func queuedMessage(msg *nats.Msg, sequence uint64, storedAt time.Time) backend.Message {
	message := decodeMessage(msg.Header, msg.Data)
	message.ID, message.SentAt = strconv.FormatUint(sequence, 10), storedAt.UTC()
	message.Sequence = message.ID
	return message
}

func (m scannedMessage) message() backend.Message {
	message := queuedMessage(m.Msg, m.sequence, m.storedAt)
	if m.unreadable != nil {
		message.Unreadable = m.unreadable
		message.Details.Add("unreadable", backend.Text(m.unreadable.Error()))
	}
	return message
}

// Browse reads the store itself, so no reader is affected. Receive counts are unknown to it.
func (c *Conn) Browse(ctx context.Context, queue string) iter.Seq2[backend.Message, error] {
	if strings.HasPrefix(queue, existingPrefix) {
		return c.browseExisting(ctx, queue)
	}
	return func(yield func(backend.Message, error) bool) {
		stream, err := c.queueStream(ctx, queue)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		state, store := stream.State, storeReader{c, stream}
		type fetched struct {
			page []scannedMessage
			err  error
		}
		coming := make(chan fetched, 1)
		fetch := func(from uint64) {
			page, err := store.queuePage(ctx, queueSubject(queue), from)
			coming <- fetched{page, err}
		}
		for next, pages := max(state.FirstSeq, 1), 0; next <= state.LastSeq; pages++ {
			if pages < 2 {
				fetch(next)
			}
			got := <-coming
			if got.err != nil {
				yield(backend.Message{}, queueError(got.err, "browse", queue))
			}
			if len(got.page) == 0 || got.err != nil {
				return
			}
			// A caller that wants more than one page probably wants all, so the next is read meanwhile.
			next = got.page[len(got.page)-1].sequence + 1
			if pages > 0 && next <= state.LastSeq {
				go fetch(next)
			}
			for _, msg := range got.page {
				if msg.sequence > state.LastSeq || !yield(msg.message(), nil) {
					return
				}
			}
		}
	}
}

// Remove deletes messages by id, held ones too.
func (c *Conn) Remove(ctx context.Context, queue string, messages []backend.Message) []error {
	readers, err := c.queueReaders(ctx, queue, defaultLimits)
	if err != nil {
		return slices.Repeat([]error{err}, len(messages))
	}
	errs := make([]error, len(messages))
	requests := make([]*nats.Msg, len(messages))
	sequences := make([]uint64, len(messages))
	for i, message := range messages {
		if sequences[i], err = strconv.ParseUint(message.ID, 10, 64); err != nil || sequences[i] == 0 {
			errs[i] = backend.Errorf(backend.Invalid, "%q is not a message id: ids here are numbers from 1", message.ID)
			continue
		}
		requests[i] = &nats.Msg{
			Subject: c.space.api + "STREAM.MSG.DELETE." + readers.Stream,
			Data:    fmt.Appendf(nil, `{"seq":%d,"no_erase":true}`, sequences[i]),
		}
	}
	var gone holdRecord
	for i, r := range c.pipeline(ctx, requests) {
		switch {
		case errs[i] != nil:
		case isMissingMessage(r.err):
			errs[i] = backend.Errorf(backend.NotFound, "message %s is not on queue %q", messages[i].ID, queue)
		case r.err != nil:
			errs[i] = translateChange(r.err, "remove message %s from queue %q", messages[i].ID, queue)
		case readers.NumAckPending > 0:
			gone.Sequences = append(gone.Sequences, sequences[i])
		}
	}
	c.recordHold(ctx, readers, gone)
	return errs
}

// isMissingMessage also knows the server's words for a sequence number beyond the last.
func isMissingMessage(err error) bool {
	code := apiCode(err)
	return code == codeSequenceNotFound ||
		code == codeDeleteFailed &&
			(strings.Contains(err.Error(), "EOF") || strings.Contains(err.Error(), "no message found"))
}
