// Package intake takes messages off a queue for as long as the work on them
// lasts: it keeps them hidden meanwhile, and gives back whatever is left.
package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"qdesk/backend"
)

const (
	// Hold is short, so that the messages of a process that was killed soon come back.
	Hold = 30 * time.Second
	// Poll is the longest that one receive waits. A receive is left to finish when
	// its caller stops, since one that is cut off may hide messages that nobody has.
	Poll = 2 * time.Second
	// grace is how long a receive, confirm or release may go on after its caller has stopped.
	grace = 15 * time.Second
)

// Intake is one reader of a queue. One goroutine calls Receive; any may call the rest.
type Intake struct {
	receiver backend.Receiver
	queue    string
	hold     time.Duration
	stop     func()

	// extending keeps an extension from hiding a message that has just been given back.
	extending sync.Mutex
	mu        sync.Mutex
	// receipts has the newest receipt of each message held, by id. An old one may delete nothing.
	receipts map[string]string
}

// Open starts a reader, which must be closed. It calls warn when a hold could not be extended.
func Open(receiver backend.Receiver, queue string, hold time.Duration, warn func(error)) *Intake {
	ctx, cancel := context.WithCancel(context.Background())
	var keeper sync.WaitGroup
	in := &Intake{receiver: receiver, queue: queue, hold: hold, receipts: map[string]string{}}
	in.stop = func() { cancel(); keeper.Wait() }
	keeper.Go(func() {
		for Pause(ctx, hold/3) {
			if err := in.extend(ctx); err != nil && ctx.Err() == nil {
				warn(backend.Errorf(backend.KindOf(err), "a hold on %s could not be extended, so a message may come twice: %w", queue, err))
			}
		}
	})
	return in
}

func (in *Intake) extend(ctx context.Context) error {
	in.extending.Lock()
	defer in.extending.Unlock()
	held := in.held()
	if len(held) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, in.hold)
	defer cancel()
	return cmp.Or(in.receiver.Extend(ctx, in.queue, held, in.hold)...)
}

func (in *Intake) held() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Collect(maps.Values(in.receipts))
}

// Len counts the messages held.
func (in *Intake) Len() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.receipts)
}

// Receive makes one receive, which waits no longer than [Poll]. It leaves out messages that are held already.
func (in *Intake) Receive(ctx context.Context, most int, wait time.Duration) ([]backend.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	lasting, cancel := Lingering(ctx, Poll+time.Second)
	defer cancel()
	messages, err := in.receiver.Receive(lasting, in.queue, backend.ReceiveOptions{Max: most, Wait: max(0, min(wait, Poll)), Hold: in.hold})
	in.mu.Lock()
	defer in.mu.Unlock()
	messages = slices.DeleteFunc(messages, func(message backend.Message) bool {
		_, repeat := in.receipts[message.ID]
		in.receipts[message.ID] = message.Receipt
		return repeat
	})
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
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.receipts[message.ID]
}

func (in *Intake) settle(ctx context.Context, messages []backend.Message, call func(context.Context, string, []string) []error) []error {
	if len(messages) == 0 {
		return nil
	}
	receipts := in.forget(messages)
	ctx, cancel := Lingering(ctx, grace)
	defer cancel()
	return Failures(call(ctx, in.queue, receipts))
}

func (in *Intake) forget(messages []backend.Message) (receipts []string) {
	in.extending.Lock()
	defer in.extending.Unlock()
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, message := range messages {
		receipts = append(receipts, cmp.Or(in.receipts[message.ID], message.Receipt))
		delete(in.receipts, message.ID)
	}
	return receipts
}

// Close releases what is still held, and the receipts given, whose failure is no news: they may have been used.
func (in *Intake) Close(left ...string) error {
	in.stop()
	held := in.held()
	if len(held)+len(left) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if failed := Failures(in.receiver.Release(ctx, in.queue, append(held, left...))[:len(held)]); len(failed) > 0 {
		return backend.Errorf(backend.KindOf(failed[0]), "%d of the messages held from %s could not be released, and come back within %s: %w",
			len(failed), in.queue, in.hold, failed[0])
	}
	return nil
}

// Failures leaves out the outcomes that are nil.
func Failures(outcomes []error) []error {
	return slices.DeleteFunc(outcomes, func(err error) bool { return err == nil })
}

// Pause waits, and reports whether ctx is still alive.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Lingering returns a context that ends some time after parent, for work that should not be cut off halfway.
func Lingering(parent context.Context, extra time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	forget := context.AfterFunc(parent, func() { time.AfterFunc(extra, cancel) })
	return ctx, func() { forget(); cancel() }
}
