package views

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/themes"
	"qdesk/ui"
)

func failed[S any](snapshot feed.Snapshot[S]) bool {
	return snapshot.Err != nil && backend.KindOf(snapshot.Err) != backend.Partial
}

// staleNote is the age of a context's rows if its last poll failed, and otherwise "".
func (w *liveTable[S, R]) staleNote(context string) string {
	if snapshot := snapshotOf(w.snapshots, context); failed(snapshot) {
		return "stale " + ui.Age(time.Since(snapshot.At))
	}
	return ""
}

func (w *liveTable[S, R]) troubles() []feed.Snapshot[S] {
	return slices.DeleteFunc(slices.Clone(w.snapshots), func(s feed.Snapshot[S]) bool { return s.Err == nil })
}

func (w *liveTable[S, R]) explainTroubles() {
	var text ui.Document
	for _, snapshot := range w.troubles() {
		text.Section(snapshot.Context)
		text = append(text, explain(snapshot.Err)...)
	}
	w.console.showPage("Errors", text)
}

// troubleLimit keeps many failing contexts from pushing the healthy ones off the screen.
const troubleLimit = 3

func (w *liveTable[S, R]) troubleLines(width int) []ui.Line {
	var lines []ui.Line
	if w.notice != nil && w.notice() != "" {
		lines = append(lines, ui.Line{ui.Text(themes.Warn, " ! "+w.notice())})
	}
	troubles := w.troubles()
	for i, snapshot := range troubles {
		if i == troubleLimit-1 && len(troubles) > troubleLimit {
			return append(lines, ui.Line{ui.Text(themes.Bad, fmt.Sprintf(" ! %d more contexts have errors", len(troubles)-i))})
		}
		state := "has no data"
		if !failed(snapshot) {
			state = "is partial"
		} else if !snapshot.At.IsZero() {
			state = "is " + w.staleNote(snapshot.Context)
		}
		label := ui.Line{ui.Text(themes.Bad, " ! "+snapshot.Context+" "+state+": ")}
		reason := ui.Line{ui.Plain(sentence(snapshot.Err))}
		if errors.Is(snapshot.Err, retry.ErrLoginRefused) {
			reason = ui.Line{ui.Plain(retry.ErrLoginRefused.Error() + ". ctrl+r tries once")}
		} else if room := width - label.Width() - 1; reason.Width() > room {
			reason = ui.Line{ui.Plain(snapshot.Err.Error())}.ClipMiddle(room)
		}
		lines = append(lines, append(label, reason...))
	}
	return lines
}

// freshness is the age of the oldest data that is not marked stale, and who has yet to answer.
func (w *liveTable[S, R]) freshness() (line ui.Line, loading bool) {
	var listings, rows findings.Coverage
	var waiting []string
	for _, snapshot := range w.snapshots {
		if snapshot.Loading() {
			waiting = append(waiting, snapshot.Context)
		} else if !failed(snapshot) {
			listings = listings.Plus(findings.Coverage{Oldest: snapshot.At})
			rows = rows.Plus(findings.Coverage{Oldest: snapshot.Oldest()})
		}
	}
	if len(waiting) == 1 {
		line = ui.Line{ui.Text(themes.Warn, " waiting for "+waiting[0]+" ")}
	} else if len(waiting) > 1 {
		line = ui.Line{ui.Text(themes.Warn, " waiting for "+admin.Plural(len(waiting), "context")+" ")}
	}
	if !listings.Oldest.IsZero() {
		age := ui.Age(time.Since(listings.Oldest))
		if oldest := ui.Age(time.Since(rows.Oldest)); rows.Oldest.Before(listings.Oldest) && oldest != age {
			age += " to " + oldest
		}
		line = append(line, ui.Muted(" "+age+" ago "))
	}
	return line, len(waiting) == len(w.snapshots)
}

func whyBinding(explain func()) ui.Binding {
	return ui.Binding{Keys: []string{"!"}, Hint: "why", Common: true, Help: "Read the errors in full", Do: explain}
}
