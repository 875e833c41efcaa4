package views

import (
	"errors"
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

// health is one context's last check.
type health feed.Snapshot[findings.Finding]

func (h *health) state() (string, themes.Tone) {
	switch kind := backend.KindOf(h.Err); {
	case h.Err == nil && h.At.IsZero():
		return "waiting", themes.Muted
	case h.Err == nil && slices.ContainsFunc(h.Rows, findings.Finding.IsUnread):
		return "partial", themes.Warn
	case h.Err == nil:
		return "reachable", themes.Good
	case errors.Is(h.Err, retry.ErrLoginRefused):
		return "not retrying", themes.Bad
	case kind == backend.Unreachable:
		return "unreachable", themes.Bad
	}
	return "failing", themes.Bad
}

func (h *health) age() string {
	if h.At.IsZero() {
		return backend.UnknownText
	}
	return ui.Age(time.Since(h.At)) + " ago"
}

// open counts the findings that are not muted, in the tone of the worst.
func (h *health) open() (string, themes.Tone) {
	open := slices.DeleteFunc(slices.Clone(h.Rows), findings.Finding.Muted)
	switch {
	case len(open) > 0:
		return ui.Grouped(len(open)), severityTone(&open[0])
	case h.At.IsZero():
		return backend.UnknownText, themes.Muted
	}
	return "0", themes.Muted
}

func (c *console) healthColumns() []ui.Column[health] {
	account := func(h *health) string { return c.core.Account(h.Context).String() }
	return []ui.Column[health]{
		{Title: "CONTEXT", Shrink: 16, Text: func(h *health) string { return h.Context }},
		productionColumn(c, func(h *health) []string { return []string{h.Context} }),
		tonedColumn("STATE", (*health).state),
		{Title: "CHECKED", Priority: 1, Text: (*health).age},
		tonedColumn("FINDINGS", (*health).open),
		{Title: "ACCOUNT", Priority: 2, Text: account, Has: func(h *health) bool { return account(h) != "" }},
		{
			Title: "ERROR", Priority: 3, Shrink: 30, Prose: true, Has: func(h *health) bool { return h.Err != nil },
			Text: func(h *health) string {
				if h.Err == nil {
					return ""
				}
				return sentence(h.Err)
			},
		},
	}
}

// healthLines list the contexts. When not all fit, those that answer well give way.
func (o *overview) healthLines(width, height int) []ui.Line {
	var ailing, well, rows []health
	for _, snapshot := range o.snapshots {
		rows = append(rows, health(snapshot))
		if snapshot.Err != nil || snapshot.Loading() {
			ailing = append(ailing, health(snapshot))
		} else {
			well = append(well, health(snapshot))
		}
	}
	var more []ui.Line
	if len(rows) >= height {
		rows = slices.Concat(ailing, well)[:height-2]
		note := " and " + admin.Plural(len(o.snapshots)-len(rows), "more context")
		if len(ailing) <= len(rows) {
			note += ", reachable"
		}
		more = []ui.Line{{ui.Muted(note)}}
	}
	table := ui.NewTable(o.console.healthColumns(), func(h *health) string { return h.Context })
	table.Replace(rows)
	return append(table.DrawAll(width), more...)
}
