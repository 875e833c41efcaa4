package views

import (
	"qdesk/themes"
	"qdesk/ui"
)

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
