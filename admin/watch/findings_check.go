package watch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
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
func (m Monitor) Check(ctx context.Context, caller admin.Caller, check Check) ([]findings.Finding, findings.Coverage, error) {
	var coverage findings.Coverage
	for _, name := range check.Contexts {
		if _, err := m.core.Context(caller, name); err != nil {
			return nil, coverage, err
		}
	}
	check.Patience = cmp.Or(check.Patience, feed.PollTimeout)
	found, covered := make([][]findings.Finding, len(check.Contexts)), make([]findings.Coverage, len(check.Contexts))
	var checking sync.WaitGroup
	for i, name := range check.Contexts {
		checking.Go(func() { found[i], covered[i] = m.checkContext(ctx, caller, name, check) })
	}
	checking.Wait()
	for _, each := range covered {
		coverage = coverage.Plus(each)
	}
	return findings.Rank(slices.Concat(found...)), coverage, ctx.Err()
}

func (m Monitor) checkContext(ctx context.Context, caller admin.Caller, name string, check Check) ([]findings.Finding, findings.Coverage) {
	var tracker findings.Tracker
	limits := m.core.Settings().Findings.WithDefaults()
	samples := map[string][]findings.Sample{}
	look := func() ([]findings.Finding, findings.Coverage) {
		ctx, cancel := context.WithTimeout(ctx, check.Patience)
		defer cancel()
		r := m.readOnce(ctx, caller, name)
		state := m.stateOf(name, r)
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
func (m Monitor) readOnce(ctx context.Context, caller admin.Caller, name string) readings {
	var r readings
	if _, err := m.core.Connect(ctx, name); err != nil {
		r.queues.Err = err
		return r
	}
	// A trouble may be why the listings hang, and asking for it may hang too.
	var diagnosing sync.WaitGroup
	diagnosing.Go(func() { r.troubles = m.troubleQuery(name).Once(ctx) })
	if r.queues = m.queueQuery(name).Once(ctx); feed.WholeFailure(r.queues.Err) == nil {
		r.channels = m.channelQuery(name).Once(ctx)
		if name == config.Local {
			r.nodes, r.ledgers = m.readNodes(ctx, caller)
		}
		r.topics = m.topicQuery(name).Once(ctx)
		subscriberCounts{}.fill(ctx, m.core.CurrentConn(name), r.topics.Rows, feed.Poll{})
	}
	diagnosing.Wait()
	return r
}

func (m Monitor) readNodes(ctx context.Context, caller admin.Caller) (feed.Snapshot[node.Status], map[string]feed.Snapshot[LedgerItem]) {
	nodes, ledgers := m.nodeQuery(caller).Once(ctx), map[string]feed.Snapshot[LedgerItem]{}
	for _, status := range nodes.Rows {
		if status.HasLedger() {
			ledgers[status.Name] = m.ledgerQuery(caller, status.Name).Once(ctx)
		}
	}
	return nodes, ledgers
}
