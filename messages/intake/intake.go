// Package intake takes messages off a queue for as long as the work on them
// lasts: it keeps them hidden meanwhile, and gives back whatever is left.
package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/messages/transfer"
)

const (
	// Hold is short, so that the messages of a process that was killed soon come back.
	Hold = transfer.DefaultHold
	// Poll is the longest that one receive waits. A receive is left to finish when
	// its caller stops, since one that is cut off may hide messages that nobody has.
	Poll = 2 * time.Second
	// MaxBatch and MaxHold are qdesk's own limits, on every system, for the messages that a
	// reader takes at a time and for the hold that an operator may ask for.
	MaxBatch, MaxHold = 10, 12 * time.Hour
	// callTimeout bounds a receive, confirm or release.
	callTimeout = 2 * time.Minute
)

// ErrSilent is a receive that got no answer, however long it was waited for.
var ErrSilent = errors.New("no answer in time")

// Intake is one reader of a queue. One goroutine calls Receive; any may call the rest.
type Intake struct {
	receiver backend.Receiver
	queue    string
	hold     time.Duration
	holds    *transfer.Holds
}

// Open starts a reader, which must be closed.
func Open(ctx context.Context, receiver backend.Receiver, queue string, hold time.Duration) *Intake {
	return &Intake{receiver, queue, hold, transfer.NewHolds(ctx, receiver, queue, hold)}
}

// Len counts the messages held.
func (in *Intake) Len() int { return in.holds.Len() }

// Receive makes one receive, which waits no longer than [Poll]. It leaves out messages that are held already.
func (in *Intake) Receive(ctx context.Context, most int, wait time.Duration) ([]backend.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	lasting, cancel := backend.Finishing(ctx, callTimeout)
	defer cancel()
	began, wait := time.Now(), max(0, min(wait, Poll))
	messages, err := in.receiver.Receive(lasting, in.queue, backend.ReceiveOptions{Max: most, Wait: wait, Hold: in.hold})
	messages = in.holds.Add(messages)
	if lasting.Err() != nil && time.Since(began) > wait+Poll/4 {
		return nil, backend.Errorf(backend.Unreachable, "receive from %s: %w", in.queue, ErrSilent)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return messages, err
}

// Confirm removes held messages, and returns the errors of those that may be left. They come back when their hold ends.
func (in *Intake) Confirm(ctx context.Context, messages []backend.Message) []error {
	return in.settle(ctx, messages, in.receiver.Confirm)
}

// Release gives messages back at once, and returns the errors of those that stay hidden until their hold ends.
func (in *Intake) Release(ctx context.Context, messages []backend.Message) []error {
	return in.settle(ctx, messages, in.receiver.Release)
}

// Leave stops looking after messages, which stay hidden for hold; 0 is the queue's own. Their receipts stay good.
func (in *Intake) Leave(ctx context.Context, messages []backend.Message, hold time.Duration) []error {
	return in.settle(ctx, messages, func(ctx context.Context, queue string, receipts []string) []error {
		return in.receiver.Extend(ctx, queue, receipts, hold)
	})
}

// Receipt returns the newest receipt of a held message.
func (in *Intake) Receipt(message backend.Message) string {
	return in.holds.Receipts([]backend.Message{message})[0]
}

func (in *Intake) settle(
	ctx context.Context, messages []backend.Message, call func(context.Context, string, []string) []error,
) []error {
	if len(messages) == 0 {
		return nil
	}
	receipts := in.holds.Surrender(messages)
	ctx, cancel := backend.Tidying(ctx, callTimeout)
	defer cancel()
	return Failures(call(ctx, in.queue, receipts))
}

// Close releases what is still held.
func (in *Intake) Close() error {
	if err := in.holds.Close(); err != nil {
		return fmt.Errorf("of the messages held from %s, %w", in.queue, err)
	}
	return nil
}

// Failures leaves out the outcomes that are nil.
func Failures(outcomes []error) []error {
	return slices.DeleteFunc(outcomes, func(err error) bool { return err == nil })
}

// Lingering returns a context that ends some time after parent, for work that should not be cut off halfway.
func Lingering(parent context.Context, extra time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	forget := context.AfterFunc(parent, func() { time.AfterFunc(extra, cancel) })
	return ctx, func() { forget(); cancel() }
}
