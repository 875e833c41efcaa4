package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// existingPrefix begins the queue name of what other programs made on a cluster:
// stream:ORDERS is a stream, and stream:ORDERS/billing one of its consumers.
const existingPrefix = "stream:"

func isOwnStream(name string) bool {
	return strings.HasPrefix(name, "QDESK_") || strings.HasPrefix(name, "KV_qdesk_")
}

func errViewOnly(queue string) error {
	return backend.Errorf(backend.Unsupported,
		"%q is view-only: a name that starts with %s is another program's stream or consumer, and a change would alter what its readers get", queue, existingPrefix).
		WithHint("`qdesk queue browse`, `copy` and `dump` read it and change nothing")
}

// findExisting returns the stream that a queue name stands for, and the consumer if it names one.
func (c *Conn) findExisting(ctx context.Context, queue string) (*jetstream.StreamInfo, *jetstream.ConsumerInfo, error) {
	streamName, consumerName, hasConsumer := strings.Cut(strings.TrimPrefix(queue, existingPrefix), "/")
	var consumer *jetstream.ConsumerInfo
	stream, err := c.js.Stream(ctx, streamName)
	if err == nil && hasConsumer {
		consumer, err = c.consumerInfo(ctx, streamName, consumerName)
	}
	badName := []error{jetstream.ErrInvalidStreamName, jetstream.ErrStreamNameRequired, jetstream.ErrInvalidConsumerName}
	if isOwnStream(streamName) || isAny(err, notFoundErrors) || isAny(err, badName) {
		return nil, nil, backend.Errorf(backend.NotFound, "there is no stream or consumer %q", queue).
			WithHint("`qdesk queue list` shows them, as %[1]sNAME and %[1]sNAME/CONSUMER", existingPrefix)
	}
	if err != nil {
		return nil, nil, queueError(err, "look up", queue)
	}
	return stream.CachedInfo(), consumer, nil
}

// consumerInfo reads a pull or a push consumer, for which the client has separate calls.
func (c *Conn) consumerInfo(ctx context.Context, stream, name string) (*jetstream.ConsumerInfo, error) {
	pull, err := c.js.Consumer(ctx, stream, name)
	if err == nil {
		return pull.CachedInfo(), nil
	}
	if !errors.Is(err, jetstream.ErrNotPullConsumer) {
		return nil, err
	}
	push, err := c.js.PushConsumer(ctx, stream, name)
	if err != nil {
		return nil, err
	}
	return push.CachedInfo(), nil
}

func (c *Conn) inquireExisting(ctx context.Context, queue string) (backend.Queue, error) {
	stream, consumer, err := c.findExisting(ctx, queue)
	switch {
	case err != nil:
		return backend.Queue{}, err
	case consumer != nil:
		return describeConsumer(stream, consumer), nil
	}
	return describeStream(stream), nil
}

// listExisting returns a stream and its consumers. An error is on the stream's row as well.
func (c *Conn) listExisting(ctx context.Context, info *jetstream.StreamInfo) ([]backend.Queue, error) {
	queues := []backend.Queue{describeStream(info)}
	if info.State.Consumers == 0 {
		return queues, nil
	}
	stream, err := c.js.Stream(ctx, info.Config.Name)
	if err == nil {
		lister := stream.ListConsumers(ctx)
		for consumer := range lister.Info() {
			queues = append(queues, describeConsumer(info, consumer))
		}
		err = lister.Err()
	}
	if err = translate(err, "list the consumers of %s", info.Config.Name); err != nil {
		queues[0].Error = backend.OptionalText(err.Error())
	}
	return queues, err
}

// describeStream leaves the number in flight unknown: each consumer has its own.
func describeStream(stream *jetstream.StreamInfo) backend.Queue {
	config, state := stream.Config, stream.State
	queue := backend.Queue{Name: existingPrefix + config.Name, Depth: backend.CountOf(state.Msgs)}
	queue.ViewOnly = errViewOnly(queue.Name)
	describeStore(&queue, stream)
	queue.Details.Add("subjects", backend.Text(strings.Join(config.Subjects, " ")))
	queue.Details.Add("messages", backend.Uint(state.Msgs))
	queue.Details.Add("consumers", backend.Int(state.Consumers))
	addSettings(&queue, stream.Cluster, config)
	return queue
}

