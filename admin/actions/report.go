package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/audit"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/backend"
)

var reportShow = &admin.Action{
	Command: "report", Group: admin.HandOver,
	Global: true, Screen: "report", ScreenHelp: "Show the hand-over for the next shift",
	Summary:  "Write the hand-over for the next shift, in Markdown",
	Help:     "It has open and ended findings, who did what, mutes, and what can still be undone. -o json gives the same.",
	Examples: []string{"report", "report --since 3d -c prod", "report -o json"},
	Params: []admin.Param{
		{Name: "since", Type: admin.Duration, Default: "12h", Advanced: true, Help: "how far back it goes"},
	},
	Plan: planReport,
}

// mostAuditRecords bounds a report. An action has two.
const mostAuditRecords = 100_000

// reportPart names a part of a report, as its JSON key does.
type reportPart string

const (
	openPart    reportPart = "open"
	endedPart   reportPart = "ended"
	actionsPart reportPart = "actions"
	mutesPart   reportPart = "mutes"
	undoPart    reportPart = "undo"
)

// Report is the hand-over. Its texts hold outside text, and no bodies, filters or secrets.
type Report struct {
	From     time.Time          `json:"from"`
	To       time.Time          `json:"to"`
	Contexts []string           `json:"contexts"`
	Open     []findings.Finding `json:"open"`
	// Unconfirmed findings have a start in the log and no end, and the fresh check does not see them.
	Unconfirmed []watch.Episode `json:"unconfirmed"`
	Ended       []watch.Episode `json:"ended"`
	// Unwatched is when no start or end of a finding could be logged.
	Unwatched []unwatched     `json:"unwatched"`
	Actions   []pastAction    `json:"actions"`
	Mutes     []findings.Mute `json:"mutes"`
	Undo      []undoable      `json:"undo"`
	// Notes say what a part cannot know, and Unread why it could not be read.
	Notes  []remark `json:"notes"`
	Unread []remark `json:"unread"`
}

type remark struct {
	Part reportPart `json:"part"`
	Text string     `json:"text"`
}

type unwatched struct {
	Context string `json:"context"`
	watch.Span
}

// The outcomes of an action, beside those of the audit.
const (
	refusedOutcome    = "refused"
	unfinishedOutcome = "unfinished"
)

type pastAction struct {
	Time    time.Time            `json:"time"`
	User    string               `json:"user"`
	Origin  string               `json:"origin"`
	Command string               `json:"command"`
	Outcome string               `json:"outcome"`
	Detail  backend.OptionalText `json:"detail"`
}

type undoable struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	User     string    `json:"user"`
	Action   string    `json:"action"`
	Context  string    `json:"context"`
	Place    string    `json:"place"`
	Messages int64     `json:"messages"`
	Command  string    `json:"command"`
	Lapses   time.Time `json:"lapses_at"`
	// GivesWay marks an entry that goes sooner if the trash is full.
	GivesWay       bool `json:"gives_way"`
	PartlyRestored bool `json:"partly_restored"`
}

func planReport(_ context.Context, call *admin.Call) (admin.Plan, error) {
	period := call.Args.Duration("since")
	if period <= 0 {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "--since must be more than 0")
	}
	if call.Stdout != nil && !call.Tabular && !call.JSON {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "a report is Markdown, or JSON with -o json")
	}
	return admin.Plan{Effect: "write the hand-over", Run: func(ctx context.Context) error {
		report := gatherReport(ctx, call, period)
		result := admin.Object(report)
		if !call.JSON {
			result = admin.Object(admin.Page{Format: admin.Markdown, Text: report.markdown()})
		}
		if err := call.Show(result); err != nil || len(report.Unread) == 0 {
			return err
		}
		var parts []string
		for _, unread := range report.Unread {
			parts = append(parts, strings.ToLower(partTitles[unread.Part]))
		}
		return backend.Errorf(backend.Partial, "the report is not complete: see %s",
			strings.Join(slices.Compact(parts), "; "))
	}}, nil
}

func gatherReport(ctx context.Context, call *admin.Call, period time.Duration) Report {
	now := time.Now()
	r := Report{
		From: now.Add(-period), To: now, Contexts: contextsToCheck(call),
		Open: []findings.Finding{}, Unconfirmed: []watch.Episode{}, Ended: []watch.Episode{},
		Unwatched: []unwatched{}, Actions: []pastAction{},
		Mutes: []findings.Mute{}, Undo: []undoable{}, Notes: []remark{}, Unread: []remark{},
	}
	r.failed(openPart, r.addOpen(ctx, call))
	r.failed(endedPart, r.addUnwatched(call))
	r.failed(endedPart, r.addEnded(ctx, call))
	r.failed(actionsPart, r.addActions(call))
	mutes, err := mutesInScope(call)
	r.Mutes = append(r.Mutes, mutes...)
	r.failed(mutesPart, err)
	r.failed(undoPart, r.addUndo(call))
	return r
}

