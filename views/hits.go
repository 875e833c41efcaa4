package views

import (
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/find"
	"qdesk/themes"
	"qdesk/ui"
)

// searchesEverywhere reports whether an action is the search of every place, whose rows are hits.
func searchesEverywhere(action *admin.Action) bool {
	param, _ := action.ParamFor(admin.Search)
	return action.Global && param.Positional
}

func (inv *invocation) isSearch() bool { return searchesEverywhere(inv.request.action) }

// foundNothing reports whether a search has ended without a hit. Its error then says what was read.
func (inv *invocation) foundNothing() bool {
	return inv.isSearch() && inv.shortfall != nil && inv.screen.received == 0
}

// searchBindings are on every screen, and have a hint on the first ones.
func (c *console) searchBindings() []ui.Binding {
	at := slices.IndexFunc(c.actions(), searchesEverywhere)
	if at < 0 {
		return nil
	}
	action := c.actions()[at]
	binding := ui.Binding{Keys: []string{"ctrl+f"}, Help: action.Summary, Do: func() {
		c.launch(requestDraft{action: action, context: c.scope, args: admin.Args{}}, true)
	}}
	if len(c.shell.Screens()) == 1 {
		binding.Hint = action.Label
	}
	return []ui.Binding{binding}
}

// addHits keeps the rows in the order of time.
func (s *resultScreen) addHits(rows []resultRow) {
	if s.shape == admin.Stream {
		s.title, s.shape, s.Table = "Find", admin.List, newResultTable(s.columnsFor(nil))
	}
	for i, row := range rows {
		if row.hit.Kind == find.InQueue {
			rows[i].queue = rowKey{string(row.hit.Context), row.hit.Place}
			row.message.Queue = s.invocation.console.scopeWatch.queue(string(row.hit.Context), row.hit.Place)
		}
	}
	s.received += len(rows)
	s.Merge(rows, func(a, b *resultRow) int { return a.hit.Compare(*b.hit) })
}

// columnsFor are those of a list of messages, or of a part of it.
func (s *resultScreen) columnsFor(rows []resultRow) []ui.Column[resultRow] {
	if !s.invocation.isSearch() {
		return s.withJQColumn(messageColumns(rows))
	}
	return s.withJQColumn([]ui.Column[resultRow]{
		{
			Title: "SENT", Text: func(row *resultRow) string { return clock(row.message.SentAt) }, Rank: sentRank,
			Shortcut: sortsBy(admin.ByAge),
		},
		{Title: "WHERE", Pinned: true, Text: func(row *resultRow) string { return shortPlace(row.hit) }},
		productionColumn(s.invocation.console, func(row *resultRow) []string { return []string{string(row.hit.Context)} }),
		{Title: "ID", From: 120, Priority: 3, Shrink: 13, Text: func(row *resultRow) string { return row.id }},
		{
			Title: "HISTORY", From: 120, Priority: 2, Shrink: 30, Prose: true,
			Has:  func(row *resultRow) bool { return row.hit.Removed != nil },
			Text: func(row *resultRow) string { return row.hit.History() },
		},
		bodyColumn(),
	})
}

// shortPlace names an entry of the trash by its queue, which says more than its id.
func shortPlace(hit *find.Match) string {
	if hit.Removed != nil {
		return "trash of " + hit.Removed.From
	}
	return hit.String()
}

// describeHit says what qdesk did to a message in the trash. The hit may be nil.
func describeHit(hit *find.Match, width int) []ui.Line {
	if hit == nil || hit.Removed == nil {
		return nil
	}
	const most = 3
	lines := ui.Wrap(themes.Warn, "In "+hit.String()+": "+hit.History(), width-2)
	return ui.Indent(ui.First(lines, most), 1)
}

// hitsObject aims an action at the place of the marked hits, or else of the selected one.
func (s *resultScreen) hitsObject(selected *resultRow, marked []*resultRow) object {
	first := selected
	if len(marked) > 0 {
		first = marked[0]
	}
	isElsewhere := func(row *resultRow) bool { return row.hit.Where != first.hit.Where }
	switch {
	case first == nil:
		return object{none: true}
	case slices.ContainsFunc(marked, isElsewhere):
		return object{
			kind: admin.OnMessage, refusal: "these messages are in several places, and an action takes those of one queue",
		}
	case first.hit.Kind == find.InTrash:
		return s.invocation.console.trashObject(first.hit.Place, string(first.hit.Context))
	case selected != nil && isElsewhere(selected):
		selected = nil // its id would name another message on that queue
	}
	return s.objectOn(first.queue, selected, marked)
}

func countNeedingConsent(skips find.Skips) (count int) {
	for _, skip := range skips {
		if skip.NeedsConsent {
			count++
		}
	}
	return count
}

// consentBindings search again, with the queues that were skipped for want of consent. The plan asks for it.
func (s *resultScreen) consentBindings() []ui.Binding {
	if s.whole != nil || countNeedingConsent(s.invocation.skipped) == 0 {
		return nil
	}
	binding := ui.Binding{
		Keys: []string{"A"}, Hint: "search those too", Common: true,
		Help: "Search again, also where a look needs consent; it asks first",
		Do:   func() { s.reload(s, roleArgs{admin.Consent: {"true"}}) },
	}
	if !s.invocation.ended {
		binding.Unavailable = "the search is still running"
	}
	return []ui.Binding{binding}
}

// summariseSkips gives a line to the places that need consent, and one to the others.
func summariseSkips(skips find.Skips, width int) (lines []ui.Line) {
	add := func(text string) {
		offer := ui.Line{ui.Muted(" · ! lists")}
		lines = append(lines, append(ui.Line{ui.Text(themes.Warn, text)}.Clip(width-offer.Width()), offer...))
	}
	var names []string
	var others find.Skips
	for _, skip := range skips {
		if skip.NeedsConsent {
			names = append(names, skip.String())
		} else {
			others = append(others, skip)
		}
	}
	if len(names) > 0 {
		add("Skipped " + ui.Grouped(len(names)) + " where a look needs consent: " + strings.Join(names, ", "))
	}
	if len(others) > 0 {
		add("Skipped " + ui.Grouped(len(others)) + ": " + others[0].String() + ": " + others[0].Reason)
	}
	return lines
}

func describeSkips(skips find.Skips) ui.Document {
	var text ui.Document
	for _, skip := range skips {
		text.Section(skip.String())
		text.Add("", themes.Plain, capitalised(skip.Reason))
	}
	return text
}