func describeConsumer(stream *jetstream.StreamInfo, consumer *jetstream.ConsumerInfo) backend.Queue {
	queue := backend.Queue{
		Name:  existingPrefix + consumer.Stream + "/" + consumer.Name,
		Depth: backend.CountOf(consumer.NumPending), InFlight: backend.CountOf(consumer.NumAckPending),
	}
	queue.ViewOnly = errViewOnly(queue.Name)
	if consumer.Config.MaxDeliver > 0 {
		queue.MaxReceives = backend.CountOf(consumer.Config.MaxDeliver)
	}
	subjects := filtersOf(consumer)
	if len(subjects) == 0 {
		subjects = stream.Config.Subjects
	}
	queue.Details.Add("stream", backend.Text(consumer.Stream))
	queue.Details.Add("consumer", backend.Text(consumer.Name))
	queue.Details.Add("created", backend.Time(consumer.Created))
	queue.Details.Add("subjects", backend.Text(strings.Join(subjects, " ")))
	queue.Details.Add("pending", backend.Uint(consumer.NumPending))
	queue.Details.Add("redelivered", backend.Int(consumer.NumRedelivered))
	queue.Details.Add("waiting_readers", backend.Int(consumer.NumWaiting))
	queue.Details.Add("delivered_sequence", backend.Uint(consumer.Delivered.Stream))
	queue.Details.Add("ack_floor_sequence", backend.Uint(consumer.AckFloor.Stream))
	queue.Details.Add("visibility_seconds", backend.Int(consumer.Config.AckWait/time.Second))
	addSettings(&queue, consumer.Cluster, consumer.Config)
	return queue
}

func addSettings[Config jetstream.StreamConfig | jetstream.ConsumerConfig](queue *backend.Queue, cluster *jetstream.ClusterInfo, config Config) {
	if cluster != nil && cluster.Name != "" {
		queue.Details.Add("leader", backend.Text(cluster.Leader))
	}
	queue.Details.Add("view_only", backend.Bool(true))
	if settings, err := json.Marshal(config); err == nil {
		queue.Details.Add("settings", backend.Document(settings))
	}
}

func filtersOf(consumer *jetstream.ConsumerInfo) []string {
	if filter := consumer.Config.FilterSubject; filter != "" {
		return []string{filter}
	}
	return consumer.Config.FilterSubjects
}

// browseExisting yields a stream's messages, or those of a consumer from its
// oldest unacknowledged one. It makes no consumer, which would count as a
// reader on an interest or work-queue stream.
func (c *Conn) browseExisting(ctx context.Context, queue string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		stream, consumer, err := c.findExisting(ctx, queue)
		if err != nil {
			yield(backend.Message{}, err)
			return
		}
		from, filters := stream.State.FirstSeq, []string{">"}
		if consumer != nil {
			if from = consumer.Delivered.Stream + 1; consumer.NumAckPending > 0 {
				from = consumer.AckFloor.Stream + 1
			}
			if own := filtersOf(consumer); len(own) > 0 {
				filters = own
			}
		}
		for msg, err := range c.scanLeader(ctx, stream, filters, max(from, 1)) {
			if err != nil {
				yield(backend.Message{}, queueError(err, "browse", queue))
				return
			}
			message := queuedMessage(msg.Msg, msg.sequence, msg.storedAt)
			message.Details.Add("subject", backend.Text(msg.Subject))
			if id := msg.Header.Get(jetstream.MsgIDHeader); id != "" {
				message.Details.Add("nats_msg_id", backend.Text(id))
			}
			if !yield(message, nil) {
				return
			}
		}
	}
}

// scanLeader merges the messages of several filters, which cannot overlap, in
// the stream's order. It reads one at a time, which every stream allows.
func (c *Conn) scanLeader(ctx context.Context, stream *jetstream.StreamInfo, filters []string, from uint64) iter.Seq2[scannedMessage, error] {
	type head struct {
		scannedMessage
		filter string
	}
	return func(yield func(scannedMessage, error) bool) {
		var heads []head
		for due := filters; ; {
			for _, filter := range due {
				msg, err := c.leaderMessage(ctx, stream.Config.Name, streamRequest{Sequence: from, NextOn: filter})
				if err == nil && msg.sequence <= stream.State.LastSeq {
					heads = append(heads, head{msg, filter})
				} else if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
					yield(msg, err)
					return
				}
			}
			slices.SortFunc(heads, func(a, b head) int { return cmp.Compare(a.sequence, b.sequence) })
			if len(heads) == 0 || !yield(heads[0].scannedMessage, nil) {
				return
			}
			from, due, heads = heads[0].sequence+1, []string{heads[0].filter}, heads[1:]
		}
	}
}
