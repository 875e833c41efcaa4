package views

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"qdesk/admin"
	"qdesk/messages/search"
	"qdesk/ui"
)

// openPart shows some of the rows, on a screen that acts as the whole list does.
func (s *resultScreen) openPart(what string, rows []resultRow, misses []string) *resultScreen {
	part := &resultScreen{
		invocation: s.invocation, title: s.title, kind: s.kind, shape: admin.List, form: s.form, whole: s,
		misses: slices.Concat(s.misses, misses), cause: s.cause, jq: s.jq,
		part: strings.TrimSpace(strings.TrimSuffix(s.part+" · "+what, " · ")), Table: newResultTable(s.columnsFor(rows)),
	}
	part.Restore(ui.Arrangement{Columns: s.Arrangement().Columns})
	part.Replace(slices.DeleteFunc(slices.Clone(rows), func(row resultRow) bool { return row.gone }))
	s.invocation.console.shell.Push(part)
	return part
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
			s.sortInto(form, func(_ context.Context, row inHand, misses *search.Misses) (string, error) {
				passes, err := query.Test(row.read(), misses)
				return strconv.FormatBool(passes), err
			}, func(result sorted) {
				what := strings.TrimSpace(strings.Join(values, " "))
				if left := len(result.groups[pastLimit]); left > 0 {
					what += " · " + admin.Plural(left, "message") + " too large to search"
				}
				s.openPart(what, result.groups[groupKey{name: "true"}], result.misses)
			})
		})
		s.invocation.console.shell.Open(form)
	}}
}
