package views

import (
	"maps"

	"qdesk/admin"
	"qdesk/ui"
)

const viewsVersion = 1

// viewsFile is the views' arrangements as they are kept between local runs, by title.
type viewsFile struct {
	Version int                       `json:"version"`
	Views   map[string]ui.Arrangement `json:"views"`
}

// viewMemory is how the operator left each view. Its zero value is empty.
type viewMemory struct {
	stored, changed map[string]ui.Arrangement
	// unread is why the file could not be loaded, or nil.
	unread error
}

// listMemory is how each queue's messages were left. It never reaches a disk:
// its filters and expressions are about bodies.
type listMemory struct {
	viewMemory
	jq map[rowKey]*jqColumn
}

// rememberIn arranges a table as the view of that name was left, and notes each change.
func rememberIn[T any](memory *viewMemory, name string, table *ui.Table[T]) {
	for _, known := range []map[string]ui.Arrangement{memory.stored, memory.changed} {
		if arrangement, has := known[name]; has {
			table.Restore(arrangement)
		}
	}
	table.Rearranged = func(arrangement ui.Arrangement) {
		if memory.changed == nil {
			memory.changed = map[string]ui.Arrangement{}
		}
		memory.changed[name] = arrangement
	}
}

func (m *viewMemory) load(path string) {
	file, err := readState[viewsFile](path, viewsVersion)
	m.stored, m.unread = file.Views, err
}

// save reads the file again, since another console may have ended meanwhile. One that it cannot read stays as it is.
func (m *viewMemory) save(path string) error {
	if len(m.changed) == 0 {
		return nil
	}
	file, err := readState[viewsFile](path, viewsVersion)
	if err != nil {
		return err
	}
	views := map[string]ui.Arrangement{}
	maps.Copy(views, file.Views)
	for name, arrangement := range m.changed {
		if mayHoldSecret(arrangement.Filter) {
			arrangement.Filter = ""
		}
		views[name] = arrangement
	}
	return writeState(path, viewsFile{viewsVersion, views})
}

// takeUpLastVisit arranges the trash, or a look at a queue, as it was left. Messages that are taken or tailed
// start whole, since a filter would hide the only sight of them.
func (s *resultScreen) takeUpLastVisit(rows []resultRow) {
	c, queue := s.invocation.console, s.invocation.queueListed()
	switch {
	case s.kind == admin.OnTrash:
		rememberIn(&c.views, s.title, s.Table)
	case s.kind == admin.OnMessage && queue.name != "":
		if last := c.lists.jq[queue]; last != nil {
			s.jq = newJQColumn(last.expression, last.field)
			s.SetColumns(s.columnsFor(rows))
		}
		if s.invocation.request.action.Look {
			rememberIn(&c.lists.viewMemory, queue.context+"/"+queue.name, s.Table)
		}
	}
}
