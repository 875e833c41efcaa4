package views

import (
	"qdesk/admin"
	"qdesk/admin/actions/topics"
	"qdesk/ui"
)

// showTraffic replaces the tree of subjects with its next reading. The cursor and the filter stay.
func (s *resultScreen) showTraffic(result admin.Result, rows []resultRow) {
	if s.shape == admin.Stream {
		columns, filter := cellColumns(result.Header(), nil), s.Filter()
		for i, declared := range topics.TrafficLayout {
			columns[i].Priority, columns[i].Shrink, columns[i].Prose = declared.Priority, declared.Shrink, i > 0
			if declared.Shrink == 0 {
				columns[i].Number = func(*resultRow) int64 { return 0 } // aligns them; a tree is never sorted
			}
		}
		s.kind, s.title, s.shape = "", "Traffic", admin.List
		s.Table = ui.NewTable(columns, func(row *resultRow) string {
			talker, _ := itemOf[topics.Talker](row)
			return string(talker.Kind) + " " + talker.Subject
		})
		s.KeepOrder = true
		s.SetFilter(filter)
	}
	s.received += len(rows)
	s.Replace(rows)
}

// trafficBindings tail the selected subject or branch.
func (s *resultScreen) trafficBindings() (bindings []ui.Binding) {
	c := s.invocation.console
	talker, isTalker := itemOf[topics.Talker](s.Selected())
	if !isTalker {
		return nil
	}
	for _, action := range c.core.Actions().On(admin.OnTopic) {
		if action.Follows && !action.Creates {
			binding := c.bind(action, named(admin.OnTopic, s.invocation.request.context, talker.Subject))
			binding.Keys = []string{"t"}
			bindings = append(bindings, binding)
		}
	}
	return bindings
}
