package views

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/messages/search"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// jqCellLimit bounds the bytes of a value that a row keeps.
const jqCellLimit = 1024

// jqColumn is a column of a list of messages, and of its parts, from the operator's own expression.
type jqColumn struct {
	expression string
	field      *search.Field
	missed     *search.Misses
	// busy is set while rows are read in the background, and passes counts the times that they were.
	busy   bool
	passes int
	// trouble tells of the messages that have no value. stopped says that no more are tried.
	trouble error
	stopped bool
}

func newJQColumn(expression string, field *search.Field) *jqColumn {
	return &jqColumn{expression: expression, field: field, missed: &search.Misses{}}
}

// jqCell is a row's value, or why it has none.
type jqCell struct {
	groupKey
	column  *jqColumn
	version message.Version
}

// jqProgress is what a screen knew when it last found every row read.
type jqProgress struct{ passes, rows int }

func (j *jqColumn) misses() []string {
	if j == nil || j.trouble == nil {
		return nil
	}
	return []string{"column " + j.expression + ": " + backend.Tell(j.trouble)}
}

func (j *jqColumn) lacks(row *resultRow) bool {
	return row.jq.column != j || row.jq.version != row.message.Version()
}

func (j *jqColumn) cell(row *resultRow) (string, themes.Tone) {
	switch {
	case j.lacks(row) && j.stopped:
		return "(not read)", themes.Warn
	case j.lacks(row):
		return "…", themes.Muted
	case row.jq.missed:
		return row.jq.name, themes.Warn
	case row.jq.name == "":
		return backend.UnknownText, themes.Muted
	}
	return row.jq.name, themes.Plain
}

// rank puts numbers in their order, and then text.
func (j *jqColumn) rank(row *resultRow) ui.Rank {
	if j.lacks(row) || row.jq.missed || row.jq.name == "" {
		return ui.Rank{Unknown: true}
	}
	number, err := strconv.ParseFloat(row.jq.name, 64)
	if err != nil || math.IsNaN(number) {
		number = math.Inf(1)
	}
	return ui.Rank{Number: number, Text: strings.ToLower(row.jq.name)}
}

// withJQColumn puts the operator's column, if there is one, before the body.
func (s *resultScreen) withJQColumn(columns []ui.Column[resultRow]) []ui.Column[resultRow] {
	if s.jq == nil {
		return columns
	}
	column := tonedColumn(s.jq.expression, s.jq.cell)
	column.Rank, column.Shortcut = s.jq.rank, ui.Shortcut{Key: "S", By: "value"}
	column.Prose, column.Always, column.Shrink = true, true, 24
	return slices.Insert(columns, len(columns)-1, column)
}

func (s *resultScreen) jqBinding() ui.Binding {
	return ui.Binding{
		Keys: []string{"J"}, Hint: "jq column", Help: "Show a column from a jq expression; S sorts by it", Do: func() {
			field := ui.Field{
				Name: "jq", Suggested: true, Help: "An expression, such as .customer.id or $attributes.region; empty for no column",
			}
			if s.jq != nil {
				field.Value = s.jq.expression
			}
			s.invocation.console.shell.Ask("Show a column from each message", []ui.Field{field}, func(values []string) string {
				var column *jqColumn
				if expression := strings.TrimSpace(values[0]); expression != "" {
					compiled, err := search.CompileField(expression)
					if err != nil {
						return sentence(err)
					}
					column = newJQColumn(expression, compiled)
				}
				s.showJQ(column)
				return ""
			})
		},
	}
}

// showJQ gives a column, or with nil none, to this screen, those that it is a part of, and the queue's later lists.
func (s *resultScreen) showJQ(column *jqColumn) {
	if lists, queue := &s.invocation.console.lists, s.invocation.queueListed(); queue.name != "" {
		if lists.jq == nil {
			lists.jq = map[rowKey]*jqColumn{}
		}
		lists.jq[queue] = column
	}
	for ; s != nil; s = s.whole {
		rows := make([]resultRow, s.Len())
		for i, row := range s.All() {
			rows[i] = *row
		}
		if s.jq != nil {
			s.jq.stopped = true
		}
		s.jq, s.jqSeen = column, jqProgress{}
		s.SetColumns(s.columnsFor(rows))
	}
}

// readJQ starts on the rows that have no value yet: first those in sight, and then the rest.
// Once all have one, it costs the same however many there are.
func (s *resultScreen) readJQ() {
	j := s.jq
	if j == nil || j.busy || j.stopped || s.Len() == 0 {
		return
	}
	lacking := func(rows []*resultRow) []*resultRow {
		return slices.DeleteFunc(slices.Clone(rows), func(row *resultRow) bool { return !j.lacks(row) })
	}
	rows, now := lacking(s.Visible()), jqProgress{j.passes, s.Len()}
	// A full tail keeps its length as rows come.
	if len(rows) == 0 && (s.jqSeen != now || j.lacks(s.All()[s.Len()-1])) {
		rows, s.jqSeen = lacking(s.All()), now
	}
	if len(rows) == 0 {
		return
	}
	j.busy = true
	c, ctx, taken := s.invocation.console, s.ctx, takeInHand(rows)
	c.shell.Go(func() {
		cells, err := j.read(ctx, taken)
		c.shell.Post(c.ctx, func() {
			j.busy = false
			if j.stopped { // another column has taken its place
				return
			}
			for i, cell := range cells {
				taken[i].jq = cell
			}
			j.passes, j.trouble, j.stopped = j.passes+1, err, err != nil
			if err == nil {
				j.trouble = j.missed.Doubt()
			}
			for screen := s; screen != nil; screen = screen.whole {
				if screen.Filter() != "" || screen.Arrangement().Sort == j.expression {
					screen.SetFilter(screen.Filter())
				}
			}
		})
	})
}

// read runs in the background. It returns the cells that it has when ctx ends, or the expression cannot go on.
func (j *jqColumn) read(ctx context.Context, rows []inHand) (cells []jqCell, _ error) {
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		key, err := keyOf(ctx, rows[i], fieldGrouper(j.field), j.missed)
		if err != nil {
			return cells, err
		}
		key.name = strings.Clone(key.name[:min(len(key.name), jqCellLimit)])
		cells = append(cells, jqCell{key, j, rows[i].version})
	}
	return cells, nil
}
