package views

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/messages/search"
	"qdesk/messages/triage"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	// usualCanaries is how many of a cause's messages a form offers to send first.
	usualCanaries = 3
	// leastSample is the height that the sample message keeps under a long cause.
	leastSample = 5
)

// causesScreen is the groups screen where the groups are causes, with the selected one in a pane.
type causesScreen struct {
	*groupsScreen
	// standsAlone says that its list is not open under it.
	standsAlone bool
}

func (s *resultScreen) causesBinding() ui.Binding {
	c := s.invocation.console
	return ui.Binding{Keys: []string{"T"}, Hint: "causes", Help: "Sort the messages shown into causes", Do: func() {
		if s.Unsearched() > 0 {
			c.shell.NotNow("the filter is still reading")
			return
		}
		s.sortIntoCauses(s.Rows(), func(screen *causesScreen) { c.shell.Push(screen) })
	}}
}

// showTriage opens the causes of the whole list, in its place.
func (s *resultScreen) showTriage() {
	s.sortIntoCauses(s.All(), func(screen *causesScreen) {
		screen.standsAlone = true
		s.invocation.push(screen)
	})
}

func (s *resultScreen) sortIntoCauses(chosen []*resultRow, done func(*causesScreen)) {
	c, rows, args := s.invocation.console, takeInHand(chosen), s.invocation.request.args
	c.await("Sorting "+admin.Plural(len(rows), "message")+" into causes", func(ctx context.Context) func() {
		groups, misses, err := causesOf(ctx, rows, args)
		if err != nil {
			return func() {
				c.shell.Open(&ui.Notice{Title: "The causes are not known", Tone: themes.Bad, Text: explain(err)})
			}
		}
		return func() { done(newCauses(s, groups, misses)) }
	})
}

// causesOf finds the failure's text where the arguments of the look say, if they do.
func causesOf(ctx context.Context, rows []inHand, args admin.Args) (groups []group, misses []string, _ error) {
	filter, err := kit.NewFilter(args)
	if err != nil {
		return nil, nil, err
	}
	sorter := &triage.Sorter{By: filter.By, Misses: &search.Misses{}, AllIDs: true}
	defer sorter.Close()
	for _, row := range rows {
		if err := cmp.Or(ctx.Err(), sorter.Add(row.read())); err != nil {
			return nil, nil, err
		}
	}
	causes, err := sorter.Causes()
	if err != nil {
		return nil, nil, err
	}
	for _, cause := range causes {
		members := make([]resultRow, len(cause.Members))
		for i, ordinal := range cause.Members {
			members[i] = *rows[ordinal].resultRow
		}
		groups = append(groups, group{groupKey{name: cause.Cause}, members, &cause})
	}
	misses, err = tellMisses(sorter.Misses)
	return groups, misses, err
}

func newCauses(list *resultScreen, groups []group, misses []string) *causesScreen {
	timeColumn := func(title string, priority int, of func(*triage.Cause) *time.Time) ui.Column[group] {
		at := func(g *group) time.Time { return *cmp.Or(of(g.cause), &time.Time{}) }
		return ui.Column[group]{
			Title: title, Priority: priority, Has: func(g *group) bool { return !at(g).IsZero() },
			Text: func(g *group) string { return clock(at(g)) }, Number: func(g *group) int64 { return at(g).Unix() },
		}
	}
	table := ui.NewTable([]ui.Column[group]{
		countColumn("COUNT", 0, (*group).count, ui.Grouped),
		timeColumn("FIRST", 2, func(c *triage.Cause) *time.Time { return c.FirstAt }),
		timeColumn("LAST", 1, func(c *triage.Cause) *time.Time { return c.LastAt }),
		{
			Title: "FROM", From: 140, Priority: 3, Shrink: 24, Prose: true,
			Has:  func(g *group) bool { return len(g.cause.Sources) > 0 },
			Text: func(g *group) string { return strings.Join(g.cause.Sources, ", ") },
		},
		{Title: "CAUSE", Prose: true, Shrink: 36, Text: func(g *group) string { return g.name }},
	}, nil)
	table.Stale = func(g *group) bool { return g.count().N == 0 }
	table.Replace(groups)
	return &causesScreen{groupsScreen: &groupsScreen{Table: table, list: list, misses: misses}}
}

