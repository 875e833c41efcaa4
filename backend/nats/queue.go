package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const (
	queueStreamPrefix  = "QDESK_QUEUE_"
	queueSubjectPrefix = "qdesk.queue."
	sealedSuffix       = ".sealed"
	// readersConsumer is the one consumer of a queue, which all readers share.
	readersConsumer = "readers"
	// incarnationKey, in that consumer's metadata, tells a queue from an earlier one of its name.
	// NATS 2.9 keeps no metadata, so the consumer's description has it too.
	incarnationKey = "qdesk.incarnation"
	// maxEncodedQueueName keeps the stream's name within a file name's 255 bytes.
	maxEncodedQueueName = 230
)

func queueStreamName(queue string) string { return folderName(queueStreamPrefix, queue) }

// queueOfStream undoes queueStreamName.
func queueOfStream(stream string) (queue string, isQueue bool) {
	rest, isQueue := strings.CutPrefix(stream, queueStreamPrefix)
	queue = decodeName(rest[:max(strings.LastIndexByte(rest, '_'), 0)])
	return queue, isQueue && queueStreamName(queue) == stream
}

func queueSubject(queue string) string { return queueSubjectPrefix + encodeName(queue) }

func checkQueueName(name string) error {
	switch {
	case strings.HasPrefix(name, existingPrefix):
		return errViewOnly(name)
	case name == "":
		return backend.Errorf(backend.Invalid, "the queue's name is empty")
	case len(encodeName(name)) > maxEncodedQueueName:
		return backend.Errorf(backend.Invalid, "the queue's name is too long").
			WithHint("the limit is %d bytes, where any but a letter, a digit, - and _ counts as three", maxEncodedQueueName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || strings.TrimSpace(name) != name:
		return backend.Errorf(backend.Invalid,
			"queue name %q holds a control character, is not UTF-8, or starts or ends with a space", name)
	}
	return nil
}

// queueError is translate, with plain words for a queue that is missing.
func queueError(err error, verb, queue string) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return backend.Errorf(backend.NotFound, "queue %q does not exist", queue).
			WithHint("`qdesk queue list` shows the queues, and `qdesk queue create` makes one")
	}
	return translate(err, "%s queue %q", verb, queue)
}

// queueStream finds a queue's stream, and reads the server's clock.
func (c *Conn) queueStream(ctx context.Context, queue string) (*jetstream.StreamInfo, error) {
	if err := checkQueueName(queue); err != nil {
		return nil, err
	}
	stream, err := c.findStream(ctx, queueStreamName(queue))
	if err == nil {
		c.clock.set(stream.TimeStamp)
	}
	return stream, queueError(err, "look up", queue)
}

// queueReaders reads a queue's consumer. It adds one that a crash kept CreateQueue from making.
func (c *Conn) queueReaders(ctx context.Context, queue string, limits queueLimits) (*jetstream.ConsumerInfo, error) {
	if err := checkQueueName(queue); err != nil {
		return nil, err
	}
	stream := queueStreamName(queue)
	consumer, err := c.js.Consumer(ctx, stream, readersConsumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		incarnation := rand.Text()
		consumer, err = c.js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{
			Durable: readersConsumer, AckPolicy: jetstream.AckExplicitPolicy, AckWait: limits.visibility,
			MaxDeliver: unlimited, MaxAckPending: unlimited,
			Metadata: map[string]string{incarnationKey: incarnation}, Description: incarnation,
		})
		if errors.Is(err, jetstream.ErrConsumerExists) {
			consumer, err = c.js.Consumer(ctx, stream, readersConsumer)
		}
	}
	if err != nil {
		return nil, queueError(err, "look up", queue)
	}
	c.noteReaders(consumer.CachedInfo())
	return consumer.CachedInfo(), nil
}

// noteReaders reads the server's clock from fresh figures, or stamps those of NATS 2.9 with ours.
func (c *Conn) noteReaders(readers *jetstream.ConsumerInfo) {
	c.clock.set(readers.TimeStamp)
	if readers.TimeStamp.IsZero() {
		c.before210.Store(true)
		readers.TimeStamp = c.Now()
	}
}

var defaultLimits = queueLimits{visibility: defaultVisibility}

