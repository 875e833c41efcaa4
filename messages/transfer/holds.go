package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

// longestExtension bounds how long a crash can leave a message hidden.
const longestExtension = 10 * time.Minute

// Holds keeps received messages hidden until they are forgotten or released.
// It stores no bodies. Its methods may be called concurrently.
type Holds struct {
	action   context.Context
	receiver backend.Receiver
	queue    string
	hold     time.Duration
	stop     context.CancelFunc
	stopped  chan struct{}

	// extending is locked while an extension is on its way.
	extending sync.Mutex

	mu    sync.Mutex
	byKey map[string]*held
}

// key tells held messages apart. Where a hold is a transaction, no message comes twice but several may share an id.
func (h *Holds) key(message backend.Message) string {
	if backend.FeaturesOf(h.receiver).WhyHoldsEnd != "" {
		return message.Receipt
	}
	return message.ID
}

type held struct {
	receipt, group string
	since, renewAt time.Time
}

// NewHolds extends messages that were received with that hold, until Close. Once the action
// has been told to stop, its grace bounds the extending and the releasing.
func NewHolds(action context.Context, receiver backend.Receiver, queue string, hold time.Duration) *Holds {
	ctx, stop := context.WithCancel(context.Background())
	h := &Holds{
		action: action, receiver: receiver, queue: queue, hold: hold, stop: stop, stopped: make(chan struct{}),
		byKey: map[string]*held{},
	}
	go h.keep(ctx)
	return h
}

// Add holds messages and returns those that it did not hold already. Of one
// that came twice it keeps the newer receipt, since only that one deletes.
func (h *Holds) Add(messages []backend.Message) (fresh []backend.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	for _, message := range messages {
		if h.byKey[h.key(message)] == nil {
			fresh = append(fresh, message)
		}
		h.byKey[h.key(message)] = &held{
			receipt: message.Receipt, group: message.GroupID, since: now, renewAt: now.Add(h.hold / 3),
		}
	}
	return fresh
}

// Receipts returns the newest receipt of each message.
func (h *Holds) Receipts(messages []backend.Message) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	receipts := make([]string, len(messages))
	for i, message := range messages {
		receipts[i] = message.Receipt
		if h.byKey[h.key(message)] != nil {
			receipts[i] = h.byKey[h.key(message)].receipt
		}
	}
	return receipts
}

// Forget lets go of messages that were confirmed, or that are somebody else's care now.
func (h *Holds) Forget(messages []backend.Message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, message := range messages {
		delete(h.byKey, h.key(message))
	}
}

// Surrender forgets messages and returns their receipts. It waits for an extension
// under way, which would otherwise undo the caller's release.
func (h *Holds) Surrender(messages []backend.Message) []string {
	h.extending.Lock()
	defer h.extending.Unlock()
	defer h.Forget(messages)
	return h.Receipts(messages)
}

// Len counts the held messages.
func (h *Holds) Len() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.byKey)
}

// groups counts the groups of the held messages.
func (h *Holds) groups() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	groups := map[string]bool{}
	for _, message := range h.byKey {
		groups[message.group] = true
	}
	return len(groups)
}

func (h *Holds) keep(ctx context.Context) {
	defer close(h.stopped)
	ticker := time.NewTicker(h.hold / 6)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			h.extend()
		}
	}
}

// extend holds messages longer the longer they have been held, to save requests.
func (h *Holds) extend() {
	h.extending.Lock()
	defer h.extending.Unlock()
	var due []*held
	var receipts []string
	now, extension := time.Now(), h.hold
	h.mu.Lock()
	for _, message := range h.byKey {
		if now.After(message.renewAt) {
			due, receipts = append(due, message), append(receipts, message.receipt)
			extension = max(extension, min(now.Sub(message.since), longestExtension))
		}
	}
	h.mu.Unlock()

	errs := h.inChunks(receipts, func(ctx context.Context, chunk []string) []error {
		return h.receiver.Extend(ctx, h.queue, chunk, extension)
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, message := range due {
		// After a passing failure the next tick tries again.
		if errs[i] == nil || backend.KindOf(errs[i]) == backend.NotFound {
			message.renewAt = now.Add(extension / 2)
		}
	}
}

// Close releases everything that is still held.
func (h *Holds) Close() error {
	h.stop()
	<-h.stopped // an extension that came after the release would hide the message again
	h.mu.Lock()
	defer h.mu.Unlock()
	receipts := make([]string, 0, len(h.byKey))
	for _, message := range h.byKey {
		receipts = append(receipts, message.receipt)
	}
	clear(h.byKey)
	errs := h.inChunks(receipts, func(ctx context.Context, chunk []string) []error {
		return h.receiver.Release(ctx, h.queue, chunk)
	})
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil || backend.KindOf(err) == backend.NotFound })
	if len(errs) > 0 {
		return fmt.Errorf("%d could not be released, and will be back when their hold ends: %w", len(errs), errs[0])
	}
	return nil
}

func (h *Holds) inChunks(receipts []string, call func(ctx context.Context, chunk []string) []error) []error {
	ctx, cancel := backend.Tidying(h.action, stepTimeout)
	defer cancel()
	errs := make([]error, len(receipts))
	var group errgroup.Group
	limits := backend.FeaturesOf(h.receiver).Scan
	size := cmp.Or(limits.Batch, len(receipts))
	group.SetLimit(max(limits.Pollers, 1))
	for start := 0; start < len(receipts); start += size {
		group.Go(func() error {
			copy(errs[start:], call(ctx, receipts[start:min(start+size, len(receipts))]))
			return nil
		})
	}
	_ = group.Wait() // the workers report through errs
	return errs
}
