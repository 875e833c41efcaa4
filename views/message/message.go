// Package message shows one message: in a cell, in the pane under its list, and on a page.
package message

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/snsmsg"
	"qdesk/messages/content"
	"qdesk/themes"
	"qdesk/ui"
)

// Copy is a message as it was when it was read. Showing, searching and
// grouping it never go back to its queue.
type Copy struct {
	*backend.Message
	// Queue is what was known of its queue's limits. It is never nil.
	Queue *backend.Queue
	// Own has the formats of its queue, and any character set that the operator chose for it.
	Own content.Reader
	// Shelf is that of its list. It is never nil.
	Shelf *Shelf

	// cell is the start of the body, as it was read with cellOf.
	cell   string
	cellOf *Version
	// kept and wanted are the shelf's.
	kept   *reading
	wanted bool
}

// Version changes when a body must be read again.
type Version struct {
	as    *content.Format
	ccsid int32
}

// Version is all that the operator chose about this body.
func (m *Copy) Version() Version { return Version{m.Shelf.Format, m.Own.CCSID} }

// Reader is how the body is read now.
func (m *Copy) Reader() content.Reader {
	reader := m.Own
	reader.As = m.Shelf.Format
	return reader
}

// IsQuick reports whether a reading can neither run a program, nor open a schema, nor take long.
func (m *Copy) IsQuick() bool {
	return len(m.Own.Formats) == 0 && len(m.Body) <= quickBytes
}

func (m *Copy) isKept() bool { return m.kept != nil && m.kept.version == m.Version() }

// IsReadable reports whether the body can be had without a wait. If not, it will be read in the background.
func (m *Copy) IsReadable() bool {
	if m.IsQuick() || m.isKept() {
		return true
	}
	m.Shelf.want(m)
	return false
}

// read is for a message that IsReadable.
func (m *Copy) read() *content.Content {
	if m.isKept() {
		return m.kept.body
	}
	return m.Reader().Read(*m.Message)
}

// Receives is the receive count, against the limit where there is one.
func (m *Copy) Receives() (string, themes.Tone) {
	count, limit := m.ReceiveCount, m.Queue.MaxReceives
	switch {
	case !count.Known || limit.N <= 0:
		return count.Value().String(), themes.Plain
	case count.N >= limit.N:
		return ui.Grouped(count.N) + " of " + ui.Grouped(limit.N), themes.Bad
	}
	return ui.Grouped(count.N) + " of " + ui.Grouped(limit.N), themes.Plain
}

// TimeLeft is how long the queue will keep the message, or "".
func (m *Copy) TimeLeft() string {
	if m.SentAt.IsZero() || m.Queue.RetentionSeconds.N <= 0 {
		return ""
	}
	return ui.Age(time.Until(m.SentAt.Add(time.Duration(m.Queue.RetentionSeconds.N) * time.Second)))
}

// Cell is the start of the body, for a table.
func (m *Copy) Cell() string {
	if !m.HasCell() {
		if !m.IsReadable() {
			return "…"
		}
		m.SetCell(CellOf(m.read()), m.Version())
	}
	return m.cell
}

// HasCell reports whether the cell has been read as the operator now wants it.
func (m *Copy) HasCell() bool { return m.cellOf != nil && *m.cellOf == m.Version() }

// SetCell takes a cell that was read elsewhere.
func (m *Copy) SetCell(cell string, of Version) { m.cell, m.cellOf = cell, &of }

// CellOf is the start of a body.
func CellOf(body *content.Content) string {
	cell := body.Cell(cellLimit)
	if strings.Contains(cell, "&") && body.Format() == content.XML {
		return unescapeXML(cell)
	}
	return cell
}

// SearchText is what the filter reads beyond the cells, of a message that IsReadable.
func (m *Copy) SearchText() string {
	if m.isKept() {
		return m.kept.text
	}
	return searchText(m.read())
}