// CreateQueue makes a queue. One that exists is left as it is, and is an error only if a given option differs.
func (c *Conn) CreateQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	limits, err := defaultLimits.with(options)
	if err != nil {
		return backend.Queue{}, err
	}
	if err := checkQueueName(name); err != nil {
		return backend.Queue{}, err
	}
	config := jetstream.StreamConfig{
		Name: queueStreamName(name), Subjects: []string{queueSubject(name)},
		Retention: jetstream.WorkQueuePolicy, AllowDirect: true,
		// The default is to accept a message at the limit by dropping the oldest.
		Discard: jetstream.DiscardNew,
		// Elsewhere that is the owner's choice: a server that went back to 2.11 would not load the stream.
		AllowAtomicPublish: c.embedded,
	}
	limits.applyTo(&config)
	if err := c.createStream(ctx, config); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return backend.Queue{}, translateChange(err, "create queue %q", name)
	}
	stream, readers, err := c.queueParts(ctx, name, limits)
	if err != nil {
		return backend.Queue{}, backend.Errorf(backend.Partial,
			"the queue is there, but not all of its options may be: %w", err).
			WithHint("create it again")
	}
	current := limitsOf(stream.Config, readers.Config.AckWait)
	if wanted, _ := current.with(options); wanted != current {
		return backend.Queue{}, backend.Errorf(backend.Invalid, "queue %q exists with other options", name).
			WithHint("`qdesk queue set` changes them")
	}
	return backend.ChangedQueue(ctx, name, c.InquireQueue), nil
}

func (c *Conn) queueParts(
	ctx context.Context, name string, limits queueLimits,
) (*jetstream.StreamInfo, *jetstream.ConsumerInfo, error) {
	readers, err := c.queueReaders(ctx, name, limits)
	if err != nil {
		return nil, nil, err
	}
	stream, err := c.queueStream(ctx, name)
	return stream, readers, err
}

// SetQueue changes the options that are given.
func (c *Conn) SetQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	change := func(ctx context.Context) error { return c.changeQueue(ctx, name, options) }
	if err := c.changeAlone(ctx, name, change); err != nil {
		return backend.Queue{}, err
	}
	return backend.ChangedQueue(ctx, name, c.InquireQueue), nil
}

func (c *Conn) changeQueue(ctx context.Context, name string, options backend.Options) error {
	stream, readers, err := c.queueParts(ctx, name, defaultLimits)
	if err != nil {
		return err
	}
	limits, err := limitsOf(stream.Config, readers.Config.AckWait).with(options)
	if err != nil {
		return err
	}
	if err := checkMaxDepth(name, limits.maxDepth, stream, c.server.Load().version); err != nil {
		return err
	}
	if err := checkMaxBytes(name, limits.maxBytes, stream.Config); err != nil {
		return err
	}
	changed := stream.Config
	limits.applyTo(&changed)
	changed.Subjects = []string{queueSubject(name)}
	err = c.updateBetweenBatches(ctx, stream.Config, changed)
	if err == nil && readers.Config.AckWait != limits.visibility {
		readers.Config.AckWait = limits.visibility
		_, err = c.js.UpdateConsumer(ctx, stream.Config.Name, readers.Config)
	}
	return translateChange(err, "change queue %q", name)
}

// SealQueue moves the queue to a subject on which nobody puts.
func (c *Conn) SealQueue(ctx context.Context, name string, sealed bool) error {
	return c.changeAlone(ctx, name, func(ctx context.Context) error {
		stream, err := c.queueStream(ctx, name)
		if err != nil {
			return err
		}
		config := stream.Config
		config.Subjects = []string{queueSubject(name)}
		if sealed {
			config.Subjects[0] += sealedSuffix
		}
		_, err = c.js.UpdateStream(ctx, config)
		return translateChange(err, "change queue %q", name)
	})
}

func isSealed(stream jetstream.StreamConfig) bool {
	return len(stream.Subjects) == 1 && strings.HasSuffix(stream.Subjects[0], sealedSuffix)
}

// DeleteQueue removes a queue with its messages.
func (c *Conn) DeleteQueue(ctx context.Context, name string) error {
	if _, err := c.queueStream(ctx, name); err != nil {
		return err
	}
	return translateChange(c.call(ctx, "STREAM.DELETE."+queueStreamName(name), nil, nil), "delete queue %q", name)
}

// PurgeQueue removes every message, held ones too.
func (c *Conn) PurgeQueue(ctx context.Context, name string) error {
	if _, err := c.queueStream(ctx, name); err != nil {
		return err
	}
	return translateChange(c.call(ctx, "STREAM.PURGE."+queueStreamName(name), nil, nil), "purge queue %q", name)
}
