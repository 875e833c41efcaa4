package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/messages/search"
	"qdesk/nodes/node"
)

// backlog is how many messages may wait behind others of their key, or for another attempt.
const backlog = 100

// receiver takes messages off a queue and delivers them in bundles.
type receiver struct {
	node          *Node
	intake        *intake.Intake
	to, failure   *wire
	key, bundleID *search.Field
	reading       retrier
	// slots bounds the bundles that are delivering. One that waits has no slot, so it holds up only its own key.
	slots chan struct{}
	// room is signalled when a bundle ends.
	room    chan struct{}
	running sync.WaitGroup

	mu sync.Mutex
	// open has the bundles that have not ended, oldest first.
	open         []*bundle
	lastBundleID string
	warned       map[string]time.Time

	bundles, received, delivered, confirmed, failed, expressionFailures atomic.Int64
}

func startReceive(ctx context.Context, n *Node) (_ worker, err error) {
	s := n.settings
	r := &receiver{
		node: n, reading: retrier{node: n, name: "SOURCE"},
		slots: make(chan struct{}, s.WorkerCount()), room: make(chan struct{}, 1), warned: map[string]time.Time{},
	}
	if r.key, r.bundleID, err = s.Expressions(); err != nil {
		return nil, err
	}
	if r.to, err = n.openWire(ctx, "to", "", s.To); err != nil {
		return nil, err
	}
	if r.failure, err = n.openFailure(ctx); err != nil {
		return nil, err
	}
	if r.intake, err = n.openFrom(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *receiver) run(ctx context.Context) error {
	defer r.running.Wait()
	s := r.node.settings
	for r.awaitRoom(ctx) {
		messages, err := r.intake.Receive(ctx, s.BundleSize(), intake.Poll)
		if err != nil {
			r.reading.failed(ctx, fmt.Errorf("from %s: %w", s.From, err))
			continue
		}
		r.reading.succeeded()
		r.received.Add(int64(len(messages)))
		for _, b := range r.bundlesOf(ctx, messages) {
			r.start(ctx, b)
		}
	}
	return nil
}

// awaitRoom keeps the node from hiding messages that it cannot work on yet. It reports whether ctx is still alive.
func (r *receiver) awaitRoom(ctx context.Context) bool {
	for s := r.node.settings; r.intake.Len() >= backlog+s.WorkerCount()*s.BundleSize(); {
		if stuck := r.stuckOn(); stuck != nil {
			r.warn("SOURCE.BLOCKED", fmt.Sprintf("%d messages are waiting, and no more are taken until they move: %s",
				r.intake.Len(), stuck.Load().latest), nil)
		}
		select {
		case <-ctx.Done():
			return false
		case <-r.room:
		case <-time.After(time.Second):
		}
	}
	return r.inSlot(ctx, func() {})
}

// inSlot runs work as one of the node's workers. It reports false if ctx ended first.
func (r *receiver) inSlot(ctx context.Context, work func()) bool {
	select {
	case <-ctx.Done():
		return false
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	}
	if ctx.Err() != nil {
		return false
	}
	work()
	return true
}

// bundlesOf splits the messages of one receive by key. A bundle has the id of its first message.
func (r *receiver) bundlesOf(ctx context.Context, messages []backend.Message) (bundles []*bundle) {
	for _, message := range messages {
		body, key, err := r.readKey(ctx, message)
		if ctx.Err() != nil {
			return nil // the stop releases them
		}
		// The group stands in for a key, so that a FIFO queue keeps its order.
		key = cmp.Or(key, message.GroupID)
		i := slices.IndexFunc(bundles, func(b *bundle) bool { return b.key == key })
		if i < 0 {
			id, _ := r.evaluate("job_id", r.bundleID, body) // it is only a label
			number := r.bundles.Add(1)
			id = cmp.Or(shortened(id, maxBundleID), r.node.name+"-"+strconv.FormatInt(number, 10))
			i = len(bundles)
			bundles = append(bundles, &bundle{id: id, key: key, keyless: map[string]error{}, done: make(chan struct{})})
		}
		bundles[i].messages = append(bundles[i].messages, message)
		if err != nil {
			bundles[i].keyless[message.ID] = invalid("its sequence_key cannot be read: %w", err)
		}
	}
	return bundles
}

// start runs a bundle once the one before it with the same key has ended.
func (r *receiver) start(ctx context.Context, b *bundle) {
	var before *bundle
	r.mu.Lock()
	for _, other := range r.open {
		if b.key != "" && other.key == b.key {
			before = other
		}
	}
	r.open = append(r.open, b)
	r.mu.Unlock()
	r.running.Go(func() {
		defer r.end(b)
		if before != nil {
			<-before.done
		}
		r.work(ctx, b)
	})
}

func (r *receiver) end(b *bundle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, func(other *bundle) bool { return other == b })
	close(b.done)
	backend.Wake(r.room)
}

// warn logs a warning, unless one of that name is recent.
func (r *receiver) warn(name, summary string, fields backend.Fields) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.warned[name]) >= warnEvery {
		r.warned[name] = time.Now()
		r.node.announce(backend.ClassWarn, name, summary, fields)
	}
}

// stuckOn returns the trouble of the oldest bundle that is failing, or nil.
func (r *receiver) stuckOn() *stuck {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, b := range r.open {
		if b.trouble.Load() != nil {
			return &b.trouble
		}
	}
	return nil
}

func (r *receiver) report(_ context.Context, status *node.Status) {
	if stuck := r.stuckOn(); stuck != nil {
		stuck.report(status)
	}
	status.Counters.Add(node.CounterReceived, backend.Int(r.received.Load()))
	status.Counters.Add(node.CounterJobs, backend.Int(r.bundles.Load()))
	status.Counters.Add(node.CounterDelivered, backend.Int(r.delivered.Load()))
	status.Counters.Add(node.CounterConfirmed, backend.Int(r.confirmed.Load()))
	status.Counters.Add(node.CounterHeld, backend.Int(r.intake.Len()))
	status.Counters.Add(node.CounterFailed, backend.Int(r.failed.Load()))
	status.Counters.Add(node.CounterRetries, backend.Int(r.node.retries.Load()))
	if failures := r.expressionFailures.Load(); failures > 0 {
		status.Counters.Add(node.CounterExpressionFailures, backend.Int(failures))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest []string
	for _, b := range r.open[:min(len(r.open), cap(r.slots))] {
		oldest = append(oldest, b.id)
	}
	status.Details.Add("open_jobs", backend.Text(strings.Join(oldest, ", ")))
	status.Details.Add("last_job", backend.Text(r.lastBundleID))
}

func (r *receiver) close() error { return r.intake.Close() }
