package views

import (
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/codec/body"
	"qdesk/messages/search"
	"qdesk/themes"
	"qdesk/ui"
)

// localCopy is a message as it was when it was read. Showing, searching and
// grouping it never go back to its queue.
type localCopy struct {
	*backend.Message
	// queue is what was known of its queue's limits. It is never nil.
	queue *backend.Queue
	// cell is the start of the unwrapped body, once it has been drawn.
	cell string
	// ccsid is the character set that the operator chose for an IBM MQ body, or 0.
	ccsid int32
	// rows is shared by the messages of one list. It may be nil.
	rows *rowChoice
}

// receives is the receive count, against the limit where there is one.
func (m *localCopy) receives() (string, themes.Tone) {
	count, limit := m.ReceiveCount, m.queue.MaxReceives
	switch {
	case !count.Known || limit.N <= 0:
		return count.Value().String(), themes.Plain
	case count.N >= limit.N:
		return ui.Grouped(count.N) + " of " + ui.Grouped(limit.N), themes.Bad
	}
	return ui.Grouped(count.N) + " of " + ui.Grouped(limit.N), themes.Plain
}

// timeLeft is how long the queue will keep the message, or "".
func (m *localCopy) timeLeft() string {
	if m.SentAt.IsZero() || m.queue.RetentionSeconds.N <= 0 {
		return ""
	}
	return ui.Age(time.Until(m.SentAt.Add(time.Duration(m.queue.RetentionSeconds.N) * time.Second)))
}

func (m *localCopy) bodyCell() string {
	if cell := m.rowCell(); cell != "" {
		return cell
	}
	if m.cell == "" {
		data := m.Body
		if parts, isMQ := m.mqReading(); isMQ {
			data = mqCell(parts)
		}
		data = body.Unwrap(data).Data
		m.cell = cmp.Or(tibrvCell(data), string(data[:min(len(data), cellLimit)]))
	}
	return m.cell
}

// searchText is what the filter reads beyond the cells.
func (m *localCopy) searchText() string {
	content := search.Content(*m.Message)
	if len(content.Layers) == 0 && len(m.Attributes) == 0 {
		return string(m.Body)
	}
	return string(content.Data) + "\n" + attributesLine(m.Attributes).String() + "\n" + attributesLine(published(content.Envelope)).String()
}

// published is the attributes inside an SNS envelope, which may be nil.
func published(envelope *body.Envelope) []backend.Attribute {
	if envelope == nil {
		return nil
	}
	var attributes []backend.Attribute
	for _, name := range slices.Sorted(maps.Keys(envelope.MessageAttributes)) {
		attribute := envelope.MessageAttributes[name]
		attributes = append(attributes, backend.Attribute{Name: name, Type: attribute.Type, Value: attribute.Bytes()})
	}
	return attributes
}

func attributeText(attribute backend.Attribute) string {
	value := attribute.Value[:min(len(attribute.Value), pageLimit)]
	if attribute.BaseType() == backend.BinaryType {
		return "0x" + hex.EncodeToString(value)
	}
	return string(value)
}

func attributesLine(attributes []backend.Attribute) ui.Line {
	var line ui.Line
	for _, attribute := range attributes {
		line = append(line, ui.Muted(attribute.Name+"="), ui.Plain(attributeText(attribute)), ui.Space(2))
	}
	return line
}

func describeAttributes(attributes []backend.Attribute) ui.Document {
	var text ui.Document
	for _, attribute := range attributes {
		label := attribute.Name
		if attribute.Type != backend.StringType {
			label += " (" + attribute.Type + ")"
		}
		text = append(text, ui.Paragraph{Label: label, Text: attributeText(attribute)})
	}
	return text
}

// describe is everything about the message but its body.
func (m *localCopy) describe(envelope *body.Envelope) ui.Document {
	var text ui.Document
	text.Add("id", themes.Plain, m.ID)
	if !m.SentAt.IsZero() {
		text.Add("sent_at", themes.Plain, m.SentAt.Local().Format(fullTime))
	}
	text.Add("time left", themes.Plain, m.timeLeft())
	text.Add("sequence", themes.Plain, m.Sequence)
	text.Add("group_id", themes.Plain, m.GroupID)
	text.Add("dedup_id", themes.Plain, m.DedupID)
	receives, tone := m.receives()
	text.Add("receive_count", tone, receives)
	text.Add("receipt", themes.Plain, m.Receipt)
	text = append(text, describeFields(m.Details)...)
	if len(m.Attributes) > 0 {
		text.Section("Attributes")
		text = append(text, describeAttributes(m.Attributes)...)
	}
	if envelope != nil {
		text.Section(string(body.SNS))
		text.Add("topic", themes.Plain, envelope.TopicARN)
		text.Add("subject", themes.Plain, envelope.Subject)
		text.Add("published", themes.Plain, envelope.Timestamp)
		text = append(text, describeAttributes(published(envelope))...)
	}
	return text
}

// pane is the message under its list: one line of facts, one of attributes, and the body.
func (m *localCopy) pane(form bodyForm, width, height int) []ui.Line {
	content := readBody(m, form)
	var facts ui.Line
	fact := func(label string, tone themes.Tone, value string) {
		if value != "" {
			facts = append(facts, ui.Muted(label+" "), ui.Text(tone, value), ui.Space(2))
		}
	}
	receives, tone := m.receives()
	fact("receives", tone, receives)
	fact("time left", themes.Plain, m.timeLeft())
	source := m.Details.Get(backend.DeadLetterSourceDetail).String()
	fact("dead letter from", themes.Plain, source[strings.LastIndex(source, ":")+1:])
	lines := slices.DeleteFunc([]ui.Line{facts, attributesLine(append(published(content.Envelope), m.Attributes...))},
		func(line ui.Line) bool { return len(line) == 0 })
	lines = append(lines, ui.OutlineLines(append(content.nodes(width-2, previewLimit), mqNodes(content.headers)...), width-2, height)...)

	note := ui.Line{ui.Text(themes.Key, content.steps(form))}
	if len(lines) >= height {
		note = append(note, ui.Muted(" · enter for more"))
	}
	return ui.Fill(append([]ui.Line{ui.Rule("Message", note, width)}, ui.Indent(lines, 1)...), height)
}

func (c *console) openMessage(m *localCopy, form bodyForm) {
	page := ui.NewOutline(strings.TrimSpace("Message "+m.ID), func(width int) []ui.Node {
		content := readBody(m, form)
		text := m.describe(content.Envelope)
		var heading ui.Document
		heading.Section("Body, " + ui.Bytes(len(m.Body)) + " · " + content.steps(form))
		nodes := append(ui.Leaves(text.Lines(width)), mqNodes(content.headers)...)
		return slices.Concat(nodes, ui.Leaves(append([]ui.Line{nil}, heading.Lines(width)...)), content.nodes(width, pageLimit))
	})
	page.Extra = append(c.exportBindings(m), formBinding(&form, page.Rebuild))
	page.Extra = append(page.Extra, c.ccsidBindings(m, page.Rebuild)...)
	page.Extra = append(page.Extra, c.rowBindings(m, page.Rebuild)...)
	c.shell.Push(page)
}

func formBinding(form *bodyForm, changed func()) ui.Binding {
	return ui.Binding{Keys: []string{"x"}, Hint: "raw/hex", Help: "Show the body as stored, then in hex, then decoded again", Do: func() {
		*form = form.next()
		changed()
	}}
}
