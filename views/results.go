package views

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/actions/find"
	"qdesk/admin/actions/kit"
	"qdesk/admin/actions/queues"
	"qdesk/admin/actions/topics"
	"qdesk/admin/flow"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/trash"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// streamLimit is how many rows of a stream a screen holds. Each may be a whole message.
const streamLimit = 2_000

// resultRow is one item of an action's result: a message, or else its cells.
type resultRow struct {
	result admin.Result
	index  int
	// id is what an action takes to name the row, if there is one.
	id      string
	message *message.Copy
	cells   []string
	// queue is where the message is, and is empty for one in a file, a ledger or the trash.
	queue rowKey
	// hit is set for a message that a search of everywhere found.
	hit *find.Match
	*rowState
}

// itemOf returns a row's item, if there is a row and its item is a T.
func itemOf[T any](row *resultRow) (item T, ok bool) {
	if row != nil {
		if items, ok := admin.Items[T](row.result); ok {
			return items[row.index], true
		}
	}
	return item, false
}

// resultScreen shows a list that an action returned, or is still returning.
// When its rows are messages it is the Messages view.
type resultScreen struct {
	*ui.Table[resultRow]
	invocation *invocation
	title      string
	// kind is OnMessage or OnTrash where the rows are those, and otherwise "".
	kind     admin.ObjectKind
	shape    admin.Shape
	received int
	// whole is the list that this one is a part of, or nil; part says which.
	whole *resultScreen
	part  string
	// cause is set where the part is of the messages of one.
	cause string

	// misses tell of the messages that the searches which made this part could not read.
	misses []string

	// readAs and deliveries are the shelf's, as the table last took them.
	readAs     *content.Format
	deliveries int

	form    message.Form
	pane    []ui.Line
	paneKey paneKey
}

// newResultScreen starts as an empty tail. The first result decides what it really is.
func newResultScreen(inv *invocation) *resultScreen {
	return &resultScreen{invocation: inv, title: messagesTitle, kind: admin.OnMessage, shape: admin.Stream, Table: ui.NewStream(messageColumns(nil), streamLimit)}
}

func (s *resultScreen) add(result admin.Result, rows []resultRow) error {
	if _, areHits := admin.Items[find.Match](result); areHits {
		s.addHits(rows)
		return nil
	}
	if _, isTraffic := admin.Items[topics.Talker](result); isTraffic {
		s.showTraffic(result, rows)
		return nil
	}
	if s.received == 0 || result.Shape() != admin.Stream {
		s.layOut(result, rows)
	}
	s.received += len(rows)
	if s.kind == admin.OnMessage && s.invocation.changes() && !s.invocation.request.action.Look {
		s.invocation.console.taken = s
	}
	if s.shape != admin.Stream {
		s.Replace(rows)
		return nil
	}
	// What an action takes off a queue must not scroll away unseen.
	if s.invocation.console.taken == s && s.received > streamLimit {
		return backend.Errorf(backend.Failed, "the screen holds %d messages and is full", streamLimit).
			WithHint("use the command line for more")
	}
	pointers := make([]*resultRow, len(rows))
	for i := range rows {
		pointers[i] = &rows[i]
	}
	s.Append(pointers, 0)
	return nil
}

func (s *resultScreen) layOut(result admin.Result, rows []resultRow) {
	columns, filter := messageColumns(rows), s.Filter()
	if _, isTrash := admin.Items[trash.Entry](result); isTrash {
		s.kind, s.title, columns = admin.OnTrash, "Trash", cellColumns(result.Header(), rows)
		for i, declared := range queues.TrashLayout {
			columns[i].Priority, columns[i].Shrink = declared.Priority, 19
		}
	} else if _, areMessages := admin.Items[backend.Message](result); !areMessages {
		s.kind, s.title, columns = "", capitalised(s.invocation.request.action.Command), cellColumns(result.Header(), rows)
	}
	s.shape = result.Shape()
	switch _, isFlow := admin.Items[flow.Edge](result); {
	case s.shape == admin.Stream:
		s.Table = ui.NewStream(columns, streamLimit)
	case isFlow:
		s.Table = s.invocation.console.newFlowTable(columns)
	default:
		s.Table = newResultTable(columns)
	}
	s.Searchable = isSearchable
	s.SetFilter(filter)
}

