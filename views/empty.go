package views

import (
	"qdesk/themes"
	"qdesk/ui"
)

// drawRows draws a table, or says why there is nothing in it.
func drawRows[T any](table *ui.Table[T], width, height int, empty func() ui.Document) []ui.Line {
	var text ui.Document
	switch {
	case len(table.Rows()) > 0:
		warning := table.OldFilterWarning(width)
		return append(warning, table.Draw(width, height-len(warning))...)
	case table.Unsearched() > 0:
		text = ui.Document{{Text: "Reading…", Tone: themes.Muted}}
	case table.Len() > 0:
		text = ui.Document{{Text: "Nothing matches /" + table.Filter()}, {Text: "esc clears the filter", Tone: themes.Muted}}
	default:
		text = empty()
	}
	return ui.Centre(text.Lines(min(width-4, 76)), width, height)
}

// advice is the text of an empty screen: what is missing, what to type, and how to see more.
func (c *console) advice(headline string, steps ...ui.Paragraph) ui.Document {
	text := append(ui.Document{{Text: headline, Tone: themes.Strong}, {}}, steps...)
	if c.scope != "" && len(c.contextNames()) > 1 {
		text = append(text, ui.Offer(":ctx all", "shows the other contexts too"))
	}
	if !c.caller.Remote {
		text = append(text, ui.Offer(":context add", "connects to SQS, IBM MQ, Rendezvous or NATS"), ui.Paragraph{},
			ui.Paragraph{Text: "Your systems and nodes go in " + c.core.Settings().Paths.Settings, Tone: themes.Muted},
			ui.Paragraph{Text: "To look around with live traffic, run: qdesk demo", Tone: themes.Muted})
	}
	return text
}
