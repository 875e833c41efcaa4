package views

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	messagesTitle = "Messages"
	// The bytes of a body that a table cell, the pane and the page show.
	cellLimit    = 400
	previewLimit = 4 << 10
	pageLimit    = 1 << 20
)

// messageColumns leaves out the columns in which the first rows have nothing.
func messageColumns(first []resultRow) []ui.Column[resultRow] {
	text := func(cell func(*backend.Message) string) func(*resultRow) string {
		return func(row *resultRow) string { return cell(row.message) }
	}
	columns := []ui.Column[resultRow]{
		{Title: "SEQ", Priority: 5, Text: text(func(m *backend.Message) string {
			if m.Sequence == m.ID {
				return ""
			}
			return m.Sequence
		})},
		{Title: "ID", Priority: 2, Shrink: 13, Text: text(func(m *backend.Message) string { return m.ID })},
		{Title: "SENT", Priority: 1, Text: text(func(m *backend.Message) string {
			if m.SentAt.IsZero() {
				return ""
			}
			return clock(m.SentAt)
		})},
		{Title: "TOPIC", Shrink: 20, Text: text(func(m *backend.Message) string { return m.Details.Get(backend.TopicDetail).String() })},
		{Title: "GROUP", Priority: 4, Shrink: 12, Text: text(func(m *backend.Message) string { return m.GroupID })},
	}
	columns = slices.DeleteFunc(columns, func(column ui.Column[resultRow]) bool {
		return !slices.ContainsFunc(first, func(row resultRow) bool { return row.message != nil && column.Text(&row) != "" })
	})
	size := func(row *resultRow) backend.Count { return backend.CountOf(len(row.message.Body)) }
	return append(columns, countColumn("SIZE", 3, size, ui.Bytes), ui.Column[resultRow]{
		Title: "BODY", Prose: true, Shrink: 36,
		Text:   text(func(m *backend.Message) string { return string(m.Body[:min(len(m.Body), cellLimit)]) }),
		Search: text(func(m *backend.Message) string { return string(m.Body) }),
	})
}

func (c *console) messageBindings(message *backend.Message) []ui.Binding {
	copyBody := c.copyBinding("the body", func() string { return string(message.Body) })
	if !utf8.Valid(message.Body) {
		copyBody = c.copyBinding("the body as base64", func() string { return base64.StdEncoding.EncodeToString(message.Body) })
	}
	copyBody.Hint = "copy"
	open := func() {
		page := ui.NewPager(strings.TrimSpace("Message "+message.ID), describeMessage(message, pageLimit).Lines)
		page.Extra = []ui.Binding{copyBody}
		c.shell.Push(page)
	}
	return []ui.Binding{{Keys: []string{enterKey}, Hint: "open", Help: "Read the message in full", Do: open}, copyBody}
}

// describeMessage shows up to limit bytes of the body: JSON indented, and bytes that are not text in hex.
func describeMessage(message *backend.Message, limit int) ui.Document {
	var text ui.Document
	text.Add("id", themes.Plain, message.ID)
	if !message.SentAt.IsZero() {
		text.Add("sent_at", themes.Plain, message.SentAt.Local().Format(fullTime))
	}
	text.Add("sequence", themes.Plain, message.Sequence)
	text.Add("group_id", themes.Plain, message.GroupID)
	text.Add("dedup_id", themes.Plain, message.DedupID)
	text.Add("receive_count", themes.Plain, message.ReceiveCount.Value().String())
	text.Add("receipt", themes.Plain, message.Receipt)
	text = append(text, describeFields(message.Details)...)

	if len(message.Attributes) > 0 {
		text.Section("Attributes")
	}
	for _, attribute := range message.Attributes {
		label, value := attribute.Name, string(attribute.Value[:min(len(attribute.Value), limit)])
		if attribute.Type != backend.StringType {
			label += " (" + attribute.Type + ")"
		}
		if attribute.BaseType() == backend.BinaryType {
			value = "0x" + hex.EncodeToString([]byte(value))
		}
		text = append(text, ui.Paragraph{Label: label, Text: value})
	}

	text.Section("Body, " + ui.Bytes(len(message.Body)))
	body := message.Body[:min(len(message.Body), limit)]
	// A body that was cut may end in part of a character.
	if utf8.Valid(body) || len(body) < len(message.Body) && len(strings.ToValidUTF8(string(body), "")) > len(body)-utf8.UTFMax {
		text.Add("", themes.Plain, indented(body))
	} else {
		text.Add("", themes.Plain, hex.Dump(body))
	}
	if len(body) < len(message.Body) {
		text.Add("", themes.Warn, "Only the first "+ui.Bytes(limit)+" are shown; c copies it all.")
	}
	return text
}
