package views

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/ui"
)

// grouper sorts a message into a group. It runs in the background.
type grouper func(ctx context.Context, reader content.Reader, message backend.Message) (string, error)

// pastLimit is the group of the messages whose bodies are past a limit of the search.
const pastLimit = "(too large to search)"

// sortInto groups the rows shown, away from the screen's goroutine, since a jq expression may be slow.
func (s *resultScreen) sortInto(form *ui.Form, key grouper, done func(groups map[string][]resultRow)) {
	c, rows := s.invocation.console, slices.Clone(s.Rows())
	readers := make([]content.Reader, len(rows))
	for i, row := range rows {
		readers[i] = row.message.Reader()
	}
	ctx, cancel := context.WithCancel(c.ctx)
	progress := &ui.Progress{Title: messagesTitle, Note: "Reading " + english.Plural(len(rows), "message", ""), Cancel: cancel}
	c.shell.OpenProgress(progress)
	c.shell.Go(func() {
		groups := map[string][]resultRow{}
		var failure error
		for i := 0; i < len(rows) && ctx.Err() == nil && failure == nil; i++ {
			name, err := key(ctx, readers[i], *rows[i].message.Message)
			if errors.Is(err, search.ErrBodyPastLimit) {
				name = pastLimit
			} else {
				failure = err
			}
			groups[name] = append(groups[name], *rows[i])
		}
		c.shell.Post(c.ctx, func() {
			defer cancel()
			c.shell.Close(progress)
			if ctx.Err() == nil && failure != nil {
				form.Refuse(sentence(failure))
			} else if ctx.Err() == nil {
				c.shell.Close(form)
				done(groups)
			}
		})
	})
}

// openPart shows some of the rows, on a screen that acts as the whole list does.
func (s *resultScreen) openPart(what string, rows []resultRow) {
	part := &resultScreen{
		invocation: s.invocation, title: s.title, kind: s.kind, shape: admin.List, form: s.form, whole: s,
		part: strings.TrimSpace(s.part + " · " + what), Table: newResultTable(messageColumns(rows)),
	}
	part.Replace(slices.DeleteFunc(slices.Clone(rows), func(row resultRow) bool { return row.gone }))
	s.invocation.console.shell.Push(part)
}

func (s *resultScreen) findBinding() ui.Binding {
	return ui.Binding{Keys: []string{"f"}, Hint: "find", Help: "Find messages by jq or a regular expression", Do: func() {
		var form *ui.Form
		form = ui.NewForm("Find among the messages shown", []ui.Field{
			{Name: "jq", Help: `A test of the unwrapped body, such as .total > 100; $attributes and $message are there too`},
			{Name: "grep", Help: "A regular expression, tried on the body, as stored and unwrapped, and on the attributes"},
		}, func(values []string) {
			query, err := search.Compile(values[1], values[0])
			if err != nil {
				form.Refuse(sentence(err))
				return
			}
			s.sortInto(form, func(_ context.Context, reader content.Reader, message backend.Message) (string, error) {
				passes, err := query.Test(reader.Read(message), nil)
				return strconv.FormatBool(passes), err
			}, func(groups map[string][]resultRow) {
				what := strings.TrimSpace(strings.Join(values, " "))
				if left := len(groups[pastLimit]); left > 0 {
					what += " · " + english.Plural(left, "message", "") + " too large to search"
				}
				s.openPart(what, groups["true"])
			})
		})
		s.invocation.console.shell.Open(form)
	}}
}
