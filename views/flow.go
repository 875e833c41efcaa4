package views

import (
	"slices"

	"qdesk/admin"
	"qdesk/admin/flow"
	"qdesk/ui"
)

// showFlow shows the whole map. The action's bare name would narrow it to the selected object.
func (c *console) showFlow([]string) {
	action, _ := c.core.Actions().Find([]string{"flow"})
	c.launch(draft{action: action, context: c.scope, args: admin.Args{}, spelledOut: true}, false)
}

func isFlow(result admin.Result) bool {
	_, is := admin.Items[flow.Edge](result)
	return is
}

// newFlowTable keeps a tree readable: its lines stay in order, and are cut at their ends.
func (c *console) newFlowTable(columns []ui.Column[resultRow]) *ui.Table[resultRow] {
	columns[0].Shrink, columns[0].Prose = 40, true
	table := newResultTable(slices.Insert(columns, 2, productionColumn(c, func(row *resultRow) []string {
		edges, _ := admin.Items[flow.Edge](row.result)
		return []string{edges[row.index].To.Context}
	})))
	table.KeepOrder = true
	return table
}
