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
	stream, err := c.queueStream(ctx, name)
	if err != nil {
		return backend.Queue{}, err
	}
	queue := c.describeQueue(name, stream.CachedInfo())
	readers, err := c.countMessages(ctx, &queue, stream.CachedInfo())
	if err != nil {
		return backend.Queue{}, err
	}
	if readers != nil {
		queue.Details.Add("visibility_seconds", backend.Int(readers.Config.AckWait/time.Second))
		queue.Details.Add("waiting_readers", backend.Int(readers.NumWaiting))
	}
	return queue, nil
}

// ListQueues takes one request for every 256 queues. Only a queue that holds
// messages costs one more, to tell those in flight.
func (c *Conn) ListQueues(ctx context.Context) ([]backend.Queue, error) {
	var streams, existing []*jetstream.StreamInfo
	lister := c.js.ListStreams(ctx)
	for stream := range lister.Info() {
		if strings.HasPrefix(stream.Config.Name, queueStreamPrefix) && len(stream.Config.Subjects) == 1 {
			streams = append(streams, stream)
		} else if !isOwnStream(stream.Config.Name) {
			existing = append(existing, stream)
		}
	}
	if err := lister.Err(); err != nil {
		return nil, translate(err, "list queues")
	}
	queues := make([]backend.Queue, len(streams))
	var group errgroup.Group
	group.SetLimit(concurrentInquiries)
	for i, stream := range streams {
		subject := strings.TrimSuffix(stream.Config.Subjects[0], sealedSuffix)
		queues[i] = c.describeQueue(decodeName(strings.TrimPrefix(subject, queueSubjectPrefix)), stream)
		if stream.State.Msgs == 0 {
			continue
		}
		group.Go(func() error {
			_, err := c.countMessages(ctx, &queues[i], stream)
			if err != nil {
				queues[i].Error, queues[i].Depth, queues[i].InFlight = backend.OptionalText(err.Error()), backend.Count{}, backend.Count{}
			}
			return err
		})
	}
	others := make([][]backend.Queue, len(existing))
	for i, stream := range existing {
		group.Go(func() (err error) {
			others[i], err = c.listExisting(ctx, stream)
			return err
		})
	}
	err := group.Wait()
	queues = append(queues, slices.Concat(others...)...)
	slices.SortFunc(queues, func(a, b backend.Queue) int { return strings.Compare(a.Name, b.Name) })
	if err != nil {
		return queues, backend.Errorf(backend.Partial, "some queues' figures are missing: %w", err)
	}
	return queues, nil
}

// describeQueue gives what the stream alone tells, as if nothing were in flight.
func (c *Conn) describeQueue(name string, stream *jetstream.StreamInfo) backend.Queue {
	queue := backend.Queue{
		Name: name, Depth: backend.CountOf(stream.State.Msgs), InFlight: backend.CountOf(0), Delayed: backend.CountOf(0),
		MaxMessageSize: backend.CountOf(c.nc.MaxPayload()),
	}
	if limit := stream.Config.MaxMsgSize; limit > 0 {
		queue.MaxMessageSize.N = min(queue.MaxMessageSize.N, int64(limit))
	}
	if isSealed(stream.Config) {
		queue.Inhibited = "put"
	}
	describeStore(&queue, stream)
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
	if state.Msgs > 0 {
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
func (c *Conn) countMessages(ctx context.Context, queue *backend.Queue, stream *jetstream.StreamInfo) (*jetstream.ConsumerInfo, error) {
	consumer, err := c.js.Consumer(ctx, stream.Config.Name, readersConsumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, nil //nolint:nilnil // Without a consumer nothing can be in flight.
	}
	if err != nil {
		return nil, queueError(err, "inquire", queue.Name)
	}
	readers := consumer.CachedInfo()
	returned, err := c.countReturned(ctx, stream, readers)
	if err != nil {
		return nil, queueError(err, "inquire", queue.Name)
	}
	queue.InFlight.N = min(int64(readers.NumAckPending-returned), queue.Depth.N)
	queue.Depth.N -= queue.InFlight.N
	return readers, nil
}