// newFlowTable keeps a tree readable: its lines stay in order, and are cut at their ends.
func (c *console) newFlowTable(columns []ui.Column[resultRow]) *ui.Table[resultRow] {
	env := 0
	for i, declared := range actions.FlowLayout {
		if declared.Shrink > 0 {
			columns[i].Shrink, columns[i].Prose = declared.Shrink, true
		}
		if declared.Context {
			env = i + 1
		}
	}
	table := newResultTable(slices.Insert(columns, env, productionColumn(c, func(row *resultRow) []string {
		edge, _ := itemOf[flow.Edge](row)
		return []string{edge.To.Context}
	})))
	table.KeepOrder = true
	return table
}

func cellColumns(header []string, rows []resultRow) []ui.Column[resultRow] {
	columns := make([]ui.Column[resultRow], len(header))
	for i, title := range header {
		columns[i] = ui.Column[resultRow]{
			Title: title, Priority: i, Shrink: 24, Prose: i == len(header)-1,
			Text: func(row *resultRow) string { return row.cells[i] },
		}
		number := func(row resultRow) (int64, error) { return strconv.ParseInt(row.cells[i], 10, 64) }
		isText := func(row resultRow) bool {
			_, err := number(row)
			return err != nil && row.cells[i] != backend.UnknownText
		}
		if len(rows) > 0 && !slices.ContainsFunc(rows, isText) {
			columns[i].Number = func(row *resultRow) int64 { n, _ := number(*row); return n }
		}
	}
	return columns
}

func (s *resultScreen) Title() string { return s.title }

// takenNote warns that the screen holds the only copy of its messages.
func (s *resultScreen) takenNote() string {
	if s == nil || s.invocation.console.taken != s {
		return ""
	}
	return "; :last shows them again"
}

func (s *resultScreen) Bindings() []ui.Binding {
	c, row, target := s.invocation.console, s.Selected(), s.selection()
	var bindings, later []ui.Binding
	if row != nil && row.message != nil {
		bindings = s.messageBindings(row.message)
		bindings, later = bindings[:5:5], bindings[5:]
	} else if row != nil && target.none {
		bindings = []ui.Binding{{Keys: []string{enterKey}, Hint: "open", Help: "Read the row in full", Do: func() {
			c.showPage(s.title, describeItem(row.result, row.index))
		}}}
	}
	if row != nil && (target.kind == admin.OnMessage || row.hit != nil) && s.shape != admin.Stream {
		bindings = append(bindings, s.markBindings()...)
	}
	bindings = append(bindings, s.errorBindings()...)
	later = append(later, s.consentBindings()...)
	actions := c.actionBindings(target)
	if row != nil && row.hit != nil {
		actions = slices.DeleteFunc(actions, func(b ui.Binding) bool { return b.Keys[0] == enterKey }) // it opens the hit
	}
	// Not all hints fit a small screen, and those of the actions matter most.
	return slices.Concat(bindings, s.heldBindings(), s.nextPageBindings(), s.publishBindings(), s.trafficBindings(),
		c.rewriteBindings(target), actions, later, s.reloadBindings(s), s.Table.Bindings())
}

