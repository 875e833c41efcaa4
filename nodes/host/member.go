package host

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/distributed"
	"qdesk/nodes/node"
)

// member is an input node in a distributed queue. It runs an input for each task that it may hold.
type member struct {
	*distributed.Member
	inputs []*input
	// own delivers the uncertified tasks that the member still has, as the scheduler, when it stops.
	own        *input
	unassigned []certified.Delivery
}

func startMember(ctx context.Context, n *Node) (worker, error) {
	store, err := node.LedgerStore(n.host.Engine)
	if err != nil {
		return nil, err
	}
	config := n.settings.MemberConfig()
	config.Name, config.Advise = n.name, n.advise
	m := &member{inputs: make([]*input, config.WorkerTasks)}
	wired, err := wiredInput(ctx, n)
	if err != nil {
		return nil, err
	}
	m.own, config.Overflow, config.Unassigned = wired, wired.overflow, m.takeUnassigned
	if m.Member, err = distributed.Join(ctx, store, config); err != nil {
		return nil, err
	}
	for i, slot := range m.Slots() {
		m.inputs[i] = &input{
			node: n, retrier: retrier{node: n, name: wired.retrier.name}, inlet: slotInlet{Slot: slot},
			inputCounts: wired.inputCounts, to: wired.to, failure: divertOnce(slot, wired.failure),
			catch: divertOnce(slot, wired.catch),
		}
	}
	return m, nil
}

// takeUnassigned leaves delivering until the member has left, so that the next scheduler need not wait.
func (m *member) takeUnassigned(tasks []certified.Delivery) {
	switch n := m.own.node; {
	case n.life.Err() == nil:
		m.own.giveUp(trashResigned, errUnassigned, tasks...)
	case len(m.inputs) == 0:
		m.own.giveUp(n.endingAction(), errUnassigned, tasks...)
	default:
		m.unassigned = append(m.unassigned, tasks...)
	}
}

var errUnassigned = errors.New("the scheduler ended before a worker was free")

// slotInlet leaves dropping and closing to the member.
type slotInlet struct {
	*distributed.Slot
	lossless
}

func (slotInlet) Close() error { return nil }

// onceTerminal keeps a task that goes from member to member from leaving a copy at each turn.
type onceTerminal struct {
	slot *distributed.Slot
	terminal
}

func divertOnce(slot *distributed.Slot, w *wire) *wire {
	if w == nil {
		return nil
	}
	once := *w
	once.terminal = onceTerminal{slot, w.terminal}
	return &once
}

func (o onceTerminal) store(ctx context.Context, message backend.Message) error {
	return o.slot.DivertOnce(func() error { return o.terminal.store(ctx, message) })
}

func (m *member) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, in := range m.inputs {
		group.Go(func() error { return in.run(ctx) })
	}
	<-ctx.Done()
	return group.Wait()
}

func (m *member) report(_ context.Context, status *node.Status) {
	m.own.reportCounts(status, m.Dropped())
	now := m.Report()
	status.Counters.Add(node.CounterHeld, backend.Int(now.Held))
	status.Details.Add("role", backend.Text(string(now.Role)))
	status.Details.Add("worker_weight", backend.Int(now.WorkerWeight))
	status.Details.Add("worker_tasks", backend.Int(now.WorkerTasks))
	status.Details.Add("scheduler_weight", backend.Int(now.SchedulerWeight))
	status.Error = cmp.Or(status.Error, backend.OptionalText(m.Trouble()))
}

func (m *member) close() error {
	err := m.Close()
	m.own.finish(m.own.node.life, m.unassigned)
	return err
}
