package admin

import (
	"context"
	"slices"
	"sync"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/node"
)

// Check is one look at some contexts, without the pollers.
type Check struct {
	Contexts []string
	// Sample, if set, is the time between two readings, which the rules about change need.
	Sample time.Duration
	// Patience bounds each reading; 0 is that of a poll.
	Patience time.Duration
	Mutes    findings.Mutes
}

// Check returns the ranked findings of contexts that the caller may use, and what they rest on.
func (c *Core) Check(ctx context.Context, caller Caller, check Check) ([]findings.Finding, findings.Coverage, error) {
	var coverage findings.Coverage
	for _, name := range check.Contexts {
		if _, err := c.Context(caller, name); err != nil {
			return nil, coverage, err
		}
	}
	if check.Patience == 0 {
		check.Patience = pollTimeout
	}
	found, covered := make([][]findings.Finding, len(check.Contexts)), make([]findings.Coverage, len(check.Contexts))
	var checking sync.WaitGroup
	for i, name := range check.Contexts {
		checking.Go(func() { found[i], covered[i] = c.checkContext(ctx, caller, name, check) })
	}
	checking.Wait()
	for _, each := range covered {
		coverage = coverage.Plus(each)
	}
	return findings.Rank(slices.Concat(found...)), coverage, ctx.Err()
}

func (c *Core) checkContext(ctx context.Context, caller Caller, name string, check Check) ([]findings.Finding, findings.Coverage) {
	var tracker findings.Tracker
	limits := c.Settings().Findings.WithDefaults()
	samples := map[string][]findings.Sample{}
	look := func() ([]findings.Finding, findings.Coverage) {
		ctx, cancel := context.WithTimeout(ctx, check.Patience)
		defer cancel()
		r := c.readOnce(ctx, caller, name)
		state := c.stateOf(name, r)
		for _, queue := range state.Queues {
			if queue.Depth.Known {
				samples[queue.Name] = append(samples[queue.Name], findings.Sample{At: r.queues.At, Depth: queue.Depth.N})
			}
		}
		state.History = func(queue string) []findings.Sample { return samples[queue] }
		return tracker.Find(state, limits, check.Mutes), state.Coverage()
	}
	found, coverage := look()
	if check.Sample == 0 || backend.Pause(ctx, check.Sample) != nil {
		return found, coverage
	}
	return look()
}

// readOnce asks a context for all that the rules need.
func (c *Core) readOnce(ctx context.Context, caller Caller, name string) readings {
	var r readings
	if _, err := c.link(name).open(ctx); err != nil {
		r.queues.Err = err
		return r
	}
	// A trouble may be why the listings hang, and asking for it may hang too.
	var diagnosing sync.WaitGroup
	diagnosing.Go(func() { r.troubles = snapshotOf(ctx, c.troubleSource(name)) })
	if r.queues = snapshotOf(ctx, c.queueSource(name)); wholeFailure(r.queues.Err) == nil {
		r.channels = snapshotOf(ctx, c.channelSource(name))
		if name == config.Local {
			r.nodes, r.ledgers = c.readNodes(ctx, caller)
		}
		r.topics = snapshotOf(ctx, c.topicSource(name))
		subscriberCounts{}.fill(ctx, c.openConn(name), r.topics.Rows, Poll{})
	}
	diagnosing.Wait()
	return r
}

func snapshotOf[T any](ctx context.Context, source Source[T]) Snapshot[T] {
	return source.read(ctx, Poll{}, Snapshot[T]{Context: source.Context})
}

func (c *Core) readNodes(ctx context.Context, caller Caller) (Snapshot[node.Status], map[string]Snapshot[LedgerItem]) {
	client, err := c.Nodes(ctx, caller)
	if err != nil {
		return Snapshot[node.Status]{Err: err}, nil
	}
	nodes, ledgers := Snapshot[node.Status]{At: time.Now()}, map[string]Snapshot[LedgerItem]{}
	nodes.Rows, nodes.Err = client.List(ctx)
	for _, status := range nodes.Rows {
		if !status.HasLedger() {
			continue
		}
		ledger, err := client.Review(ctx, status.Name, "")
		read := Snapshot[LedgerItem]{At: time.Now(), Err: err}
		for _, row := range ledger.Rows {
			read.Rows = append(read.Rows, LedgerItem{LedgerRow: row})
		}
		ledgers[status.Name] = read
	}
	return nodes, ledgers
}

// PermitMute returns the context of a finding that the caller may mute. A mute changes
// no system, so a read-only context allows it.
func (c *Core) PermitMute(caller Caller, id string) (string, error) {
	name, nodeName, err := findings.ParseID(id)
	if err != nil {
		return "", err
	}
	switch _, err := c.Context(caller, name); {
	case err != nil:
		return "", err
	case !caller.Role.Allows(backend.Write):
		return "", backend.Errorf(backend.Denied, "the role %s may not %s", caller.Role, backend.Write)
	case caller.ReadOnly:
		return "", backend.Errorf(backend.Denied, "qdesk was started with --read-only")
	case !c.maySeeNode(caller, nodeName):
		return "", backend.Errorf(backend.NotFound, "there is no node %q", nodeName)
	}
	return name, nil
}