func searchText(body *content.Content) string {
	texts, _ := body.Texts() // past a limit, the filter reads what there is
	for _, attribute := range body.Attributes() {
		texts = append(texts, []byte(attribute.Name+"="+attributeText(attribute)))
	}
	return string(bytes.Join(texts, []byte("\n")))
}

func attributeText(attribute backend.Attribute) string {
	attribute.Value = attribute.Value[:min(len(attribute.Value), pageLimit)]
	return content.AttributeText(attribute)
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
func (m *Copy) describe(details ui.Document, envelope *snsmsg.Envelope) ui.Document {
	var text ui.Document
	text.Add("id", themes.Plain, m.ID)
	if !m.SentAt.IsZero() {
		text.Add("sent_at", themes.Plain, m.SentAt.Local().Format(time.DateTime+".000 MST"))
	}
	text.Add("time left", themes.Plain, m.TimeLeft())
	text.Add("sequence", themes.Plain, m.Sequence)
	text.Add("group_id", themes.Plain, m.GroupID)
	text.Add("dedup_id", themes.Plain, m.DedupID)
	receives, tone := m.Receives()
	text.Add("receive_count", tone, receives)
	text.Add("receipt", themes.Plain, m.Receipt)
	text = append(text, details...)
	if len(m.Attributes) > 0 {
		text.Section("Attributes")
		text = append(text, describeAttributes(m.Attributes)...)
	}
	if envelope != nil {
		text.Section(content.SNS.Title)
		text.Add("topic", themes.Plain, envelope.TopicARN)
		text.Add("subject", themes.Plain, envelope.Subject)
		text.Add("published", themes.Plain, envelope.Timestamp)
		text = append(text, describeAttributes(envelope.Attributes())...)
	}
	return text
}

// Pane is the message under its list: one line of facts, one of attributes, and the body.
// Until it is whole, it is to be asked for again.
func (m *Copy) Pane(form Form, width, height int) (pane []ui.Line, whole bool) {
	body := m.show(form)
	var facts ui.Line
	fact := func(label string, tone themes.Tone, value string) {
		if value != "" {
			facts = append(facts, ui.Muted(label+" "), ui.Text(tone, value), ui.Space(2))
		}
	}
	receives, tone := m.Receives()
	fact("receives", tone, receives)
	fact("time left", themes.Plain, m.TimeLeft())
	fact("dead letter from", themes.Plain, content.DeadLetterSource(m.Message))
	lines := slices.DeleteFunc([]ui.Line{facts, attributesLine(body.Attributes())},
		func(line ui.Line) bool { return len(line) == 0 })
	lines = append(lines,
		ui.OutlineLines(append(body.nodes(width-2, previewLimit), fieldNodes(body.Headers())...), width-2, height)...)

	note := ui.Line{ui.Text(themes.Key, body.steps)}
	if len(lines) >= height {
		note = append(note, ui.Muted(" · enter for more"))
	}
	return ui.Fill(append([]ui.Line{ui.Rule("Message", note, width)}, ui.Indent(lines, 1)...), height), !body.pending
}

// Page is the whole of a message.
type Page struct {
	*ui.Outline
	pending bool
}

// Page is in the form of the moment. Details are its system's own facts.
func (m *Copy) Page(form *Form, details ui.Document) *Page {
	page := &Page{}
	page.Outline = ui.NewOutline(strings.TrimSpace("Message "+m.ID), func(width int) []ui.Node {
		body := m.show(*form)
		page.pending = body.pending
		var heading ui.Document
		heading.Section("Body, " + ui.Bytes(len(m.Body)) + " · " + body.steps)
		nodes := append(ui.Leaves(m.describe(details, body.Envelope).Lines(width)), fieldNodes(body.Headers())...)
		return slices.Concat(nodes, ui.Leaves(append([]ui.Line{nil}, heading.Lines(width)...)), body.nodes(width, pageLimit))
	})
	return page
}

// Draw implements [ui.Screen].
func (p *Page) Draw(width, height int) []ui.Line {
	if p.pending {
		p.Rebuild()
	}
	return p.Outline.Draw(width, height)
}