func (r *Report) failed(part reportPart, err error) {
	if err != nil {
		r.Unread = append(r.Unread, remark{part, err.Error()})
	}
}

func (r *Report) addOpen(ctx context.Context, call *admin.Call) error {
	found, err := checkOnce(ctx, call, r.Contexts)
	r.Open = append(r.Open, found...)
	for _, f := range found {
		if (f.IsUnreachable() || f.IsUnread()) && !f.Muted() {
			r.Unread = append(r.Unread, remark{openPart, f.ID + ": " + f.Evidence})
		}
	}
	return err
}

func (r *Report) addUnwatched(call *admin.Call) error {
	for _, name := range r.Contexts {
		gaps, err := watch.On(call.Core).Unwatched(name, r.From, r.To)
		if err != nil {
			return err
		}
		for _, gap := range gaps {
			r.Unwatched = append(r.Unwatched, unwatched{name, gap})
		}
	}
	return nil
}

func (r *Report) neverWatched(name string) bool {
	return slices.Contains(r.Unwatched, unwatched{name, watch.Span{From: r.From, To: r.To}})
}

func (r *Report) addEnded(ctx context.Context, call *admin.Call) (err error) {
	var past watch.Past
	if call.Core.Settings().EngineIsInUse() { // otherwise there is no log, and asking would make one
		ctx, cancel := context.WithTimeout(ctx, readingPatience(call))
		defer cancel()
		if past, err = watch.On(call.Core).PastFindings(ctx, call.Caller); err != nil {
			return err
		}
	}
	if past.From.IsZero() {
		r.Notes = append(r.Notes, remark{endedPart, "The activity log is empty."})
	} else if past.From.After(r.From) {
		r.Notes = append(r.Notes, remark{endedPart, "The activity log reaches back only to " + kit.TimeCell(past.From) + "."})
	}
	for _, episode := range past.Episodes {
		isOpen := slices.ContainsFunc(r.Open, func(f findings.Finding) bool { return f.ID == episode.ID })
		isRecent := episode.Started.After(r.From) ||
			slices.Contains(r.Contexts, episode.Context) && !r.neverWatched(episode.Context)
		switch {
		case !call.Covers(episode.Context):
		case episode.Ended.After(r.From):
			r.Ended = append(r.Ended, episode)
		case episode.Ended.IsZero() && !isOpen && isRecent:
			r.Unconfirmed = append(r.Unconfirmed, episode)
		}
	}
	return nil
}

func (r *Report) addActions(call *admin.Call) error {
	query := audit.Query{Since: r.From, Last: mostAuditRecords, Match: func(record audit.Record) bool {
		if len(record.Targets) == 0 { // a login, which is news only when it is refused
			return call.AllContexts && record.Phase == audit.Refused
		}
		return slices.ContainsFunc(record.Targets, func(t audit.Target) bool { return call.Covers(t.Context) })
	}}
	records, err := call.Core.ReadAudit(call.Caller, query)
	if backend.KindOf(err) == backend.Partial {
		// Nothing can mend such a line, so it must not fail every later report.
		r.Notes, err = append(r.Notes, remark{actionsPart, "There are " + err.Error() + "."}), nil
	}
	lineOf := map[string]int{}
	for _, record := range records {
		action := pastAction{
			Time: record.Time, User: record.User, Origin: record.Origin, Command: record.Command,
			Outcome: record.Outcome, Detail: backend.OptionalText(cmp.Or(record.Detail, record.Effect)),
		}
		switch record.Phase {
		case audit.Intent:
			action.Outcome, lineOf[record.ID] = unfinishedOutcome, len(r.Actions)
		case audit.Refused:
			action.Outcome = refusedOutcome
		case audit.Result:
			if i, began := lineOf[record.ID]; began {
				r.Actions[i].Outcome, r.Actions[i].Detail = action.Outcome, action.Detail
				continue
			}
		}
		r.Actions = append(r.Actions, action)
	}
	if len(records) == query.Last {
		return fmt.Errorf("a report holds the newest %d records of the audit; give a shorter --since", query.Last)
	}
	return err
}

func (r *Report) addUndo(call *admin.Call) error {
	entries, err := call.Core.TrashEntries(call.Caller)
	for _, entry := range entries {
		if !call.Covers(entry.Context) || entry.Restored != nil && entry.Restored.Complete {
			continue
		}
		lapses, givesWay, err := call.Core.Trash().Lapses(entry)
		if err != nil {
			r.failed(undoPart, err)
			continue
		}
		words := []string{"qdesk", "trash", "restore", entry.ID}
		if entry.Queue == "" { // nothing goes back into a node or its ledger
			words = append(words, "--file", entry.ID+".jsonl")
		}
		r.Undo = append(r.Undo, undoable{
			ID: entry.ID, Time: entry.Time, User: entry.User, Action: entry.Action, Context: entry.Context,
			Place: entry.Place(), Messages: entry.Messages, Command: admin.JoinWords(words),
			Lapses: lapses, GivesWay: givesWay, PartlyRestored: entry.Restored != nil,
		})
	}
	return err
}
