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

// receiver takes messages off a queue and delivers them in jobs.
type receiver struct {
	node        *Node
	intake      *intake.Intake
	to, failure terminal
	key, jobID  *search.Field
	source      retrier
	// slots bounds the jobs that are delivering. One that waits has no slot, so it holds up only its own key.
	slots chan struct{}
	// room is signalled when a job ends.
	room    chan struct{}
	running sync.WaitGroup

	mu sync.Mutex
	// open has the jobs that have not ended, oldest first.
	open      []*job
	lastJobID string
	warned    map[string]time.Time

	jobs, received, delivered, confirmed, failed, retries atomic.Int64
}

func startReceive(ctx context.Context, n *Node) (_ worker, err error) {
	s := n.settings
	r := &receiver{
		node: n, source: retrier{node: n, name: "SOURCE"},
		slots: make(chan struct{}, s.WorkerCount()), room: make(chan struct{}, 1), warned: map[string]time.Time{},
	}
	if r.key, r.jobID, err = s.Expressions(); err != nil {
		return nil, err
	}
	if r.to, r.failure, err = n.openDestinations(ctx); err != nil {
		return nil, err
	}
	source, err := n.openSource(ctx)
	if err != nil {
		return nil, fmt.Errorf("from %s: %w", s.From, err)
	}
	r.intake = intake.Open(n.life, source, s.From.Queue, s.HoldTime())
	return r, nil
}

func (r *receiver) run(ctx context.Context) error {
	defer r.running.Wait()
	s := r.node.settings
	for r.awaitRoom(ctx) {
		messages, err := r.intake.Receive(ctx, s.JobMessages(), intake.Poll)
		if err != nil {
			r.source.failed(ctx, fmt.Errorf("from %s: %w", s.From, err))
			continue
		}
		r.source.succeeded()
		r.received.Add(int64(len(messages)))
		for _, j := range r.jobsOf(messages) {
			r.start(ctx, j)
		}
	}
	return nil
}

// awaitRoom keeps the node from hiding messages that it cannot work on yet. It reports whether ctx is still alive.
func (r *receiver) awaitRoom(ctx context.Context) bool {
	for s := r.node.settings; r.intake.Len() >= backlog+s.WorkerCount()*s.JobMessages(); {
		if stuck := r.stuckOn(); stuck != nil {
			r.warn("SOURCE.BLOCKED", fmt.Sprintf("%d messages are waiting, and no more are taken until they move: %s", r.intake.Len(), stuck), nil)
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

// jobsOf splits the messages of one receive by key. A job has the id of its first message.
func (r *receiver) jobsOf(messages []backend.Message) (jobs []*job) {
	for _, message := range messages {
		// The group stands in for a key, so that a FIFO queue keeps its order.
		key, err := r.key.Read(message)
		key = cmp.Or(key, message.GroupID)
		i := slices.IndexFunc(jobs, func(j *job) bool { return j.key == key })
		if i < 0 {
			id, _ := r.jobID.Read(message) // it is only a label
			id = cmp.Or(shortened(id, maxJobID), r.node.name+"-"+strconv.FormatInt(r.jobs.Load()+1, 10))
			r.jobs.Add(1)
			i, jobs = len(jobs), append(jobs, &job{id: id, key: key, keyless: map[string]error{}, done: make(chan struct{})})
		}
		if jobs[i].messages = append(jobs[i].messages, message); err != nil {
			jobs[i].keyless[message.ID] = invalid("its sequence_key cannot be read: %w", err)
		}
	}
	return jobs
}

// start runs a job once the one before it with the same key has ended.
func (r *receiver) start(ctx context.Context, j *job) {
	var before *job
	r.mu.Lock()
	for _, other := range r.open {
		if j.key != "" && other.key == j.key {
			before = other
		}
	}
	r.open = append(r.open, j)
	r.mu.Unlock()
	r.running.Go(func() {
		defer r.end(j)
		if before != nil {
			<-before.done
		}
		r.work(ctx, j)
	})
}

func (r *receiver) end(j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = slices.DeleteFunc(r.open, func(other *job) bool { return other == j })
	close(j.done)
	select {
	case r.room <- struct{}{}:
	default:
	}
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

// stuckOn returns the error of the oldest job that is failing, or nil.
func (r *receiver) stuckOn() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.open {
		if err := j.trouble.Load(); err != nil {
			return *err
		}
	}
	return nil
}

func (r *receiver) report(_ context.Context, status *node.Status) {
	if stuck := r.stuckOn(); stuck != nil {
		status.Error = backend.OptionalText(stuck.Error())
	}
	status.Counters.Add(node.CounterReceived, backend.Int(r.received.Load()))
	status.Counters.Add(node.CounterJobs, backend.Int(r.jobs.Load()))
	status.Counters.Add(node.CounterDelivered, backend.Int(r.delivered.Load()))
	status.Counters.Add(node.CounterConfirmed, backend.Int(r.confirmed.Load()))
	status.Counters.Add(node.CounterHeld, backend.Int(r.intake.Len()))
	status.Counters.Add(node.CounterFailed, backend.Int(r.failed.Load()))
	status.Counters.Add(node.CounterRetries, backend.Int(r.retries.Load()+r.source.total.Load()))

	r.mu.Lock()
	defer r.mu.Unlock()
	var oldest []string
	for _, j := range r.open[:min(len(r.open), cap(r.slots))] {
		oldest = append(oldest, j.id)
	}
	status.Details.Add("open_jobs", backend.Text(strings.Join(oldest, ", ")))
	status.Details.Add("last_job", backend.Text(r.lastJobID))
}

func (r *receiver) close() error { return r.intake.Close() }
