package admin

import (
	"context"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/node"
)

const (
	// findingsInterval is how often the rules are applied, which asks nobody anything.
	findingsInterval = 500 * time.Millisecond
	// firstPollPatience is how long the first findings wait for the lesser listings.
	firstPollPatience = 2 * time.Second
)

// WatchFindings follows what is wrong in every context that the caller may use, from the
// pollers that the lists share. Each snapshot's At and Err are its context's health; its
// rows are ranked, and current even when Err is set.
func (c *Core) WatchFindings(ctx context.Context, caller Caller) *Watch[findings.Finding] {
	return watchContexts(ctx, c, caller, func(name string) Source[findings.Finding] { return c.findingSource(caller, name) })
}

func (c *Core) findingSource(caller Caller, name string) Source[findings.Finding] {
	o := &observer{core: c, caller: caller, context: name}
	source := Source[findings.Finding]{
		Key: "findings/" + name, Context: name, Interval: findingsInterval, Start: o.start, Fetch: o.fetch, RowsWithError: true,
		Date: func(snapshot *Snapshot[findings.Finding]) { snapshot.At, snapshot.Coverage = o.answeredAt, o.coverage },
	}
	if name == config.Local && caller.Contexts != nil { // callers see different nodes
		source.Key += " for " + nodeListing(caller)
	}
	return source
}

// observer applies the rules to what the pollers know of one context.
type observer struct {
	core    *Core
	caller  Caller
	context string
	tracker findings.Tracker
	// These are of the last fetch.
	answeredAt time.Time
	coverage   findings.Coverage
	away       bool

	queues   *Watch[backend.Queue]
	topics   *Watch[backend.Topic]
	channels *Watch[backend.Channel]
	troubles *Watch[backend.Trouble]
	// nodes is nil except on the engine. ledger starts a sender's watch on first use.
	nodes  *Watch[node.Status]
	ledger func(sender string) *Watch[LedgerItem]
}

func (o *observer) start(ctx context.Context) {
	o.queues = WatchSources(ctx, o.core, o.core.queueSource(o.context))
	o.topics = WatchSources(ctx, o.core, o.core.countedTopicSource(o.context))
	o.channels = WatchSources(ctx, o.core, o.core.channelSource(o.context))
	o.troubles = WatchSources(ctx, o.core, o.core.troubleSource(o.context))
	if o.context != config.Local {
		return
	}
	o.nodes = o.core.WatchNodes(ctx, o.caller)
	ledgers := map[string]*Watch[LedgerItem]{}
	o.ledger = func(sender string) *Watch[LedgerItem] {
		if ledgers[sender] == nil {
			ledgers[sender] = o.core.WatchLedger(ctx, o.caller, sender)
		}
		return ledgers[sender]
	}
}

func (o *observer) fetch(ctx context.Context, _ Poll) ([]findings.Finding, error) {
	r := o.read(ctx)
	state := o.core.stateOf(o.context, r)
	if o.away && state.Err == nil {
		o.core.feeds.ask(demand{}, o.context) // the slower listings need not wait for their turn
	}
	o.answeredAt, o.coverage, o.away = r.queues.At, state.Coverage(), state.Err != nil
	if len(r.queues.Rows) == 0 && wholeFailure(r.queues.Err) == nil && state.Err != nil {
		o.answeredAt = r.topics.At
	}
	settings := o.core.Settings()
	mutes, _ := findings.ReadMutes(settings.Paths.Mutes()) // a damaged file hides nothing; check and mute say what is wrong with it
	return o.tracker.Find(state, settings.Findings, mutes), state.Err
}

func (o *observer) read(ctx context.Context) readings {
	r := readings{queues: loaded(ctx, o.queues), ledgers: map[string]Snapshot[LedgerItem]{}}
	ctx, cancel := context.WithTimeout(ctx, firstPollPatience)
	defer cancel()
	r.topics, r.channels, r.troubles = loaded(ctx, o.topics), loaded(ctx, o.channels), loaded(ctx, o.troubles)
	if o.nodes != nil {
		r.nodes = loaded(ctx, o.nodes)
	}
	for _, status := range r.nodes.Rows {
		if status.HasLedger() {
			r.ledgers[status.Name] = loaded(ctx, o.ledger(status.Name))
		}
	}
	return r
}

// loaded returns the snapshot of a watch's one source, once it has been polled or ctx has ended.
func loaded[T any](ctx context.Context, watch *Watch[T]) Snapshot[T] {
	for watch.Snapshots()[0].Loading() && ctx.Err() == nil {
		select {
		case <-watch.Changed():
		case <-ctx.Done():
		}
	}
	return watch.Snapshots()[0]
}
