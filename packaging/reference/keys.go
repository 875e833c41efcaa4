package main

import (
	"maps"
	"slices"

	"qdesk/admin"
)

func keysPage(table admin.Table) *page {
	p := newPage("Keys", "The default key of each action, by the kind of row that is selected. "+
		"[The console](../console.md) has the keys for moving about, and `?` lists those of the current screen.")
	rows := map[admin.ObjectKind][][]string{}
	for _, action := range table {
		for _, kind := range action.On {
			if action.Key != "" {
				rows[kind] = append(rows[kind], []string{
					code(action.Key), commandLink("commands.md", action.Command), prose(action.Summary),
				})
			}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(rows)) {
		p.block("## " + string(kind))
		p.table([]string{"Key", "Command", "Does"}, rows[kind])
	}
	return p
}
