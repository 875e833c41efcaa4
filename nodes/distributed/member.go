package distributed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// callTimeout bounds one round of calls to the engine.
const callTimeout = 5 * time.Second

// Member is one process's place in a group.
type Member struct {
	config Config
	store  store.LedgerStore
	slots  []*Slot

	scheduler atomic.Pointer[scheduler]
	trouble   atomic.Pointer[string]
	missed    missed

	// Only the heartbeat uses these.
	roster  *roster
	warned  map[string]Profile
	stop    context.CancelFunc
	stopped chan struct{}
}

// Join enters the group. If that makes it the scheduler, it has tried to listen
// by the time it returns. The caller must then serve every one of its Slots.
func Join(ctx context.Context, store store.LedgerStore, config Config) (*Member, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	m := &Member{
		config: config, store: store, roster: newRoster(store, config.Group), warned: map[string]Profile{},
		stopped: make(chan struct{}),
	}
	if err := m.enter(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("join the distributed queue %s: %w", config.Group, err), m.leave())
	}
	first := m.scheduler.Load()
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	m.stop = stop
	go m.keepBeating(life)
	if first != nil {
		select {
		case <-first.tried:
		case <-ctx.Done():
		}
	}
	return m, nil
}

func (m *Member) enter(ctx context.Context) error {
	for i := range m.config.WorkerTasks {
		slot, err := openSlot(ctx, m.store, slotAddress(m.config.Group, slotID{m.config.Name, i}))
		if err != nil {
			return err
		}
		m.slots = append(m.slots, slot)
	}
	return m.beat(ctx)
}

func (m *Member) keepBeating(life context.Context) {
	defer close(m.stopped)
	for backend.Pause(life, m.config.Heartbeat) == nil {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		if err := m.beat(ctx); err != nil {
			m.trouble.Store(new("send a heartbeat: " + err.Error()))
		}
		cancel()
	}
}

func (m *Member) beat(ctx context.Context) error {
	if err := m.roster.read(ctx); err != nil {
		return err
	}
	others := slices.DeleteFunc(m.roster.live(), func(p Profile) bool { return p.Name == m.config.Name })
	m.compareWith(others)
	if err := m.elect(ctx, others); err != nil && !errors.Is(err, store.ErrLedgerChanged) {
		return err
	}
	live := slices.Concat(others, []Profile{m.config.Profile})
	if s := m.scheduler.Load(); s != nil {
		s.setWorkers(live)
	}
	m.trouble.Store(lacking(live))
	return m.roster.ledger.Write(ctx, []store.LedgerRecord{
		record{Report: new(m.Report())}.stored(memberPrefix + m.config.Name),
	})
}

// lacking says why a group can do no work, if it cannot.
func lacking(live []Profile) *string {
	switch {
	case !slices.ContainsFunc(live, func(p Profile) bool { return p.SchedulerWeight > 0 }):
		return new("no running member can be the scheduler: all have scheduler_weight 0")
	case !slices.ContainsFunc(live, func(p Profile) bool { return p.WorkerTasks > 0 }):
		return new("no running member takes tasks: all have worker_tasks 0")
	}
	return nil
}

// elect takes, renews or gives up the lease. Among equals the holder stays, or else the first to write wins.
func (m *Member) elect(ctx context.Context, others []Profile) error {
	lease, me := m.roster.lease, m.config
	mine := lease.Holder == me.Name
	if !mine {
		m.resign("another member has taken over")
	}
	patience := me.Activation
	if holder, known := m.roster.members[lease.Holder]; known {
		patience = holder.Report.Activation
	}
	fit := me.SchedulerWeight > 0 &&
		!slices.ContainsFunc(others, func(p Profile) bool { return p.SchedulerWeight > me.SchedulerWeight })
	switch {
	case mine && !fit:
		m.resign("a member of greater weight has joined")
		return m.roster.setHolder(ctx, "")
	case !fit || !mine && lease.Holder != "" && time.Since(lease.seen) < patience:
		return nil
	}
	if err := m.roster.setHolder(ctx, me.Name); err != nil {
		return err
	}
	if m.scheduler.Load() == nil {
		m.scheduler.Store(startScheduler(m.store, me, &m.missed))
		me.raise(backend.ClassInfo, "SCHEDULER.ACTIVE", fmt.Sprintf("%s is the scheduler of %s", me.Name, me.Group))
	}
	return nil
}

func (m *Member) resign(reason string) {
	if s := m.scheduler.Swap(nil); s != nil {
		s.close()
		m.config.raise(backend.ClassInfo, "SCHEDULER.INACTIVE",
			fmt.Sprintf("%s is no longer the scheduler of %s: %s", m.config.Name, m.config.Group, reason))
	}
}

// compareWith warns once of each member that differs in what all should share.
func (m *Member) compareWith(others []Profile) {
	shared := func(p Profile) string {
		return fmt.Sprintf("%s has subject %s, heartbeat %s and activation %s", p.Name, p.Subject, p.Heartbeat, p.Activation)
	}
	me := m.config.Profile
	for _, p := range others {
		if (p.Subject != me.Subject || p.Heartbeat != me.Heartbeat || p.Activation != me.Activation) &&
			m.warned[p.Name] != p {
			m.warned[p.Name] = p
			m.config.raise(backend.ClassWarn, "MEMBER.MISMATCH", shared(p)+", but "+shared(me))
		}
	}
}

// Slots are where this member's tasks arrive, one for each of its worker tasks.
func (m *Member) Slots() []*Slot { return m.slots }

// Report describes the member now.
func (m *Member) Report() Report {
	host, _ := os.Hostname() // only shown
	report := Report{Profile: m.config.Profile, Host: host, PID: os.Getpid(), Role: Worker, Heard: time.Now().UTC()}
	if m.scheduler.Load() != nil {
		report.Role = Scheduler
	} else if len(m.slots) == 0 {
		report.Role = Standby
	}
	for _, slot := range m.slots {
		if slot.busy() {
			report.Held++
		}
		report.Done += slot.done.Load()
	}
	return report
}

// Trouble says what holds the group up, as far as this member knows, or "".
func (m *Member) Trouble() string {
	trouble := m.trouble.Load()
	if s := m.scheduler.Load(); s != nil {
		trouble = cmp.Or(trouble, s.listenTrouble.Load(), s.taskTrouble.Load())
	}
	return *cmp.Or(trouble, new(""))
}

// Dropped counts the uncertified messages that this member, as the scheduler, could neither hand
// out nor pass to Overflow.
func (m *Member) Dropped() int64 { return m.missed.dropped.Load() }

// Gaps counts the times that this member, as the scheduler, missed uncertified messages.
func (m *Member) Gaps() backend.Gaps { return m.missed.Gaps() }

// Close leaves the group, once nothing serves the slots any more. Unfinished tasks go to other members.
func (m *Member) Close() error {
	m.stop()
	<-m.stopped
	return m.leave()
}

func (m *Member) leave() error {
	for _, slot := range m.slots {
		slot.retire()
	}
	m.resign("it is stopping")
	for _, slot := range m.slots {
		slot.stopAnswering()
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	err := m.roster.ledger.Write(ctx, []store.LedgerRecord{{Key: memberPrefix + m.config.Name}})
	if err == nil && m.roster.lease.Holder == m.config.Name {
		err = m.roster.setHolder(ctx, "")
	}
	if errors.Is(err, store.ErrLedgerChanged) {
		return nil
	}
	return err
}
