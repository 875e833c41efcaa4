package views

import (
	"slices"
	"strconv"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

// streamLimit is how many rows of a stream a screen holds. Each may be a whole message.
const streamLimit = 2_000

// resultRow is one item of an action's result: a message, or else its cells.
type resultRow struct {
	result  admin.Result
	index   int
	message *backend.Message
	cells   []string
}

// resultScreen shows a list that an action returned, or is still returning.
// When its rows are messages it is the Messages view.
type resultScreen struct {
	*ui.Table[resultRow]
	job      *job
	title    string
	shape    admin.Shape
	received int
}

// newResultScreen starts as an empty tail. The first result decides what it really is.
func newResultScreen(j *job) *resultScreen {
	return &resultScreen{job: j, title: messagesTitle, shape: admin.Stream, Table: ui.NewStream(messageColumns(nil), streamLimit)}
}

func (s *resultScreen) add(result admin.Result, rows []resultRow) error {
	if s.received == 0 || result.Shape() != admin.Stream {
		s.layOut(result, rows)
	}
	s.received += len(rows)
	if s.title == messagesTitle && s.job.changes() && s.job.draft.action.Key != enterKey {
		s.job.console.taken = s
	}
	if s.shape != admin.Stream {
		s.Replace(rows)
		return nil
	}
	// What an action takes off a queue must not scroll away unseen.
	if s.job.console.taken == s && s.received > streamLimit {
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
	if _, areMessages := admin.Items[backend.Message](result); !areMessages {
		s.title, columns = capitalised(s.job.draft.action.Command), cellColumns(result.Header(), rows)
	}
	if s.shape = result.Shape(); s.shape == admin.Stream {
		s.Table = ui.NewStream(columns, streamLimit)
	} else {
		s.Table = ui.NewTable(columns, nil)
	}
	s.SetFilter(filter)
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
	if s == nil || s.job.console.taken != s {
		return ""
	}
	return "; :last shows them again"
}

func (s *resultScreen) selection() object {
	d := s.job.draft
	if s.title != messagesTitle || !d.args.Has("queue") {
		return object{none: true}
	}
	target := object{kind: admin.OnMessage, context: d.context, args: admin.Args{"queue": d.args["queue"]}}
	if row := s.Selected(); row != nil {
		target.args["id"], target.args["receipt"] = []string{row.message.ID}, strings.Fields(row.message.Receipt)
	}
	return target
}

func (s *resultScreen) Bindings() []ui.Binding {
	c := s.job.console
	var bindings []ui.Binding
	if row := s.Selected(); row != nil && row.message != nil {
		bindings = c.messageBindings(row.message)
	} else if row != nil {
		bindings = []ui.Binding{{Keys: []string{enterKey}, Hint: "open", Help: "Read the row in full", Do: func() {
			c.showPage(s.title, describeItem(row.result, row.index))
		}}}
	}
	if s.job.ended && !s.job.changes() {
		bindings = append(bindings, ui.Binding{Keys: []string{"ctrl+r"}, Hint: "reload", Help: "Read again", Do: func() {
			c.shell.Back()
			c.startJob(s.job.draft, nil)
		}})
	}
	return slices.Concat(bindings, c.actionBindings(s.selection()), s.publishBindings(), s.Table.Bindings())
}

// publishBindings let the operator publish from a tail, which leaving would end.
func (s *resultScreen) publishBindings() []ui.Binding {
	c, d := s.job.console, s.job.draft
	if s.title != messagesTitle || !d.args.Has("topic") {
		return nil
	}
	var bindings []ui.Binding
	for _, action := range c.core.Actions().On(admin.OnTopic) {
		if sends(action) {
			bindings = append(bindings, c.bind(action, named(admin.OnTopic, d.context, d.args.Text("topic")), draft.hasOpenQuestions))
		}
	}
	return bindings
}

func (s *resultScreen) heading(width int) ui.Line {
	title := s.title
	if targets := s.job.plan.Targets; len(targets) > 0 && targets[0].Object != "" {
		title += " of " + targets[0].Context + "/" + targets[0].Object
	}
	state := s.Position()
	if s.shape == admin.Stream && !s.job.ended {
		state = append(s.StreamState(), ui.Space(1))
	} else if s.job.ended {
		state = append(state, ui.Muted(" as of "+clock(s.job.endedAt)+" "))
	}
	return ui.Spread(s.Heading(title, s.Len()), state, width)
}

func (s *resultScreen) Draw(width, height int) []ui.Line {
	return s.job.console.log.under(width, height, func(height int) []ui.Line {
		head := []ui.Line{s.heading(width)}
		if s.job.note != "" && s.Len() > 0 {
			head = append(head, ui.Line{ui.Space(1), ui.Text(themes.Warn, capitalised(s.job.note))})
		}
		var preview []ui.Line
		if row := s.Selected(); row != nil && row.message != nil && height >= 24 {
			preview = drawPane("Message", describeMessage(row.message, previewLimit), width, height/2)
		}
		room := height - len(head) - len(preview)
		body := drawRows(s.Table, width, room, func() ui.Document {
			if s.job.ended {
				return ui.Document{{Text: "No " + strings.ToLower(s.title) + "."}}
			}
			return ui.Document{{Text: capitalised(s.job.note)}, {Text: "Messages appear here as they come; esc stops.", Tone: themes.Muted}}
		})
		return slices.Concat(head, ui.Fill(body, room), preview)
	})
}
