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
	// Trash has the trash checked although Contexts leave out the engine.
	Trash bool
	// NotKept, if set, is told why a context's reading could not be kept for the next check. Calls may overlap.
	NotKept func(context string, why error)
}

// Check returns the ranked findings of contexts that the caller may use, and what they rest on.
func (m Monitor) Check(
	ctx context.Context, caller admin.Caller, check Check,
) ([]findings.Finding, findings.Coverage, error) {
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
	if check.Trash {
		state := findings.State{Context: config.Local, Now: time.Now(), Trash: only(m.trashQuery().Once(ctx).Rows)}
		kept := findings.KeptIn(m.core.Settings().Paths.Readings(), "trash")
		tracker := kept.Tracker()
		found = append(found, tracker.Find(state, m.core.Settings().Findings, check.Mutes))
		_ = kept.Keep(tracker) // the contexts have told of a folder that cannot be written
	}
	for _, each := range covered {
		coverage = coverage.Plus(each)
	}
	return findings.Rank(slices.Concat(found...)), coverage, ctx.Err()
}

func (m Monitor) checkContext(
	ctx context.Context, caller admin.Caller, name string, check Check,
) ([]findings.Finding, findings.Coverage) {
	kept := m.keptReading(caller, name)
	tracker := kept.Tracker()
	look := func() ([]findings.Finding, findings.Coverage) {
		ctx, cancel := context.WithTimeout(ctx, check.Patience)
		defer cancel()
		state := m.stateOf(name, m.readOnce(ctx, caller, name))
		return tracker.Find(state, m.core.Settings().Findings, check.Mutes), state.Coverage()
	}
	found, coverage := look()
	if check.Sample > 0 && backend.Pause(ctx, check.Sample) == nil {
		found, coverage = look()
	}
	if err := kept.Keep(tracker); err != nil && check.NotKept != nil {
		check.NotKept(name, err)
	}
	return found, coverage
}

// readOnce asks a context for all that the rules need.
func (m Monitor) readOnce(ctx context.Context, caller admin.Caller, name string) readings {
	var r readings
	if name == config.Local {
		r.trash = m.trashQuery().Once(ctx)
	}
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
		conn, topics := m.core.CurrentConn(name), slices.Clone(r.topics.Rows)
		diagnosing.Go(func() {
			r.survey.Rows, r.survey.Err = new(survey).read(ctx, conn, r.queues.Rows, topics, feed.Poll{}, time.Now())
			r.survey.At = time.Now()
		})
		subscriberCounts{}.fill(ctx, conn, r.topics.Rows, feed.Poll{})
	}
	diagnosing.Wait()
	return r
}

func (m Monitor) readNodes(
	ctx context.Context, caller admin.Caller,
) (feed.Snapshot[node.Status], map[string]feed.Snapshot[LedgerItem]) {
	nodes, ledgers := m.nodeQuery(caller).Once(ctx), map[string]feed.Snapshot[LedgerItem]{}
	for _, status := range nodes.Rows {
		if status.HasLedger() {
			ledgers[status.Name] = m.ledgerQuery(caller, status.Name).Once(ctx)
		}
	}
	return nodes, ledgers
}
