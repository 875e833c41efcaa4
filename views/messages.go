package views

import (
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/content"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

const messagesTitle = "Messages"

// The heights from which the Messages view has its pane, and the activity pane too.
const paneHeight, activityHeight = 14, 34

// messageColumns leaves out the columns in which the first rows have nothing.
func messageColumns(first []resultRow) []ui.Column[resultRow] {
	text := func(cell func(*message.Copy) string) func(*resultRow) string {
		return func(row *resultRow) string { return cell(row.message) }
	}
	columns := []ui.Column[resultRow]{
		{Title: "SEQ", Priority: 7, Text: text(func(m *message.Copy) string {
			if m.Sequence == m.ID {
				return ""
			}
			return m.Sequence
		})},
		{Title: "ID", Priority: 2, Shrink: 13, Text: text(func(m *message.Copy) string { return m.ID })},
		{Title: "SENT", Priority: 1, Rank: sentRank, Shortcut: sortsBy(admin.ByAge), Text: text(func(m *message.Copy) string {
			if m.SentAt.IsZero() {
				return ""
			}
			return clock(m.SentAt)
		})},
		{
			Title: "TOPIC", Shrink: 20,
			Text: text(func(m *message.Copy) string { return m.Details.Get(backend.TopicDetail).String() }),
		},
		{Title: "REASON", Shrink: 18, Text: text(func(m *message.Copy) string { return mqmsg.ShortReason(m.Message) })},
		{Title: "GROUP", Priority: 4, Shrink: 12, Text: text(func(m *message.Copy) string { return m.GroupID })},
		{
			Title: "RECEIVES", Priority: 3, Text: text(func(m *message.Copy) string { count, _ := m.Receives(); return count }),
			Tone:   func(row *resultRow) themes.Tone { _, tone := row.message.Receives(); return tone },
			Number: func(row *resultRow) int64 { return row.message.ReceiveCount.N },
		},
	}
	columns = slices.DeleteFunc(columns, func(column ui.Column[resultRow]) bool {
		return !slices.ContainsFunc(first, func(row resultRow) bool { return row.message != nil && column.Text(&row) != "" })
	})
	size := func(row *resultRow) backend.Count { return backend.CountOf(len(row.message.Body)) }
	return append(columns, countColumn("SIZE", 5, size, ui.Bytes), bodyColumn())
}

func sentRank(row *resultRow) ui.Rank { return timeRank(row.message.SentAt) }

func bodyColumn() ui.Column[resultRow] {
	return ui.Column[resultRow]{
		Title: "BODY", Prose: true, Shrink: 36, Least: 20,
		Text:   func(row *resultRow) string { return row.message.Cell() },
		Search: func(row *resultRow) string { return row.message.SearchText() },
	}
}

// messageBindings has those whose hints stand before the actions', and those that come after.
func (s *resultScreen) messageBindings(m *message.Copy) (first, later []ui.Binding) {
	c, redraw := s.invocation.console, func() {} // any key is followed by a frame
	open := ui.Binding{
		Keys: []string{enterKey}, Hint: "open", Help: "Read the message in full", Do: func() { s.openMessage(m) },
	}
	first = []ui.Binding{open, s.form.Binding(redraw), s.findBinding(), s.causesBinding(), s.groupBinding()}
	later = slices.Concat(c.exportBindings(m), c.ccsidBindings(m, redraw))
	return first, append(later, s.formatBinding(redraw), s.jqBinding())
}

// paneKey is all that the pane depends on. A body is decoded once for it, and not for each frame.
type paneKey struct {
	message       *message.Copy
	form          message.Form
	width, height int
	timeLeft      string
	version       message.Version
}

func (s *resultScreen) drawMessage(width, height int) []ui.Line {
	row := s.Selected()
	if row == nil || row.message == nil || height < paneHeight {
		return nil
	}
	if s.shape == admin.Stream {
		height /= 2
	} else {
		height = max(height/2, height-s.Len()-2)
	}
	history := describeHit(row.hit, width)
	pane := s.paneOf(row, width, height-len(history))
	return slices.Concat(pane[:1], history, pane[1:]) // under the pane's rule
}

func (s *resultScreen) paneOf(row *resultRow, width, height int) []ui.Line {
	if key := (paneKey{
		row.message, s.form, width, height, row.message.TimeLeft(), row.message.Version(),
	}); key != s.paneKey {
		var whole bool
		s.pane, whole = row.message.Pane(s.form, width, height)
		s.paneKey = key
		if !whole {
			s.paneKey = paneKey{}
		}
	}
	return s.pane
}

func isSearchable(row *resultRow) bool { return row.message == nil || row.message.IsReadable() }

// takeReadings has the filter and the order follow the bodies that were read, and the format that
// was chosen, since the last frame.
func (s *resultScreen) takeReadings() {
	shelf := s.invocation.shelf
	switch {
	case s.readAs != shelf.Format:
		s.SetFilter(s.Filter())
		if s.jq != nil && s.jq.passes > 0 { // its misses are those of the other format
			s.showJQ(newJQColumn(s.jq.expression, s.jq.field))
		}
	case s.deliveries != shelf.Deliveries:
		s.Refilter()
	}
	s.readAs, s.deliveries = shelf.Format, shelf.Deliveries
}

// inHand is a row with its reader, for use in the background.
type inHand struct {
	*resultRow
	reader  content.Reader
	version message.Version
}

func takeInHand(rows []*resultRow) (taken []inHand) {
	for _, row := range rows {
		if row.message != nil {
			taken = append(taken, inHand{row, row.message.Reader(), row.message.Version()})
		}
	}
	return taken
}

func (h inHand) read() *content.Content { return h.reader.Read(*h.message.Message) }

// whenCurrent waits for the cells that have not been on the screen.
func (s *resultScreen) whenCurrent(then func()) {
	if s.Unsearched() > 0 {
		s.invocation.console.shell.NotNow("the filter is still reading")
		return
	}
	if s.jq != nil && s.jq.busy {
		s.invocation.console.shell.NotNow("the column " + s.jq.expression + " is still being read")
		return
	}
	unread := slices.DeleteFunc(takeInHand(s.Rows()), func(h inHand) bool {
		return h.message.IsQuick() || h.message.HasCell()
	})
	if len(unread) == 0 {
		then()
		return
	}
	s.invocation.console.await("Reading "+admin.Plural(len(unread), "message"), func(ctx context.Context) func() {
		var cells []string
		for i := 0; i < len(unread) && ctx.Err() == nil; i++ {
			cells = append(cells, message.CellOf(unread[i].read()))
		}
		return func() {
			for i, cell := range cells {
				unread[i].message.SetCell(cell, unread[i].version)
			}
			then()
		}
	})
}
