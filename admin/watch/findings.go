package watch

import (
	"context"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/node"
)

const (
	// findingsInterval is how often the rules are applied, which asks nobody anything.
	findingsInterval = 500 * time.Millisecond
	// keepInterval is how often a watch stores its reading, so that a restart forgets little.
	keepInterval = time.Minute
	// firstPollPatience is how long the first findings wait for the lesser listings.
	firstPollPatience = 2 * time.Second
)

// WatchFindings follows what is wrong in every context that the caller may use, from the
// pollers that the lists share. Each snapshot's At and Err are its context's health; its
// rows are ranked, and current even when Err is set.
func (m Monitor) WatchFindings(ctx context.Context, caller admin.Caller) *feed.Watch[findings.Finding] {
	return watchContexts(ctx, m, caller, func(name string) feed.Query[findings.Finding] {
		return m.findingQuery(caller, name)
	})
}

func (m Monitor) findingQuery(caller admin.Caller, name string) feed.Query[findings.Finding] {
	f := &findingsReader{monitor: m, caller: caller, context: name}
	return feed.Query[findings.Finding]{
		Key: findingsKey(caller, name), Context: name, Interval: findingsInterval, Start: f.start,
		Fetch: f.fetch, RowsWithError: true,
		Date: func(snapshot *feed.Snapshot[findings.Finding]) {
			snapshot.At, snapshot.Coverage = f.answeredAt, f.coverage
		},
	}
}

func findingsKey(caller admin.Caller, name string) string {
	if name == config.Local && caller.Contexts != nil { // callers see different nodes
		return "findings/" + name + " for " + nodeListing(caller)
	}
	return "findings/" + name
}

// findingsReader applies the rules to what the pollers know of one context.
type findingsReader struct {
	monitor Monitor
	caller  admin.Caller
	context string
	tracker findings.Tracker
	keptAt  time.Time
	// These are of the last fetch.
	answeredAt time.Time
	coverage   findings.Coverage
	away       bool

	queues   *feed.Watch[backend.Queue]
	topics   *feed.Watch[backend.Topic]
	channels *feed.Watch[backend.Channel]
	troubles *feed.Watch[backend.Trouble]
	survey   *feed.Watch[findings.Survey]
	// trash and nodes are nil except on the engine. ledger starts a sender's watch on first use.
	trash  *feed.Watch[findings.Use]
	nodes  *feed.Watch[node.Status]
	ledger func(sender string) *feed.Watch[LedgerItem]
}

func (f *findingsReader) start(ctx context.Context) {
	pool := f.monitor.core.Feeds()
	f.queues = feed.Follow(ctx, pool, f.monitor.queueQuery(f.context))
	f.topics = feed.Follow(ctx, pool, f.monitor.countedTopicQuery(f.context))
	f.channels = feed.Follow(ctx, pool, f.monitor.channelQuery(f.context))
	f.troubles = feed.Follow(ctx, pool, f.monitor.troubleQuery(f.context))
	f.survey = feed.Follow(ctx, pool, f.monitor.surveyQuery(f.context))
	f.tracker, f.keptAt = f.monitor.keptReading(f.caller, f.context).Tracker(), time.Now()
	if f.context != config.Local {
		return
	}
	f.trash = feed.Follow(ctx, pool, f.monitor.trashQuery())
	f.nodes = f.monitor.WatchNodes(ctx, f.caller)
	ledgers := map[string]*feed.Watch[LedgerItem]{}
	f.ledger = func(sender string) *feed.Watch[LedgerItem] {
		if ledgers[sender] == nil {
			ledgers[sender] = f.monitor.WatchLedger(ctx, f.caller, sender)
		}
		return ledgers[sender]
	}
}

func (f *findingsReader) fetch(ctx context.Context, _ feed.Poll) ([]findings.Finding, error) {
	r := f.read(ctx)
	state := f.monitor.stateOf(f.context, r)
	state.History = func(queue string) []findings.Sample { return f.monitor.QueueHistory(f.context, queue) }
	if time.Since(f.keptAt) >= keepInterval {
		f.keptAt = time.Now()
		_ = f.monitor.keptReading(f.caller, f.context).Keep(f.tracker) // without it, only a restart starts afresh
	}
	if f.away && state.Err == nil {
		f.monitor.core.Feeds().PollNow(f.context) // the slower listings need not wait for their turn
	}
	f.answeredAt, f.coverage, f.away = r.queues.At, state.Coverage(), state.Err != nil
	if len(r.queues.Rows) == 0 && feed.WholeFailure(r.queues.Err) == nil && state.Err != nil {
		f.answeredAt = r.topics.At
	}
	settings := f.monitor.core.Settings()
	mutes, _ := findings.ReadMutes(settings.Paths.Mutes()) // a damaged file hides nothing; check and mute say what is wrong with it
	return f.tracker.Find(state, settings.Findings, mutes), state.Err
}

func (f *findingsReader) read(ctx context.Context) readings {
	r := readings{queues: loaded(ctx, f.queues), ledgers: map[string]feed.Snapshot[LedgerItem]{}}
	ctx, cancel := context.WithTimeout(ctx, firstPollPatience)
	defer cancel()
	r.topics, r.channels, r.troubles = loaded(ctx, f.topics), loaded(ctx, f.channels), loaded(ctx, f.troubles)
	r.survey = loaded(ctx, f.survey)
	if f.nodes != nil {
		r.nodes, r.trash = loaded(ctx, f.nodes), loaded(ctx, f.trash)
	}
	for _, status := range r.nodes.Rows {
		if status.HasLedger() {
			r.ledgers[status.Name] = loaded(ctx, f.ledger(status.Name))
		}
	}
	return r
}

// loaded returns the snapshot of a watch's one query, once it has been polled or ctx has ended.
func loaded[T any](ctx context.Context, watch *feed.Watch[T]) feed.Snapshot[T] {
	for watch.Snapshots()[0].Loading() && ctx.Err() == nil {
		select {
		case <-watch.Changed():
		case <-ctx.Done():
		}
	}
	return watch.Snapshots()[0]
}
