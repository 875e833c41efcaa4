package views

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/csv"
	"io"
	"strings"
	"unicode/utf8"

	"qdesk/admin"
	"qdesk/codec/safetext"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// tabular is a screen with a table.
type tabular interface{ Records() [][]string }

func (c *console) csvBindings() []ui.Binding {
	if _, ok := c.shell.Top().(tabular); !ok {
		return nil
	}
	return []ui.Binding{{
		Keys: []string{"ctrl+e"}, Help: "Export the table as shown, as CSV", Do: func() { c.export(nil) },
	}}
}

// export writes the top screen's table to a new file, which a form asks for unless words name it.
func (c *console) export(words []string) {
	if screen, polled := c.shell.Top().(interface{ whenCurrent(func()) }); polled {
		screen.whenCurrent(func() { c.exportShown(words) })
		return
	}
	c.exportShown(words)
}

func (c *console) exportShown(words []string) {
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
	d := requestDraft{action: export{data, what, what}.action("export the table"), args: admin.Args{}}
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

// exportBindings hand over the body as it is stored, whatever the screen shows.
func (c *console) exportBindings(m *message.Copy) []ui.Binding {
	copyBody := c.copyBinding("the body", func() string { return string(m.Body) })
	if !utf8.Valid(m.Body) {
		copyBody = c.copyBinding("the body as base64", func() string { return base64.StdEncoding.EncodeToString(m.Body) })
	}
	copyBody.Hint = "copy"
	return []ui.Binding{
		copyBody, c.saveBinding("save the body", "Save the body's exact bytes to a file", nil, func() export {
			return export{m.Body, admin.Plural(len(m.Body), "byte"), "the body, as it is stored"}
		}),
	}
}

// export is something on screen, as the bytes of a file.
type export struct {
	data []byte
	// amount is for the outcome, as in "3 lines of the log", and content for the form.
	amount, content string
}

// saveBinding asks for a file, and takes what goes into it when the key is pressed.
func (c *console) saveBinding(command, help string, suggested admin.Args, take func() export) ui.Binding {
	binding := ui.Binding{Keys: []string{"ctrl+s"}, Hint: "save", Help: help, Group: ui.ActionGroup, Do: func() {
		c.launch(requestDraft{action: take().action(command), args: admin.Args{}, suggested: suggested}, true)
	}}
	if c.caller.Remote {
		binding.Unavailable = notRemotely(command)
	}
	return binding
}

// action writes a new file. As an action it passes the core's guard, which keeps a remote caller
// from the server's files.
func (e export) action(command string) *admin.Action {
	return &admin.Action{
		Command: command, LocalOnly: true,
		Params: []admin.Param{{
			Name: "file", Type: admin.OutputFile, Positional: true, Required: true, Help: "A new file for " + e.content,
		}},
		Plan: func(_ context.Context, call *admin.Call) (admin.Plan, error) {
			return admin.Plan{Run: func(context.Context) error {
				name := call.Args.Text("file")
				write := func(file io.Writer) error {
					_, err := file.Write(e.data)
					return err
				}
				if err := call.Save(name, write); err != nil {
					return err
				}
				return call.Done(name, "saved %s to %s", e.amount, name)
			}}, nil
		},
	}
}
