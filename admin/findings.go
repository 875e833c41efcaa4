package admin

import (
	"context"
	"time"

	"qdesk/admin/certified"
	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/admin/node"
	"qdesk/backend"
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
		AsOf: func() time.Time { return o.queues.Snapshots()[0].At },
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

	queues   *Watch[backend.Queue]
	topics   *Watch[backend.Topic]
	channels *Watch[backend.Channel]
	// nodes is nil except on the engine. ledger starts a sender's watch on first use.
	nodes  *Watch[node.Status]
	ledger func(sender string) *Watch[LedgerItem]
}

func (o *observer) start(ctx context.Context) {
	o.queues = WatchSources(ctx, o.core, o.core.queueSource(o.context))
	o.topics = WatchSources(ctx, o.core, o.core.countedTopicSource(o.context))
	o.channels = WatchSources(ctx, o.core, o.core.channelSource(o.context))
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

func (o *observer) fetch(ctx context.Context, poll Poll) ([]findings.Finding, error) {
	if poll.Forced {
		o.queues.Refresh()
	}
	queues := loaded(ctx, o.queues)
	state := o.core.newState(o.context)
	if state.Queues, state.Err = queues.Rows, wholeFailure(queues.Err); queues.Loading() {
		state.Err = backend.Errorf(backend.Unreachable, "%s does not answer", o.context)
	}
	ctx, cancel := context.WithTimeout(ctx, firstPollPatience)
	defer cancel()
	topics := loaded(ctx, o.topics)
	state.Topics, state.Channels = topics.Rows, loaded(ctx, o.channels).Rows
	if state.Err == nil {
		state.Err = outageOf(state, topics.Err)
	}
	if o.nodes != nil {
		state.Nodes = loaded(ctx, o.nodes).Rows
	}
	for _, status := range state.Nodes {
		if status.HasLedger() {
			for _, item := range loaded(ctx, o.ledger(status.Name)).Rows {
				state.Ledgers[status.Name] = append(state.Ledgers[status.Name], item.LedgerRow)
			}
		}
	}
	settings := o.core.Settings()
	mutes, _ := findings.ReadMutes(settings.Paths.Mutes()) // a damaged file hides nothing; check and mute say what is wrong with it
	return o.tracker.Find(state, settings.Findings, mutes), state.Err
}

func (c *Core) newState(name string) findings.State {
	return findings.State{
		Context: name, Now: time.Now(), IsEngine: c.Settings().Canonical(name) == config.Local,
		History: func(queue string) []findings.Sample { return c.QueueHistory(name, queue) },
		Ledgers: map[string][]certified.LedgerRow{},
	}
}

// outageOf is the error of the topic listing, where that alone can show a system without queues to be away.
func outageOf(state findings.State, topicsErr error) error {
	if len(state.Queues) == 0 && backend.KindOf(topicsErr) == backend.Unreachable {
		return topicsErr
	}
	return nil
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

// wholeFailure is nil for an error that came with rows.
func wholeFailure(err error) error {
	if backend.KindOf(err) == backend.Partial {
		return nil
	}
	return err
}
