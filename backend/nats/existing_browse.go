package nats

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const anySubject = ">"

// browseExisting yields a stream's messages, or those that a consumer has in flight or will get.
func (c *Conn) browseExisting(ctx context.Context, queue string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		stream, consumer, err := c.findExisting(ctx, queue)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		store := storeReader{c, stream}
		messages := store.scan(ctx, []string{anySubject}, stream.State.FirstSeq)
		if consumer != nil {
			messages = store.scanConsumer(ctx, consumer)
		}
		for msg, err := range messages {
			if err != nil {
				yield(backend.Message{}, queueError(err, "browse", queue))
				return
			}
			message := msg.message()
			if msg.Subject != "" {
				message.Details.Add("subject", backend.Text(msg.Subject))
			}
			if id := msg.Header.Get(jetstream.MsgIDHeader); id != "" {
				message.Details.Add("nats_msg_id", backend.Text(id))
			}
			if !yield(message, nil) {
				return
			}
		}
	}
}

// scan merges the messages of several filters, which cannot overlap, in the stream's order.
func (r storeReader) scan(ctx context.Context, filters []string, from uint64) iter.Seq2[scannedMessage, error] {
	type cursor struct {
		filter string
		page   []scannedMessage
	}
	return func(yield func(scannedMessage, error) bool) {
		var cursors []cursor
		for due := filters; ; {
			for _, filter := range due {
				page, err := r.page(ctx, filter, from, leafPageMessages)
				if err != nil {
					yield(scannedMessage{}, err)
					return
				}
				if len(page) > 0 {
					cursors = append(cursors, cursor{filter, page})
				}
			}
			slices.SortFunc(cursors, func(a, b cursor) int { return cmp.Compare(a.page[0].sequence, b.page[0].sequence) })
			if len(cursors) == 0 || !yield(cursors[0].page[0], nil) {
				return
			}
			first := &cursors[0]
			from, due, first.page = first.page[0].sequence+1, nil, first.page[1:]
			if len(first.page) == 0 {
				due, cursors = []string{first.filter}, cursors[1:]
			}
		}
	}
}

func (r storeReader) scanConsumer(
	ctx context.Context, consumer *jetstream.ConsumerInfo,
) iter.Seq2[scannedMessage, error] {
	return func(yield func(scannedMessage, error) bool) {
		filters := filtersOf(consumer)
		if len(filters) == 0 {
			filters = []string{anySubject}
		}
		from, err := r.oldestOwed(ctx, consumer, filters)
		// Of what was stored before such a consumer, it gets each subject's last message only.
		var history uint64
		if err == nil && consumer.Config.DeliverPolicy == jetstream.DeliverLastPerSubjectPolicy {
			history, err = r.storedSince(ctx, consumer.Created)
		}
		if err != nil {
			yield(scannedMessage{}, err)
			return
		}
		for msg, err := range r.scan(ctx, filters, from) {
			superseded := false
			if err == nil && msg.sequence < history && msg.Subject != "" {
				superseded, err = r.hasBetween(ctx, msg.Subject, msg.sequence+1, history)
			}
			if !superseded && (!yield(msg, err) || err != nil) {
				return
			}
		}
	}
}

// oldestOwed is where a consumer's unacknowledged messages begin. Before its first
// acknowledgement the server may give a floor of 0, wherever the consumer started,
// and before its first delivery 2.10 may give a position of 0 as well.
func (r storeReader) oldestOwed(
	ctx context.Context, consumer *jetstream.ConsumerInfo, filters []string,
) (uint64, error) {
	config, latest := consumer.Config, cmp.Or(consumer.Delivered.Stream, math.MaxUint64)
	switch {
	case consumer.NumAckPending == 0 && consumer.Delivered.Stream > 0:
		return consumer.Delivered.Stream + 1, nil
	case consumer.AckFloor.Stream > 0:
		return consumer.AckFloor.Stream + 1, nil
	case config.DeliverPolicy == jetstream.DeliverAllPolicy, config.DeliverPolicy == jetstream.DeliverLastPerSubjectPolicy:
		return 1, nil
	case config.DeliverPolicy == jetstream.DeliverByStartSequencePolicy:
		return min(config.OptStartSeq, latest), nil
	}
	since := consumer.Created
	if config.OptStartTime != nil && config.OptStartTime.Before(since) {
		since = *config.OptStartTime
	}
	start, err := r.storedSince(ctx, since)
	if err == nil && config.DeliverPolicy == jetstream.DeliverLastPolicy {
		end := start
		start, err = r.bisect(func(from uint64) (bool, error) {
			for _, filter := range filters {
				if more, err := r.hasBetween(ctx, filter, from+1, end); more || err != nil {
					return false, err
				}
			}
			return true, nil
		})
	}
	return min(start, latest), err
}

// storedSince returns the sequence number that divides the messages stored before a time from the rest.
func (r storeReader) storedSince(ctx context.Context, since time.Time) (uint64, error) {
	return r.bisect(func(from uint64) (bool, error) {
		page, err := r.page(ctx, anySubject, from, 1)
		// The time of a message that cannot be read is unknown. Showing too many is the lesser fault.
		return len(page) == 0 || page[0].storedAt.IsZero() || !page[0].storedAt.Before(since), err
	})
}

// hasBetween reports whether a message on a filter lies at or after from, and before end.
func (r storeReader) hasBetween(ctx context.Context, filter string, from, end uint64) (bool, error) {
	page, err := r.page(ctx, filter, from, 1)
	return len(page) > 0 && page[0].sequence < end, err
}

// bisect returns the stream's first sequence number from which on a condition holds, or the one after its last.
func (r storeReader) bisect(holds func(sequence uint64) (bool, error)) (uint64, error) {
	low, high := max(r.stream.State.FirstSeq, 1), r.stream.State.LastSeq+1
	for low < high {
		middle := low + (high-low)/2
		switch held, err := holds(middle); {
		case err != nil:
			return 0, err
		case held:
			high = middle
		default:
			low = middle + 1
		}
	}
	return low, nil
}