// errorBindings show in full what the caveats may cut short.
func (s *resultScreen) errorBindings(moreMisses ...string) []ui.Binding {
	inv, misses := s.invocation, slices.Concat(s.misses, moreMisses)
	if inv.shortfall == nil && len(misses)+len(inv.skipped) == 0 {
		return nil
	}
	why := whyBinding(func() {
		var text ui.Document
		if inv.shortfall != nil {
			text = append(explain(inv.shortfall), inv.notes...)
		}
		for _, miss := range misses {
			text.Add("", themes.Plain, capitalised(miss))
		}
		title := "Errors"
		if len(inv.skipped) > 0 {
			title, text = "Skipped", append(text, describeSkips(inv.skipped)...)
		}
		inv.console.showPage(title, text)
	})
	if len(inv.skipped) > 0 {
		why.Hint, why.Help = "skipped", "List the places that were not searched, and why"
	}
	return []ui.Binding{why}
}

// reloadBindings read the list again, in place of the screen that shows it. A look that is a receive asks first.
func (s *resultScreen) reloadBindings(shown ui.Screen) []ui.Binding {
	inv := s.invocation
	if !inv.ended || s.whole != nil || inv.changes() && !inv.request.action.Look || inv.console.shell.Screens()[0] == shown {
		return nil
	}
	reload := ui.Binding{Keys: []string{"ctrl+r"}, Hint: "reload", Help: "Read again", Do: func() { s.reload(shown, nil) }}
	if inv.isReceivingLook() {
		reload.Hint, reload.Help, reload.Common = "look again", "Look again, which receives the messages once more", true
	}
	return []ui.Binding{reload}
}

func (s *resultScreen) reload(shown ui.Screen, more roleArgs) {
	d := s.invocation.request
	param, _ := d.action.ParamFor(admin.BodyFormat)
	d.args = admin.Args{}
	maps.Copy(d.args, s.invocation.request.args)
	delete(d.args, param.Name)
	maps.Copy(d.args, fill(d.action, s.formatArgs()))
	maps.Copy(d.args, fill(d.action, more))
	s.invocation.console.invoke(d, nil).replaces = shown
}

// publishBindings let the operator publish from a tail, which leaving would end.
func (s *resultScreen) publishBindings() []ui.Binding {
	c, d := s.invocation.console, s.invocation.request
	if s.kind != admin.OnMessage || d.name(admin.OnTopic) == "" {
		return nil
	}
	var bindings []ui.Binding
	for _, action := range c.core.Actions().On(admin.OnTopic) {
		if sends(action) {
			bindings = append(bindings, c.bind(action, named(admin.OnTopic, d.context, d.name(admin.OnTopic))))
			bindings = append(bindings, s.resendBindings(action)...)
		}
	}
	return bindings
}

// subject follows a title, and says what the rows are of.
func (s *resultScreen) subject() (words string) {
	d, targets := s.invocation.request, s.invocation.plan.Targets
	switch {
	case s.invocation.isSearch():
		words = " " + cmp.Or(d.values(admin.Search)...)
	case len(d.values(admin.FromDump)) > 0:
		words = " of " + filepath.Base(d.values(admin.FromDump)[0])
	case len(targets) > 0 && targets[0].Object != "":
		words = " of " + targets[0].Context + "/" + targets[0].Object
	}
	return strings.TrimRight(words+" "+s.part, " ")
}

// freshness says when the rows were read, or how far the search for them has come.
func (inv *invocation) freshness() ui.Line {
	switch {
	case inv.ended && inv.isReceivingLook():
		return ui.Line{ui.Muted(" looked " + ui.Age(time.Since(inv.endedAt)) + " ago ")}
	case inv.ended:
		return ui.Line{ui.Muted(" as of " + clock(inv.endedAt) + " ")}
	case inv.isSearch() && inv.progress.Total > 0:
		return ui.Line{ui.Text(themes.Accent, " searched "+ui.Grouped(inv.progress.Done)+" of "+ui.Grouped(inv.progress.Total)+" ")}
	case inv.isSearch():
		return ui.Line{ui.Text(themes.Accent, " searching ")}
	}
	return nil
}

