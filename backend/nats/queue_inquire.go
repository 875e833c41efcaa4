package nats

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

const concurrentInquiries = 16

// InquireQueue returns a queue's figures and options.
func (c *Conn) InquireQueue(ctx context.Context, name string) (backend.Queue, error) {
	if strings.HasPrefix(name, existingPrefix) {
		return c.inquireExisting(ctx, name)
	}
	if err := checkQueueName(name); err != nil {
		return backend.Queue{}, err
	}
	look := c.beginLook(ctx)
	stream, err := look.stream(ctx, queueStreamName(name))
	if err != nil {
		return backend.Queue{}, queueError(err, "look up", name)
	}
	c.clock.set(stream.TimeStamp)
	queue := c.describeQueue(name, stream)
	readers, err := look.countMessages(ctx, &queue, stream)
	if err != nil {
		return backend.Queue{}, queueError(err, "inquire", name)
	}
	if readers != nil {
		queue.Details.Add("visibility_seconds", queue.HoldSeconds.Value())
		queue.Details.Add("waiting_readers", backend.Int(readers.NumWaiting))
	}
	return queue, nil
}

// ListQueues takes one request for every 256 queues. Only a queue that holds
// messages costs one more, to tell those in flight.
func (c *Conn) ListQueues(ctx context.Context) ([]backend.Queue, error) {
	look := c.beginLook(ctx)
	streams, err := look.streams(ctx, isListed)
	if err != nil {
		return nil, translate(err, "list queues")
	}
	rows := make([][]backend.Queue, len(streams))
	var group errgroup.Group
	group.SetLimit(concurrentInquiries)
	if c.clustered.Load() {
		group.SetLimit(concurrentLooks)
	}
	for i, stream := range streams {
		group.Go(func() error {
			if name, isQueue := queueOfStream(stream.name); isQueue {
				rows[i] = []backend.Queue{look.listQueue(ctx, name, stream)}
			} else {
				rows[i] = look.listExisting(ctx, stream)
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are on the rows
	queues := slices.Concat(rows...)
	slices.SortFunc(queues, func(a, b backend.Queue) int { return strings.Compare(a.Name, b.Name) })
	return queues, shortfall(queues)
}

// isListed tells queues and other programs' streams from qdesk's own records.
func isListed(stream string) bool {
	_, isQueue := queueOfStream(stream)
	return isQueue || !isOwnStream(stream)
}

// shortfall is the Partial error for the rows that have no figures, or nil.
func shortfall(queues []backend.Queue) error {
	unread := slices.DeleteFunc(slices.Clone(queues), func(queue backend.Queue) bool { return queue.Error == "" })
	switch len(unread) {
	case 0:
		return nil
	case 1:
		return backend.Errorf(backend.Partial, "%s could not be read: %s", unread[0].Name, unread[0].Error)
	}
	return backend.Errorf(backend.Partial, "%s and %d more could not be read: %s", unread[0].Name,
		len(unread)-1, unread[0].Error)
}

// unreadQueue is the row of a queue of which nothing is known but its name.
func unreadQueue(name string, why error) backend.Queue {
	queue := backend.Queue{Name: name, Error: backend.OptionalText(why.Error())}
	if strings.HasPrefix(name, existingPrefix) {
		queue.ViewOnly = errViewOnly(name)
	}
	return queue
}

func (l look) listQueue(ctx context.Context, name string, stream listed[jetstream.StreamInfo]) backend.Queue {
	if stream.err != nil {
		return unreadQueue(name, stream.err)
	}
	queue := l.conn.describeQueue(name, stream.info)
	if stream.info.State.Msgs > 0 {
		if _, err := l.countMessages(ctx, &queue, stream.info); err != nil {
			return unreadQueue(name, err)
		}
	}
	return queue
}

// describeQueue gives what the stream alone tells, as if nothing were in flight.
func (c *Conn) describeQueue(name string, stream *jetstream.StreamInfo) backend.Queue {
	queue := backend.Queue{
		Name: name, Depth: backend.CountOf(stream.State.Msgs), InFlight: backend.CountOf(0), Delayed: backend.CountOf(0),
		MaxMessageSize: backend.CountOf(c.maxPayload()),
	}
	if limit := stream.Config.MaxMsgSize; limit > 0 {
		queue.MaxMessageSize.N = min(queue.MaxMessageSize.N, int64(limit))
	}
	if isSealed(stream.Config) {
		queue.Inhibited = "put"
	}
	describeStore(&queue, stream)
	if limit := stream.Config.MaxBytes; limit > 0 {
		queue.Details.Add("max_bytes", backend.Int(limit))
	}
	return queue
}

// describeStore adds the limits and figures that every stream has.
func describeStore(queue *backend.Queue, stream *jetstream.StreamInfo) {
	config, state := stream.Config, stream.State
	if config.MaxMsgs > 0 {
		queue.MaxDepth = backend.CountOf(config.MaxMsgs)
	}
	if config.MaxAge > 0 {
		queue.RetentionSeconds = backend.CountOf(config.MaxAge / time.Second)
	}
	if state.Msgs > 0 && !stream.TimeStamp.IsZero() && !state.FirstTime.IsZero() { // 2.9 does not give its time
		queue.OldestSeconds = backend.CountOf(max(stream.TimeStamp.Sub(state.FirstTime), 0) / time.Second)
	}
	queue.Details.Add("stream", backend.Text(config.Name))
	queue.Details.Add("created", backend.Time(stream.Created))
	queue.Details.Add("bytes", backend.Uint(state.Bytes))
	queue.Details.Add("last_sequence", backend.Uint(state.LastSeq))
	queue.Details.Add("replicas", backend.Int(config.Replicas))
}

// countMessages splits the stored messages into ready and in flight. It
// returns the queue's consumer, or nil if none has been made.
func (l look) countMessages(
	ctx context.Context, queue *backend.Queue, stream *jetstream.StreamInfo,
) (*jetstream.ConsumerInfo, error) {
	readers, err := l.consumer(ctx, stream.Config.Name, readersConsumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, nil // without a consumer nothing can be in flight
	}
	if err != nil {
		return nil, err
	}
	returned, err := l.conn.countReturned(ctx, stream, readers)
	if err != nil {
		return nil, err
	}
	queue.InFlight.N = min(int64(readers.NumAckPending-returned), queue.Depth.N)
	queue.Depth.N -= queue.InFlight.N
	noteProgress(&queue.Signs, readers, stream.State.FirstTime)
	queue.HoldSeconds = backend.CountOf(readers.Config.AckWait / time.Second)
	return readers, nil
}
