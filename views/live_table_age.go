package views

import (
	"slices"
	"time"

	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/themes"
	"qdesk/ui"
)

// pendingRead is work that needs every row as it is now.
type pendingRead struct {
	asked time.Time
	then  func()
}

// snapshotOf is a context's among several, or an empty one.
func snapshotOf[S any](snapshots []feed.Snapshot[S], context string) feed.Snapshot[S] {
	if i := slices.IndexFunc(snapshots, func(s feed.Snapshot[S]) bool { return s.Context == context }); i >= 0 {
		return snapshots[i]
	}
	return feed.Snapshot[S]{}
}

// rowAge is the age of a row that is read less often than its listing, once that is worth saying.
func rowAge[S any](snapshot feed.Snapshot[S], name string) string {
	if at, own := snapshot.Times[name]; own && time.Since(at) >= findings.OldFigure {
		return ui.Age(time.Since(at)) + " old"
	}
	return ""
}

// whenCurrent runs then once the rows that are read rarely have all been read again, unless the screen is left first.
func (w *liveTable[S, R]) whenCurrent(then func()) {
	if !slices.ContainsFunc(w.snapshots, hasRareRows) {
		then()
		return
	}
	w.pendingRead = &pendingRead{w.feed.ReadAll(), then}
	w.console.shell.Say(themes.Accent, "Reading every row first…")
}

// rankingAge is how old a figure may be when a list that is sorted by it opens. It keeps an operator who
// goes to and fro from paying for every row each time.
const rankingAge = time.Minute

func isTooOldToRank[S any](snapshot feed.Snapshot[S]) bool {
	return hasRareRows(snapshot) && time.Since(snapshot.Oldest()) > rankingAge
}

func hasRareRows[S any](snapshot feed.Snapshot[S]) bool { return len(snapshot.Times) > 0 }

func (w *liveTable[S, R]) finishPendingRead() {
	waiting := w.pendingRead
	behind := func(s feed.Snapshot[S]) bool { return hasRareRows(s) && !s.Answers(waiting.asked) }
	if waiting == nil || slices.ContainsFunc(w.snapshots, behind) {
		return
	}
	w.pendingRead = nil
	w.console.shell.Say(themes.Plain, "")
	waiting.then()
}