func (s *resultScreen) heading(width int) ui.Line {
	state := s.Position()
	if marked := len(s.markedRows()); marked > 0 {
		state = append(ui.Line{ui.Text(themes.Accent, " "+ui.Grouped(marked)+" marked ")}, state...)
	}
	if s.shape == admin.Stream && !s.invocation.ended {
		state = append(s.StreamState(), ui.Space(1))
	} else {
		state = append(state, s.invocation.freshness()...)
	}
	return ui.Spread(s.Heading(s.title+s.subject(), s.Len()), state, width)
}

// caveats stay above an invocation's rows, and above any part of them.
func (inv *invocation) caveats(width int) []ui.Line {
	const most = 3
	var lines []ui.Line
	if inv.shortfall != nil && !inv.foundNothing() {
		label := "Partial: "
		// Messages that end in an error are only some. A report, such as that of context test, is whole.
		if inv.screen.kind != admin.OnMessage && backend.KindOf(inv.shortfall) != backend.Partial {
			label = ""
		}
		why := inv.shortfall
		if errors.Is(why, kit.ErrListFull) {
			why = kit.ErrListFull // without the message that did not fit
		}
		lines = ui.Wrap(themes.Bad, label+sentence(why), width-2)
		lines = lines[:min(len(lines), most)]
	}
	if inv.note != "" && (inv.ended || inv.screen.Len() > 0) {
		note := ui.Wrap(themes.Warn, capitalised(inv.note), width-2)
		lines = append(lines, note[:min(len(note), most)]...)
	}
	if len(inv.skipped) > 0 {
		lines = append(lines, summariseSkips(inv.skipped, width-2)...)
	}
	if inv.outdated != "" {
		lines = append(lines, ui.Line{ui.Text(themes.Warn, inv.outdated)})
	}
	return ui.Indent(lines, 1)
}

// caveats are the invocation's, and the misses of its searches.
func (s *resultScreen) caveats(width int, moreMisses ...string) []ui.Line {
	const most = 2
	lines := s.invocation.caveats(width)
	for _, miss := range slices.Concat(s.misses, moreMisses) {
		text := ui.Wrap(themes.Warn, capitalised(miss), width-2)
		lines = append(lines, ui.Indent(text[:min(len(text), most)], 1)...)
	}
	return lines
}

func (s *resultScreen) Draw(width, height int) []ui.Line {
	s.takeReadings()
	draw := func(height int) []ui.Line {
		head := slices.Concat([]ui.Line{s.heading(width)}, causeLines(s.cause, width), s.caveats(width))
		pane := s.drawMessage(width, height-len(head))
		room := height - len(head) - len(pane)
		return slices.Concat(head, ui.Fill(drawRows(s.Table, width, room, s.whyEmpty), room), pane)
	}
	if (s.kind == admin.OnMessage || s.invocation.request.action.Follows) && height < activityHeight || s.invocation.console.offline {
		return draw(height)
	}
	return s.invocation.console.log.under(width, height, draw)
}

func (s *resultScreen) whyEmpty() ui.Document {
	switch {
	case s.invocation.foundNothing():
		return ui.Document{{Text: capitalised(sentence(s.invocation.shortfall)) + "."}}
	case s.invocation.isSearch() && !s.invocation.ended && s.whole == nil:
		return ui.Document{{Text: "Messages appear here as they are found; esc stops.", Tone: themes.Muted}}
	case s.whole != nil, s.received > 0, s.invocation.shortfall != nil:
		return ui.Document{{Text: "Nothing to show."}}
	case s.kind == admin.OnTrash:
		return ui.Document{{Text: "The trash is empty."}}
	case s.invocation.ended:
		return ui.Document{{Text: "No " + strings.ToLower(s.title) + "."}}
	}
	return ui.Document{{Text: capitalised(s.invocation.note)}, {Text: "Messages appear here as they come; esc stops.", Tone: themes.Muted}}
}

func (s *resultScreen) Start(ctx context.Context) {
	if s.whole == nil {
		context.AfterFunc(ctx, s.invocation.cancel)
	}
}
