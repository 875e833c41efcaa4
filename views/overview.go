package views

import (
	"context"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	// evidenceRows is the height of the pane under the findings, with its rule.
	evidenceRows = 5
	// The activity pane is shown from a height of activityFrom, plus a line for each context and finding up to rowsFirst.
	activityFrom, rowsFirst = 17, 12
)

// overview is the opening screen: how each context is, what is wrong, and what to do about it.
type overview struct {
	*liveTable[findings.Finding, findings.Finding]
}

func newOverview(c *console) *overview {
	type finding = findings.Finding
	screen := newLiveTable(c, liveSpec[finding, finding]{
		title: "Overview", kind: admin.OnFinding, contextColumn: 1, columns: findingColumns(),
		rows: findings.Rank, keepOrder: true,
		watch: func(ctx context.Context) *feed.Watch[finding] { return c.monitor.WatchFindings(ctx, c.scoped()) },
		key:   func(f *finding) rowKey { return rowKey{f.Context, f.ID} },
		object: func(f *finding) object {
			target := named(admin.OnFinding, f.Context, f.ID)
			if f.Muted() {
				target.kind = admin.OnMuted
			}
			return target
		},
		node: func(f *finding) string {
			if f.Kind != findings.OnNode {
				return ""
			}
			return f.Object
		},
		extra: func(f *finding) []ui.Binding {
			return []ui.Binding{c.visitBinding(f), c.fixBinding(f)}
		},
	})
	screen.Stale = (*finding).Muted
	// No filter is remembered, here or on disk: it would hide what has gone wrong since.
	remember := screen.Rearranged
	screen.Rearranged = func(a ui.Arrangement) { remember(ui.Arrangement{Columns: a.Columns}) }
	return &overview{liveTable: screen}
}

func findingColumns() []ui.Column[findings.Finding] {
	type finding = findings.Finding
	return []ui.Column[finding]{
		{Title: "SEVERITY", Text: severityText, Tone: severityTone},
		{Title: "CONTEXT", Shrink: 10, Least: 8, Text: func(f *finding) string { return f.Context }},
		{Title: "OBJECT", Pinned: true, Text: func(f *finding) string { return f.Object }},
		{Title: "SINCE", Priority: 2, Text: func(f *finding) string { return ui.Age(time.Since(f.Since)) }},
		{
			Title: "SUMMARY", Shrink: 30, Least: 20, Prose: true, Text: func(f *finding) string { return f.Summary },
			Tone: func(f *finding) themes.Tone {
				if f.Muted() {
					return themes.Muted
				}
				return themes.Plain
			},
		},
		{
			Title: "EVIDENCE", From: 120, Priority: 3, Shrink: 30, Prose: true,
			Text: func(f *finding) string { return f.Evidence }, Tone: func(*finding) themes.Tone { return themes.Muted },
		},
	}
}

func severityText(f *findings.Finding) string {
	if f.Muted() {
		return "muted"
	}
	return f.Severity.String()
}

func severityTone(f *findings.Finding) themes.Tone {
	switch {
	case f.Muted():
		return themes.Muted
	case f.Severity == findings.Critical:
		return themes.Bad
	case f.Severity == findings.Warning:
		return themes.Warn
	}
	return themes.Plain
}

func (o *overview) Start(ctx context.Context) {
	o.SetFilter("")
	o.liveTable.Start(ctx)
}

func (o *overview) Draw(width, height int) []ui.Line {
	draw := func(height int) []ui.Line {
		health := o.healthLines(width, max(height/3, 2))
		return append(health, o.findingLines(width, height-len(health))...)
	}
	if height < activityFrom+min(len(o.snapshots)+o.count, rowsFirst) {
		return draw(height)
	}
	return o.console.log.under(width, height, draw)
}

func (o *overview) findingLines(width, height int) []ui.Line {
	var evidence []ui.Line
	if selected := o.Selected(); selected != nil && height >= evidenceRows+4 {
		evidence = evidenceLines(selected, width)
	}
	rows := height - 2 - len(evidence)
	body := ui.Fill(drawRows(o.Table, width, rows, o.calm), rows)
	heading := ui.Spread(o.Heading("Findings", o.count), o.Position(), width)
	return slices.Concat([]ui.Line{nil, heading}, body, evidence)
}

