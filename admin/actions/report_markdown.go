package actions

import (
	"fmt"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/activity"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/codec/safetext"
)

var partTitles = map[reportPart]string{
	openPart: "Open findings", endedPart: "Ended findings", actionsPart: "Who did what",
	mutesPart: "Mutes", undoPart: "What can still be undone",
}

// markdown has lists and no tables, so that it also reads well as it is. All outside text goes through code.
func (r *Report) markdown() string {
	blocks := []string{"# Hand-over", fmt.Sprintf("From %s to %s (UTC%s), for %s.",
		kit.TimeCell(r.From), kit.TimeCell(r.To), r.To.Format("-07:00"), strings.Join(each(r.Contexts, code), ", "))}
	return strings.Join(slices.Concat(blocks,
		r.section(openPart, nil, append(each(r.Open, openLine), each(r.Unconfirmed, episodeLine)...), "None."),
		r.section(endedPart, r.unwatchedLines(), each(r.Ended, episodeLine), "None is logged."),
		r.section(actionsPart, nil, each(r.Actions, actionLine), "Nothing is in the audit."),
		r.section(mutesPart, nil, each(r.Mutes, muteLine), "None."),
		r.section(undoPart, nil, each(r.Undo, undoLine), "Nothing in the trash waits to be restored."),
	), "\n\n") + "\n"
}

var code = safetext.MarkdownCode

func each[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

// section says that a part is empty only if all of it was read.
func (r *Report) section(part reportPart, caveats, items []string, empty string) []string {
	blocks, whole := []string{"## " + partTitles[part]}, true
	for _, unread := range r.Unread {
		if unread.Part == part {
			blocks, whole = append(blocks, "**Could not be read:** "+code(unread.Text)), false
		}
	}
	for _, note := range r.Notes {
		if note.Part == part {
			blocks = append(blocks, note.Text)
		}
	}
	blocks = append(blocks, caveats...)
	if len(items) > 0 {
		return append(blocks, "- "+strings.Join(items, "\n- "))
	}
	if whole {
		return append(blocks, empty)
	}
	return blocks
}

// unwatchedLines has one line for all the contexts whose gaps read the same.
func (r *Report) unwatchedLines() []string {
	var whens []string
	contexts := map[string][]string{}
	for _, name := range r.Contexts {
		var gaps []string
		for _, gap := range r.Unwatched {
			if gap.Context == name {
				gaps = append(gaps, "from "+kit.TimeCell(gap.From)+" to "+kit.TimeCell(gap.To))
			}
		}
		when := strings.Join(gaps, ", ")
		if r.neverWatched(name) {
			when = "in this period"
		}
		if when != "" && contexts[when] == nil {
			whens = append(whens, when)
		}
		contexts[when] = append(contexts[when], code(name))
	}
	return each(whens, func(when string) string {
		return fmt.Sprintf("Nobody here was watching %s %s, so findings that came and went may be missing.",
			strings.Join(contexts[when], ", "), when)
	})
}

func openLine(f findings.Finding) string {
	line := fmt.Sprintf("**%s** %s: %s", f.Severity, code(f.ID), code(f.Summary+": "+f.Evidence))
	if f.Muted() {
		line += "; muted until " + kit.TimeCell(f.MutedUntil)
	}
	if len(f.Fix) > 0 {
		line += "; next: " + code(watch.CommandFor(f))
	}
	return line
}

func episodeLine(e watch.Episode) string {
	when := "From " + kit.TimeCell(e.Started) + " to " + kit.TimeCell(e.Ended)
	if e.Started.IsZero() {
		when = "Until " + kit.TimeCell(e.Ended)
	} else if e.Ended.IsZero() {
		when = "Logged at " + kit.TimeCell(e.Started) + " with no end, and not seen by this check"
	}
	return when + ", " + code(e.ID) + ": " + code(e.Summary)
}

func actionLine(a pastAction) string {
	outcome := code(a.Outcome)
	switch a.Outcome {
	case activity.OutcomeDone:
		outcome = a.Outcome
	case refusedOutcome:
		outcome = "**refused**"
	case unfinishedOutcome:
		outcome = "**no end recorded** (still running, or killed)"
	default:
		outcome = "**ended as** " + outcome
	}
	line := fmt.Sprintf("%s %s: %s, %s", kit.TimeCell(a.Time), code(a.User), code(a.Command), outcome)
	if a.Detail != "" {
		line += ": " + code(string(a.Detail))
	}
	return line
}

func muteLine(m findings.Mute) string {
	owner, reason := "no owner recorded", "no reason given"
	if m.Owner != "" {
		owner = "owner " + code(string(m.Owner))
	}
	if m.Reason != "" {
		reason = "reason " + code(string(m.Reason))
	}
	return fmt.Sprintf("Until %s, %s: %s, %s", kit.TimeCell(m.Until), code(m.Finding), owner, reason)
}

func undoLine(u undoable) string {
	line := fmt.Sprintf("%s from %s on %s, by %s of %s at %s: %s until %s",
		admin.Plural(u.Messages, "message"), code(u.Place), code(u.Context), code(u.Action), code(u.User),
		kit.TimeCell(u.Time), code(u.Command), kit.TimeCell(u.Lapses))
	if u.GivesWay {
		line += ", or until the trash needs the room"
	}
	if u.PartlyRestored {
		line += "; some are back already"
	}
	return line
}
