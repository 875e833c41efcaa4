package watch

import (
	"context"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend/store"
)

// IsShown reports whether this process's watch of a context has a finding. It asks nobody anything.
func (m Monitor) IsShown(caller admin.Caller, name, id string) bool {
	shown := feed.Latest[findings.Finding](m.core.Feeds(), findingsKey(caller, name))
	return slices.ContainsFunc(shown, func(f findings.Finding) bool { return f.ID == id })
}

// Episode is one occurrence of a finding, as the activity log has it. A time that it lacks is zero.
type Episode struct {
	ID      string    `json:"id"`
	Context string    `json:"context"`
	Summary string    `json:"summary"`
	Started time.Time `json:"started_at,omitzero"`
	Ended   time.Time `json:"ended_at,omitzero"`
}

// Past is what the activity log tells of findings.
type Past struct {
	Episodes []Episode
	// From is how far back the log is whole. It is zero for an empty one.
	From time.Time
}

// PastFindings reads all of the log that the caller may see.
func (m Monitor) PastFindings(ctx context.Context, caller admin.Caller) (past Past, _ error) {
	open := map[string]int{}
	for batch, err := range m.core.ReadLog(ctx, caller, store.LogQuery{}) {
		if err != nil {
			return Past{}, err
		}
		if batch.TrimmedTo.After(past.From) {
			past.From = batch.TrimmedTo
		}
		for _, entry := range batch.Entries {
			if past.From.IsZero() {
				past.From = entry.Time
			}
			if entry.Name != findingStarted && entry.Name != findingEnded {
				continue
			}
			id := entry.Fields.Get(findingField).String()
			i, isOpen := open[id]
			if !isOpen {
				i, open[id] = len(past.Episodes), len(past.Episodes)
				past.Episodes = append(past.Episodes, Episode{
					ID: id, Context: admin.EntryContext(entry), Summary: strings.TrimPrefix(entry.Summary, "ended: "),
				})
			}
			if entry.Name == findingEnded {
				past.Episodes[i].Ended = entry.Time
				delete(open, id)
			} else if !isOpen {
				past.Episodes[i].Started = entry.Time
			}
		}
	}
	return past, nil
}