// describeFinding puts the command before the evidence, which a small pane may cut.
func describeFinding(f *findings.Finding) ui.Document {
	var text ui.Document
	if len(f.Fix) > 0 {
		text.Add("f runs", themes.Accent, watch.CommandFor(*f))
	}
	if f.Muted() {
		text.Add("Muted", themes.Muted, "for another "+ui.Age(time.Until(f.MutedUntil)))
	}
	text.Add("Evidence", themes.Plain, f.Evidence)
	return text
}

func headline(f *findings.Finding) string { return f.Object + ": " + f.Summary }

func evidenceLines(f *findings.Finding, width int) []ui.Line {
	rule := ui.Rule(headline(f), ui.Line{ui.Muted(f.Rule)}, width)
	return ui.Fill(append([]ui.Line{rule}, ui.Indent(describeFinding(f).Lines(width-2), 1)...), evidenceRows)
}

// calm stands in for an empty list. It says that nothing is wrong only once every listing has answered.
func (o *overview) calm() ui.Document {
	c := o.console
	var coverage findings.Coverage
	for _, snapshot := range o.snapshots {
		coverage = coverage.Plus(snapshot.Coverage)
	}
	switch settings := c.core.Settings(); {
	case slices.ContainsFunc(o.snapshots, feed.Snapshot[findings.Finding].Loading):
		return ui.Document{{Text: "Nothing found so far; waiting for the contexts above.", Tone: themes.Muted}}
	case len(o.troubles()) > 0:
		return ui.Document{{Text: "Not everything could be checked. Press ! for the errors in full."}}
	case len(settings.Contexts) == 1 && len(settings.Nodes) == 0 && !c.caller.Remote:
		return c.advice("No systems are set up yet.", ui.Offer("2", "shows the queues of the built-in engine"))
	}
	if coverage.Pending {
		return ui.Document{{Text: "Nothing found so far; some listings have yet to answer.", Tone: themes.Muted}}
	}
	return ui.Document{
		{Text: "Nothing is wrong: " + coverage.String() + ".", Tone: themes.Good}, {},
		ui.Offer("ctrl+r", "reads everything now"),
		ui.Offer("2 3 4 5", "show the queues, topics, nodes and log"),
		ui.Offer("qdesk check", "makes the same checks from cron or monitoring"),
	}
}

// visitBinding opens what a finding is about over the Overview, so that esc comes back.
// Dead letters open as their causes.
func (c *console) visitBinding(f *findings.Finding) ui.Binding {
	if action, _ := c.core.Actions().Find(f.Fix); action != nil && action.Triages {
		return ui.Binding{Keys: []string{enterKey}, Hint: action.Label, Help: action.Summary, Do: c.fixBinding(f).Do}
	}
	return ui.Binding{
		Keys: []string{enterKey}, Hint: "go to " + string(f.Kind), Help: "Go to what the finding is about",
		Do: func() { c.shell.Push(c.screenOf(f)) },
	}
}

func (c *console) screenOf(f *findings.Finding) ui.Screen {
	switch f.Kind {
	case findings.OnQueue:
		return c.queues.seeking(f.Context, f.Object)
	case findings.OnTopic:
		return newTopics(c).seeking(f.Context, f.Object)
	case findings.OnChannel:
		return newChannels(c).seeking(f.Context, f.Object)
	case findings.OnNode:
		if status, _ := c.core.KnownNode(f.Object); status.HasLedger() {
			return newLedger(c, f.Object)
		}
		return newNodes(c).seeking(f.Context, f.Object)
	}
	page := c.newPage(headline(f), describeFinding(f))
	page.Extra = append([]ui.Binding{c.fixBinding(f)}, page.Extra...)
	return page
}

// fixBinding starts the fitting action as its own key would: whatever changes anything asks first.
func (c *console) fixBinding(f *findings.Finding) ui.Binding {
	binding := ui.Binding{Keys: []string{"f"}, Common: true, Help: "Run the fitting command; a change asks first"}
	action, rest := c.core.Actions().Find(f.Fix)
	if action == nil {
		binding.Unavailable = "no one command fits this finding; enter goes to the " + string(f.Kind)
		return binding
	}
	binding.Hint = action.Command
	binding.Do = func() { c.launchWords(requestDraft{action: action, context: f.Context}, rest) }
	return binding
}
