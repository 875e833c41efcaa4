package nats

import (
	"context"
	"encoding/json"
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
		"%q is view-only: a name that starts with %s is another program's stream or consumer, and a change would alter what its readers get",
		queue, existingPrefix).
		WithHint("`qdesk queue browse`, `copy` and `dump` read it and change nothing")
}

// findExisting returns the stream that a queue name stands for, and the consumer if it names one.
func (c *Conn) findExisting(ctx context.Context, queue string) (*jetstream.StreamInfo, *jetstream.ConsumerInfo, error) {
	streamName, consumerName, hasConsumer := strings.Cut(strings.TrimPrefix(queue, existingPrefix), "/")
	var stream *jetstream.StreamInfo
	var consumer *jetstream.ConsumerInfo
	look, err := c.beginLook(ctx), error(jetstream.ErrStreamNotFound)
	if isLegalName(streamName) && !isOwnStream(streamName) && (!hasConsumer || isLegalName(consumerName)) {
		stream, err = look.stream(ctx, streamName)
	}
	if err == nil && hasConsumer {
		consumer, err = look.consumer(ctx, streamName, consumerName)
	}
	if isAny(err, notFoundErrors) {
		return nil, nil, backend.Errorf(backend.NotFound, "there is no stream or consumer %q", queue).
			WithHint("`qdesk queue list` shows them, as %[1]sNAME and %[1]sNAME/CONSUMER", existingPrefix)
	}
	if err != nil {
		return nil, nil, queueError(err, "look up", queue)
	}
	return stream, consumer, nil
}

// isLegalName keeps the name of a stream or a consumer to one token of a request's subject.
func isLegalName(name string) bool {
	const longest = 255
	return name != "" && len(name) <= longest && !strings.ContainsAny(name, ">*. /\\\t\r\n\f")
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

// listExisting returns a stream and its consumers. If those cannot be listed, the stream's row says so.
func (l look) listExisting(ctx context.Context, stream listed[jetstream.StreamInfo]) []backend.Queue {
	name := existingPrefix + stream.name
	if stream.err != nil {
		queues := []backend.Queue{unreadQueue(name, stream.err)}
		consumers, _ := l.consumerCatalogue(stream.name).names(ctx) // the stream's row has said enough
		for _, consumer := range consumers {
			queues = append(queues, unreadQueue(name+"/"+consumer, stream.err))
		}
		return queues
	}
	queues := []backend.Queue{describeStream(stream.info)}
	if stream.info.State.Consumers == 0 {
		return queues
	}
	consumers, err := l.consumerCatalogue(stream.name).all(ctx)
	if err != nil {
		queues[0].Error = backend.OptionalText(translate(err, "list the consumers of %s", stream.name).Error())
	}
	for _, consumer := range consumers {
		if consumer.err != nil {
			queues = append(queues, unreadQueue(name+"/"+consumer.name, consumer.err))
		} else {
			queue := describeConsumer(stream.info, consumer.info)
			if queue.Signs.Exhausted == 0 {
				queue.Signs.Exhausted = l.leftBehind(ctx, stream.info, consumer.info)
			}
			queues = append(queues, queue)
		}
	}
	return queues
}

// describeStream leaves the number in flight unknown: each consumer has its own.
func describeStream(stream *jetstream.StreamInfo) backend.Queue {
	config, state := stream.Config, stream.State
	queue := backend.Queue{Name: existingPrefix + config.Name, Depth: backend.CountOf(state.Msgs)}
	queue.ViewOnly = errViewOnly(queue.Name)
	queue.Signs = streamSigns(stream)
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
	queue.Signs = consumerSigns(stream, consumer)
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
	if consumer.Config.DeliverSubject == "" { // the server counts none for a push consumer
		queue.Details.Add("waiting_readers", backend.Int(consumer.NumWaiting))
	}
	queue.Details.Add("delivered_sequence", backend.Uint(consumer.Delivered.Stream))
	queue.Details.Add("ack_floor_sequence", backend.Uint(consumer.AckFloor.Stream))
	queue.HoldSeconds = backend.CountOf(consumer.Config.AckWait / time.Second)
	queue.Details.Add("visibility_seconds", queue.HoldSeconds.Value())
	addSettings(&queue, consumer.Cluster, consumer.Config)
	return queue
}

func addSettings[Config jetstream.StreamConfig | jetstream.ConsumerConfig](
	queue *backend.Queue, cluster *jetstream.ClusterInfo, config Config,
) {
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
