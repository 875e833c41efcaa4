package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
)

// One batch of a source that is read in order.
const (
	// usualBatch is for a system that names no size. It keeps a claim short, and bounds what a kill leaves in doubt.
	usualBatch       = 100
	fileBatch        = 1000
	listedBatchBytes = 8 << 20
)

func batchOf(conn backend.Conn) int { return cmp.Or(backend.FeaturesOf(conn).Batch, usualBatch) }

// QueueSource is a queue of any system, as it was when the transfer was planned.
type QueueSource struct {
	Source
	Info backend.Queue
	// Cost is what reading it does to the messages that stay.
	Cost backend.Cost
	// Received says that the queue is read by receiving, so that not even a plan may look at it.
	Received bool
}

// FromQueue inquires a queue, and chooses the gentlest way to read it. Hold
// matters only where a look is a receive; 0 is [DefaultHold].
func FromQueue(ctx context.Context, conn backend.Conn, queue string, hold time.Duration) (QueueSource, error) {
	inquirer, err := backend.As[backend.QueueInquirer](conn, "hold queues")
	if err != nil {
		return QueueSource{}, err
	}
	info, err := backend.InquireToUse(ctx, inquirer, queue)
	if err != nil {
		return QueueSource{}, err
	}
	return sourceOf(conn, queue, info, hold)
}

// SourceOf is FromQueue for a queue that a listing has told of. It does no I/O.
func SourceOf(conn backend.Conn, info backend.Queue, hold time.Duration) (QueueSource, error) {
	return sourceOf(conn, info.Name, info, hold)
}

func sourceOf(conn backend.Conn, queue string, info backend.Queue, hold time.Duration) (QueueSource, error) {
	if browser, harmless := conn.(backend.Browser); harmless {
		return QueueSource{Source: browsed(conn, browser, queue), Info: info}, nil
	}
	inquirer, _ := conn.(backend.QueueInquirer) // every system with queues is one
	receiver, err := backend.As[backend.Receiver](conn, "read messages")
	limits := backend.FeaturesOf(conn).Scan
	limits.Batch = max(limits.Batch, 1)
	source := &received{
		receiver: receiver, inquirer: inquirer, queue: queue, hold: cmp.Or(hold, DefaultHold), limits: limits,
	}
	return QueueSource{Source: source, Info: info, Cost: source.cost(info), Received: true}, err
}

func browsed(conn backend.Conn, browser backend.Browser, queue string) Source {
	source := listed{batch: batchOf(conn)}
	source.read = func(ctx context.Context) iter.Seq2[backend.Message, error] { return browser.Browse(ctx, queue) }
	switch system := conn.(type) {
	case backend.Claimer:
		source.claimSize = backend.FeaturesOf(conn).ClaimSize
		source.claim = func(
			ctx context.Context, messages []backend.Message, options backend.ClaimOptions,
		) (backend.Claim, error) {
			return system.Claim(ctx, queue, messages, options)
		}
	case backend.Remover:
		source.claim = remover(func(ctx context.Context, messages []backend.Message) []error {
			return system.Remove(ctx, queue, messages)
		}).claim
	}
	return source
}

// AnswerTo makes a browsed queue's messages answer to those ids, where several share one: see [mqmsg.AnswerTo].
func AnswerTo(ids []string, source Source) Source {
	queue, isBrowsed := source.(listed)
	if !isBrowsed || len(ids) == 0 {
		return source
	}
	browse := queue.read
	queue.read = func(ctx context.Context) iter.Seq2[backend.Message, error] { return mqmsg.AnswerTo(ids, browse(ctx)) }
	return queue
}

const takenMeanwhile = "a reader took it meanwhile"

// errGone marks a message that somebody else took before the transfer had done anything with it.
var errGone = errors.New(takenMeanwhile)

// explainRefusals marks the messages that are gone, and says what to do about those in flight.
func explainRefusals(errs []error) []error {
	for i, err := range errs {
		if backend.KindOf(err) == backend.NotFound {
			errs[i] = backend.Errorf(backend.NotFound, "%w", errGone)
		} else if errors.Is(err, backend.ErrInFlight) {
			errs[i] = backend.Describe(err).
				WithHint("run it again when the reader is done; --in-flight takes it now, though the reader may finish it too")
		}
	}
	return errs
}

// explainGone keeps a message that somebody else has now from stopping the transfer.
func explainGone(errs []error, reason string) []error {
	for i, err := range errs {
		if backend.KindOf(err) == backend.NotFound {
			errs[i] = backend.Errorf(backend.Invalid, "%s: %w", reason, err)
		}
	}
	return errs
}

// FromMessages is a source that messages cannot be removed from, such as a file.
func FromMessages(messages iter.Seq2[backend.Message, error]) Source {
	return listed{batch: fileBatch, read: func(context.Context) iter.Seq2[backend.Message, error] { return messages }}
}

// listed is a source that can be read from start to end without changing it. One batch at a time keeps its order.
type listed struct {
	read  func(context.Context) iter.Seq2[backend.Message, error]
	batch int
	// claim is nil where messages cannot be removed.
	claim claimer
	// claimSize is the most messages in one claim, or 0.
	claimSize int
}

func (l listed) feed(ctx context.Context, r *run) error {
	if r.Remove && l.claim == nil {
		return backend.Errorf(backend.Unsupported, "messages cannot be removed from this source")
	}
	most := min(l.batch, cmp.Or(r.Batch, l.batch))
	if r.Remove && !r.DestinationRemoves {
		most = min(most, cmp.Or(l.claimSize, most))
	}
	var batch []backend.Message
	bytes := 0
	flush := func() {
		if len(batch) > 0 && ctx.Err() == nil {
			r.process(ctx, batch, l.claim)
		}
		batch, bytes = nil, 0
	}
	for message, err := range l.read(ctx) {
		if err != nil {
			flush()
			return fmt.Errorf("stopped before the end: %w", err)
		}
		batch, bytes = append(batch, message), bytes+len(message.Body)
		// Reading no further than the limit could need keeps the counts exact.
		if len(batch) >= r.batchSize(most) || bytes >= listedBatchBytes || len(batch) == r.Limit-r.chosen {
			flush()
			if r.isOver(ctx) {
				return nil
			}
		}
	}
	flush()
	return nil
}