// takeAsCause has a form offer to send a few first, where that leaves some to follow.
func (o *object) takeAsCause() {
	o.ofCause = true
	if len(o.rows) > usualCanaries {
		o.suggested = roleArgs{admin.Canary: {strconv.Itoa(usualCanaries)}}
	}
}

func (*causesScreen) Title() string { return "Causes" }

func (s *causesScreen) Bindings() []ui.Binding {
	c, bindings := s.list.invocation.console, s.groupsScreen.Bindings()
	var own []ui.Binding
	if g := s.Selected(); g != nil {
		own = []ui.Binding{
			{
				Keys: []string{"i"}, Hint: "details", Help: "Read the cause and its traits in full",
				Do: func() { c.showPage("Cause", describeCause(g.cause)) },
			},
			c.copyBinding("the cause", func() string { return g.name }),
		}
	}
	if s.standsAlone {
		own = append(s.list.reloadBindings(s), own...)
	}
	// The table's keys come last, and their hints matter least.
	return slices.Insert(bindings, len(bindings)-len(s.Table.Bindings()), own...)
}

func describeCause(cause *triage.Cause) ui.Document {
	text := ui.Document{{Text: cause.Cause, Tone: themes.Strong}}
	text.Add("From", themes.Plain, strings.Join(cause.Sources, ", "))
	for _, trait := range cause.Traits {
		text.Add("Trait", themes.Accent, trait.String())
	}
	return text
}

// causeLines stand above the messages of a cause, and are none for "".
func causeLines(cause string, width int) []ui.Line {
	const most = 2
	var text ui.Document
	text.Add("Cause", themes.Plain, cause)
	lines := text.Lines(width - 2)
	return ui.Indent(ui.First(lines, most), 1)
}

func (s *causesScreen) Draw(width, height int) []ui.Line {
	inv := s.list.invocation
	var total int64
	for _, g := range s.All() {
		total += g.count().N
	}
	messages := admin.Plural(total, "message")
	heading, state := s.Heading("Causes"+s.list.subject(), s.Len()), append(s.Position(), inv.freshness()...)
	if sum := (ui.Line{ui.Muted(" · " + messages)}); heading.Width()+sum.Width()+state.Width() < width {
		heading = append(heading, sum...)
	}
	head := []ui.Line{ui.Headline(heading, state, width)}
	if inv.shortfall != nil && total > 0 {
		head = append(head, ui.Line{
			ui.Text(themes.Bad, " These are the causes of a part: only "+messages+" that could be read"),
		})
	}
	head = append(head, s.list.caveats(width, s.misses...)...)
	room := height - len(head)
	var pane []ui.Line
	if g := s.Selected(); g != nil && room >= 2*leastSample {
		pane = s.drawCause(g, width, room-min(len(s.Rows())+1, room*2/5))
	}
	rows := drawRows(s.Table, width, room-len(pane), func() ui.Document { return ui.Document{{Text: "No messages."}} })
	return slices.Concat(head, ui.Fill(rows, room-len(pane)), pane)
}

// drawCause fills its height with the cause, and then with its oldest message.
func (s *causesScreen) drawCause(g *group, width, height int) []ui.Line {
	text := ui.Indent(describeCause(g.cause).Lines(width-2), 1)
	var note ui.Line
	if most := max(height-1-leastSample, height/2); len(text) > most {
		text, note = text[:most], ui.Line{ui.Muted("i for more")}
	}
	lines := append([]ui.Line{ui.Rule("Cause", note, width)}, text...)
	if rows := g.present(); len(rows) > 0 {
		lines = append(lines, s.list.paneOf(rows[0], width, height-len(lines))...)
	} else {
		lines = append(lines, nil, ui.Line{ui.Text(themes.Good, " None of its messages is left.")})
	}
	return ui.Fill(lines, height)
}
