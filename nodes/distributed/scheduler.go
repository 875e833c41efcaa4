package distributed

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
	"qdesk/messages/intake"
	"qdesk/nodes/certified"
)

const (
	// tick paces confirmations, and so bounds the finished work that a scheduler's death repeats.
	tick = 50 * time.Millisecond
	// stalledAfter is how many activation times a task may take before it is warned of.
	stalledAfter = 3
	warnEvery    = 30 * time.Second
)

// missed is a member's loss over all its terms as the scheduler.
type missed struct {
	backend.GapCounter
	dropped atomic.Int64
}

// scheduler is one term of a member as its group's listener.
type scheduler struct {
	config Config
	store  store.LedgerStore
	missed *missed
	// tried is closed after the first attempt to listen.
	tried   chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	listenTrouble, taskTrouble atomic.Pointer[string]

	listener *certified.Listener
	turns    sync.WaitGroup
	// wake says that a task or a slot has become available.
	wake     chan struct{}
	warned   time.Time
	reported backend.Loss

	mu    sync.Mutex
	board *board
}

func startScheduler(store store.LedgerStore, config Config, missed *missed) *scheduler {
	ctx, stop := context.WithCancel(context.Background())
	s := &scheduler{
		config: config, store: store, missed: missed, stop: stop, board: newBoard(),
		tried: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	s.running.Go(func() {
		if s.listen(ctx) {
			s.run(ctx)
		}
	})
	return s
}

func (s *scheduler) close() {
	s.stop()
	s.running.Wait()
}

// with uses the board under the lock.
func (s *scheduler) with(use func(*board)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(s.board)
}

// change is with for a change that may let a task be assigned.
func (s *scheduler) change(change func(*board)) {
	s.with(change)
	backend.Wake(s.wake)
}

func (s *scheduler) setWorkers(live []Profile) { s.change(func(b *board) { b.workers = live }) }

// listen keeps trying, because the last scheduler may not have noticed yet that it is replaced.
func (s *scheduler) listen(ctx context.Context) bool {
	tried := sync.OnceFunc(func() { close(s.tried) })
	for {
		opening, cancel := context.WithTimeout(ctx, 2*callTimeout)
		listener, err := certified.OpenListener(opening, s.store, s.config.listener())
		cancel()
		s.noteListening(err)
		tried()
		s.listener = listener
		if err == nil || backend.Pause(ctx, s.config.Activation) != nil {
			return err == nil
		}
	}
}

func (s *scheduler) noteListening(err error) {
	if err == nil {
		s.listenTrouble.Store(nil)
		return
	}
	s.listenTrouble.Store(new(err.Error()))
}

func (s *scheduler) run(ctx context.Context) {
	// Tasks in hand get a moment to finish, or the next scheduler would repeat them.
	lingering, cancel := intake.Lingering(ctx, min(s.config.Heartbeat, time.Second))
	defer cancel()
	var helpers sync.WaitGroup
	helpers.Go(func() { s.read(ctx) })
	helpers.Go(func() {
		for backend.Pause(ctx, tick) == nil {
			s.confirm()
			s.watch()
			s.reportLoss()
		}
	})
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		s.with(func(b *board) {
			for a, found := b.assign(time.Now()); found; a, found = b.assign(time.Now()) {
				s.turns.Go(func() { s.follow(lingering, a) })
			}
		})
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-ticker.C:
		}
	}
	helpers.Wait()
	s.turns.Wait()
	s.confirm()
	var left []certified.Delivery
	s.with(func(b *board) { left = b.uncertified() })
	left = append(left, s.listener.Rest()...)
	_ = s.listener.Close() // fails only for a memory listener
	s.reportLoss()
	s.config.Unassigned(left)
}

func (s *scheduler) reportLoss() {
	total := backend.LossOf(s.listener)
	fresh := total.Since(s.reported)
	s.reported = total
	for range fresh.Gaps.Count {
		s.missed.CountGap(fresh.Gaps.Cause)
	}
	if count := fresh.Dropped; count > 0 {
		s.missed.dropped.Add(count)
		s.config.raise(backend.ClassWarn, "SCHEDULER.OVERFLOW",
			fmt.Sprintf("uncertified tasks were dropped (%d): they came faster than they could be handed out or set aside",
				count))
	}
}

func (s *scheduler) read(ctx context.Context) {
	for ctx.Err() == nil {
		var full bool
		s.with(func(b *board) { full = b.full() })
		if full {
			_ = backend.Pause(ctx, tick)
			continue
		}
		batch, err := s.listener.NextAhead(ctx)
		s.change(func(b *board) {
			for _, delivery := range batch {
				b.add(delivery)
			}
		})
		s.noteListening(err)
		if err != nil {
			_ = backend.Pause(ctx, s.config.Heartbeat)
		}
	}
}

// confirm tells the senders what is finished. What fails is tried at the next tick.
func (s *scheduler) confirm() {
	var finished []*task
	s.with(func(b *board) { finished, _ = b.fronts() })
	if len(finished) == 0 {
		return
	}
	deliveries := make([]certified.Delivery, len(finished))
	for i, t := range finished {
		deliveries[i] = t.Delivery
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	err := s.listener.Confirm(ctx, deliveries...)
	s.noteListening(err)
	if err != nil {
		return
	}
	s.with(func(b *board) {
		for _, t := range finished {
			b.confirmed(t)
		}
	})
}

// watch lets go of tasks that their sender has dropped, and warns of one that holds confirmations up.
func (s *scheduler) watch() {
	var unfinished []*task
	s.with(func(b *board) { _, unfinished = b.fronts() })
	var trouble *string
	for _, t := range unfinished {
		var delivery certified.Delivery
		s.with(func(*board) { delivery = t.Delivery })
		awaited := s.listener.Awaits(delivery)
		s.with(func(b *board) {
			if !awaited {
				b.finish(t)
			} else if !t.started.IsZero() && time.Since(t.started) > stalledAfter*s.config.Activation {
				trouble = new(fmt.Sprintf("%s is unfinished after %s, last with %s; later ones are worked on, but not confirmed until it ends or is expired",
					t, time.Since(t.started).Round(time.Second), t.worker))
			}
		})
	}
	s.taskTrouble.Store(trouble)
	if trouble != nil && time.Since(s.warned) >= warnEvery {
		s.warned = time.Now()
		s.config.raise(backend.ClassWarn, "TASK.STALLED", *trouble)
	}
}
