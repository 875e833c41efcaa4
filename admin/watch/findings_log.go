package watch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	findingStarted = "FINDING.START"
	findingEnded   = "FINDING.END"
	findingField   = "finding"
	// claimFindings is the pause between two tries for the lease.
	claimFindings = time.Second
	// findingsRecalled is how far back in the log a new holder of the lease looks for findings that have not ended.
	findingsRecalled = 20_000
)

// LogFindings writes the start and end of the findings of the caller's contexts into the
// activity log until ctx ends, whether anybody follows the log or not. It follows reloads.
func (m Monitor) LogFindings(ctx context.Context, caller admin.Caller) {
	m.inEveryContext(ctx, caller, m.logFindings)
}

// logFindings logs one context's findings whenever this process holds the lease to do so.
func (m Monitor) logFindings(ctx context.Context, settings config.Context) {
	for backend.Pause(ctx, claimFindings) == nil {
		// Another process holds the lease, or the engine is away: either way, try again.
		_ = m.underLease(ctx, "findings", settings, func(ctx context.Context, add func(backend.Entry)) error {
			return m.journalFindings(ctx, settings, add)
		})
	}
}

func (m Monitor) journalFindings(ctx context.Context, watched config.Context, add func(backend.Entry)) error {
	j := findingJournal{add: add, open: map[string]backend.Entry{}, goneAt: map[string]time.Time{}}
	if err := j.recall(ctx, m.core, watched.Name); err != nil {
		return err
	}
	defer m.recordWatching(ctx, watched.Name)()
	memory := newWatching(watched)
	m.followFindings(ctx, watched.Name, func(snapshot feed.Snapshot[findings.Finding]) {
		limits := m.core.Settings().Findings.WithDefaults()
		j.update(snapshot.Rows, memory.concealedIn(snapshot, limits, time.Now()), limits.LogAfter)
	})
	return nil
}

// findingJournal knows which findings the log shows as started and not ended.
type findingJournal struct {
	add    func(backend.Entry)
	open   map[string]backend.Entry
	goneAt map[string]time.Time
}

func (j findingJournal) recall(ctx context.Context, core *admin.Core, name string) error {
	logs, err := admin.EngineAs[store.LogStore](ctx, core)
	if err != nil {
		return err
	}
	for batch, err := range logs.ReadLog(ctx, store.LogQuery{Last: findingsRecalled}) {
		if err != nil {
			return err
		}
		for _, entry := range batch.Entries {
			switch id := entry.Fields.Get(findingField).String(); {
			case string(entry.Context) != name:
			case entry.Name == findingStarted:
				j.open[id] = entry
			case entry.Name == findingEnded:
				delete(j.open, id)
			}
		}
	}
	return nil
}

// update logs what has been so for the settling time, which keeps a flicker out of the log.
func (j findingJournal) update(found []findings.Finding, conceals func(id string) bool, settling time.Duration) {
	present := map[string]bool{}
	for _, f := range found {
		present[f.ID] = true
		if _, logged := j.open[f.ID]; !logged && time.Since(f.Since) >= settling {
			j.open[f.ID] = startEntry(f)
			j.add(j.open[f.ID])
		}
	}
	for id, start := range j.open {
		switch goneAt, wasGone := j.goneAt[id]; {
		case present[id] || conceals(id): // what cannot be seen has not ended
			delete(j.goneAt, id)
		case !wasGone:
			j.goneAt[id] = time.Now()
		case time.Since(goneAt) >= settling:
			j.add(endEntry(start))
			delete(j.open, id)
			delete(j.goneAt, id)
		}
	}
}

func startEntry(f findings.Finding) backend.Entry {
	entry := backend.Entry{
		Class:  [...]backend.Class{backend.ClassInfo, backend.ClassWarn, backend.ClassError}[f.Severity],
		Source: backend.SourceSystem, Name: findingStarted, Context: backend.OptionalText(f.Context),
		Summary: fmt.Sprintf("%s: %s (%s)", f.Object, f.Summary, f.Evidence),
	}
	if f.Kind == findings.OnNode {
		entry.Node = backend.OptionalText(f.Object)
	}
	entry.Fields.Add(findingField, backend.Text(f.ID))
	return entry
}

func endEntry(start backend.Entry) backend.Entry {
	what, _, _ := strings.Cut(start.Summary, " (")
	start.Time, start.Class, start.Name, start.Summary = time.Time{}, backend.ClassInfo, findingEnded, "ended: "+what
	return start
}
