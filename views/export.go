package views

import (
	"bytes"
	"encoding/csv"
	"strings"

	"qdesk/admin"
	"qdesk/codec/safetext"
	"qdesk/themes"
	"qdesk/ui"
)

// tabular is a screen with a table.
type tabular interface{ Records() [][]string }

func (c *console) csvBindings() []ui.Binding {
	if _, ok := c.shell.Top().(tabular); !ok {
		return nil
	}
	return []ui.Binding{{Keys: []string{"ctrl+e"}, Help: "Export the table as shown, as CSV", Do: func() { c.export(nil) }}}
}

// export writes the top screen's table to a new file, which a form asks for unless words name it.
func (c *console) export(words []string) {
	var records [][]string
	if screen, ok := c.shell.Top().(tabular); ok {
		records = screen.Records()
	}
	if len(records) == 0 {
		c.shell.Say(themes.Warn, "There are no rows here to export")
		return
	}
	data, what := encodeCSV(records), admin.Plural(len(records)-1, "row")+" as CSV"
	if c.caller.Remote {
		c.shell.Copy(what, string(data))
		return
	}
	d := draft{action: saveFileAction("export the table", what, "A new file for "+what, data), args: admin.Args{}}
	if len(words) > 0 {
		d.args["file"] = []string{strings.Join(words, " ")}
	}
	c.launch(d, d.isIncomplete())
}

func encodeCSV(records [][]string) []byte {
	for _, record := range records {
		for i, cell := range record {
			record[i] = safetext.Cell(safetext.Line(cell))
		}
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(records) // a buffer takes everything
	return out.Bytes()
}
