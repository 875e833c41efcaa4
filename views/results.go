package views

import (
	"context"
	"slices"
	"strconv"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/actions/find"
	"qdesk/admin/actions/queues"
	"qdesk/admin/actions/topics"
	"qdesk/admin/flow"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/trash"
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

	// jq is the operator's own column, or nil. jqSeen is how far the table has taken in its values.
	jq     *jqColumn
	jqSeen jqProgress
	// ctx ends when the screen is left.
	ctx context.Context

	form    message.Form
	pane    []ui.Line
	paneKey paneKey
}

// newResultScreen starts as an empty tail. The first result decides what it really is.
func newResultScreen(inv *invocation) *resultScreen {
	return &resultScreen{
		invocation: inv, title: messagesTitle, kind: admin.OnMessage, shape: admin.Stream,
		Table: ui.NewStream(messageColumns(nil), streamLimit),
	}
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
	if s.tookMessages() {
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
			columns[i].Priority, columns[i].Shrink, columns[i].Pinned = declared.Priority, 19, declared.Pinned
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
	s.takeUpLastVisit(rows)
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

// tookMessages reports whether the rows were received for good or held, and not only looked at.
func (s *resultScreen) tookMessages() bool {
	return s.kind == admin.OnMessage && s.invocation.changes() && !s.invocation.request.action.Look
}

// takenNote warns that the screen holds the only copy of its messages.
func (s *resultScreen) takenNote() string {
	if s == nil || s.invocation.console.taken != s {
		return ""
	}
	return "; :last shows them again"
}

func (s *resultScreen) Start(ctx context.Context) {
	s.ctx = ctx
	if s.whole == nil {
		context.AfterFunc(ctx, s.invocation.cancel)
	}
}
