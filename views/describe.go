package views

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func describeResults(results []admin.Result) ui.Document {
	var text ui.Document
	for _, result := range results {
		for i := range result.Len() {
			if len(text) > 0 {
				text = append(text, ui.Paragraph{})
			}
			text = append(text, describeItem(result, i)...)
		}
	}
	return text
}

func describeItem(result admin.Result, i int) ui.Document {
	fields, err := admin.FieldsOf(result, i)
	if err != nil {
		return explain(err)
	}
	return describeFields(fields)
}

func describeFields(fields backend.Fields) ui.Document {
	var text ui.Document
	for _, field := range fields {
		value := cmp.Or(field.Value.String(), backend.UnknownText)
		if field.Value.IsDocument() {
			value = indented([]byte(value))
		}
		text.Add(field.Name, themes.Plain, value)
	}
	return text
}

// describePreview colours the lines of a diff.
func describePreview(lines []string) ui.Document {
	var text ui.Document
	if len(lines) > 0 {
		text = ui.Document{{}}
	}
	for _, line := range lines {
		text = append(text, ui.Paragraph{Text: line, Tone: diffTone(line)})
	}
	return text
}

func diffTone(line string) themes.Tone {
	return map[string]themes.Tone{"+": themes.Good, "-": themes.Bad}[line[:min(len(line), 1)]]
}

// indented lays JSON out on lines, and leaves anything else as it is. So it does
// with JSON that could nest so deep that the indentation would dwarf it.
func indented(data []byte) string {
	const mostOpenings = 2_000
	var out bytes.Buffer
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) > mostOpenings ||
		json.Indent(&out, data, "", "  ") != nil {
		return string(data)
	}
	return out.String()
}

func capitalised(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// explain is an error with its codes and what to do next.
func explain(err error) ui.Document {
	described := backend.Describe(err)
	var text ui.Document
	text.Add("", themes.Plain, backend.Tell(err))
	text.Add("Code", themes.Plain, described.Code)
	text.Add("Vendor code", themes.Plain, described.VendorCode)
	text.Add("Next", themes.Accent, described.Hint)
	return text
}

// sentence is an error and its hint on one line.
func sentence(err error) string {
	described := backend.Describe(err)
	if described.Hint == "" {
		return backend.Tell(err)
	}
	return backend.Tell(err) + "; " + described.Hint
}

func (c *console) complain(err error) { c.shell.Say(themes.Bad, sentence(err)) }

func (c *console) sayUnchanged() { c.shell.Say(themes.Muted, "Cancelled; nothing was changed") }

func (c *console) showPage(title string, text ui.Document) { c.shell.Push(c.newPage(title, text)) }

func (c *console) newPage(title string, text ui.Document) *ui.Pager {
	page := ui.NewPager(title, text.Lines)
	binding := c.copyBinding("the page", text.String)
	binding.Hint = "copy"
	page.Extra = []ui.Binding{binding}
	return page
}
