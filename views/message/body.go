package message

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qdesk/codec/jsondoc"
	"qdesk/codec/mq"
	"qdesk/messages/content"
	"qdesk/themes"
	"qdesk/ui"
)

// The bytes of a body that a table cell, the pane and the page show.
const (
	cellLimit    = 400
	previewLimit = 4 << 10
	pageLimit    = 1 << 20
)

// Form is a way to show a body. One key goes through them in turn.
type Form int

const (
	decodedForm Form = iota
	rawForm
	hexForm
	forms
)

func (f Form) String() string { return [...]string{"decoded", "raw", "hex"}[f] }

// IsDecoded is false for the forms that show the body as stored.
func (f Form) IsDecoded() bool { return f == decodedForm }

// Binding is the key that goes through the forms.
func (f *Form) Binding(changed func()) ui.Binding {
	return ui.Binding{
		Keys: []string{"x"}, Hint: "raw/hex", Help: "Show the body as stored, then in hex, then decoded again", Do: func() {
			*f = (*f + 1) % forms
			changed()
		},
	}
}

// shown is a body in one form.
type shown struct {
	*content.Content
	format *content.Format
	// steps names the way from the bytes as stored to what is shown.
	steps string
	// stored is what Data was made from.
	stored dump
	// pending says that the body is still being read, and this is empty.
	pending bool
}

func (m *Copy) show(form Form) shown {
	stored := dumpOf(m.Body, mq.Content{})
	if form.IsDecoded() {
		if !m.IsReadable() {
			m.Shelf.wantFirst(m)
			return shown{Content: &content.Content{}, format: content.Text, steps: "reading…", pending: true}
		}
		body := m.read()
		if body.MQ != nil {
			stored = dumpOf(body.MQ.Body, body.MQ.Content)
		}
		return shown{Content: body, format: body.Format(), steps: body.Steps(), stored: stored}
	}
	// The stored forms wait for no format.
	if content.IsMQ(*m.Message) {
		if body := (content.Reader{CCSID: m.Own.CCSID}).Read(*m.Message); body.MQ != nil {
			stored.characters = body.MQ.Characters
		}
	}
	format := content.Binary
	if form == rawForm && content.Detect(m.Body) != content.Binary {
		format = content.Text
	}
	return shown{
		Content: &content.Content{Data: m.Body}, format: format, steps: form.String() + ", as stored", stored: stored,
	}
}

// nodes shows the content: whole if it is a tree, and otherwise up to limit bytes.
func (s shown) nodes(width, limit int) []ui.Node {
	var lines []ui.Line
	if s.Err != nil {
		lines = ui.Wrap(themes.Warn, s.Err.Error(), width)
	}
	if s.Tree != nil {
		return append(ui.Leaves(lines), fieldNodes(*s.Tree)...)
	}
	layOut := map[*content.Format]func([]byte) []ui.Node{content.JSON: jsonOutline, content.XML: xmlOutline}[s.format]
	if layOut != nil && len(s.Data) <= pageLimit {
		if guesses := s.Guesses(); guesses != "" {
			lines = append(lines, ui.Wrap(themes.Muted, "Opened, by guess: "+guesses, width)...)
		}
		if nodes := layOut(jsondoc.Trim(s.Readable())); nodes != nil {
			return append(ui.Leaves(lines), nodes...)
		}
	}
	if s.format != content.Binary {
		text := strings.ToValidUTF8(string(s.Data[:min(len(s.Data), limit)]), "")
		return ui.Leaves(slices.Concat(lines, ui.Wrap(themes.Plain, text, width), cutNotice(len(s.Data), width, limit)))
	}
	nodes := ui.Leaves(append(lines, s.stored.lines(width, limit)...))
	if s.Unwrapped {
		const indent = 4
		nodes = append(nodes, ui.Node{
			Head:     ui.Line{ui.Plain("Unwrapped, " + ui.Bytes(len(s.Data)))},
			Children: ui.Leaves(dumpOf(s.Data, mq.Content{}).lines(width-indent, limit)),
		})
	}
	return nodes
}

func cutNotice(size, width, limit int) []ui.Line {
	if size <= limit {
		return nil
	}
	return ui.Wrap(themes.Warn, "Only the first "+ui.Bytes(limit)+" are shown; c copies it all.", width)
}

// fieldNodes shows a node's children, but not so many that a huge array holds up the screen.
func fieldNodes(parent content.Node) []ui.Node {
	const most = 2_000
	var nodes []ui.Node
	for i := range min(parent.Len, most) {
		field := parent.Child(i)
		head := ui.Line{ui.Plain(cmp.Or(field.Label, field.Name) + " ")}
		if field.Type != "" {
			head = append(head, ui.Muted(field.Type+" "))
		} else if parent.Kind == content.List && field.Label == "" {
			head = ui.Line{ui.Muted(fmt.Sprintf("[%d] ", i))}
		}
		if field.Kind == content.List {
			head = append(head, ui.Muted(fmt.Sprintf("(%d)", field.Len)))
		}
		if len(field.Text) > previewLimit {
			field.Text = strings.ToValidUTF8(field.Text[:previewLimit], "") + "…"
		}
		nodes = append(nodes, ui.Node{Head: append(head, ui.Text(themes.Quoted, field.Text)), Children: fieldNodes(field)})
	}
	if parent.Len > most {
		nodes = append(nodes, ui.Node{
			Head: ui.Line{ui.Text(themes.Warn, fmt.Sprintf("and %d more; qdesk decode shows them all", parent.Len-most))},
		})
	}
	return nodes
}

// dump is bytes to be shown in hex.
type dump struct {
	data []byte
	// characters gives the text beside the first bytes, one character for each.
	characters func(limit int) []rune
}

// dumpOf reads the text as the content says, which for the zero Content is ASCII.
func dumpOf(data []byte, stated mq.Content) dump {
	return dump{data, func(limit int) []rune { return stated.Characters(data[:min(len(data), limit)]) }}
}

// lines puts bytes beside their text, as many to a line as the width allows.
func (d dump) lines(width, limit int) []ui.Line {
	const margins = len("000000  ") + len(" ")
	perLine := 16
	for margins+4*perLine > width && perLine > 4 {
		perLine /= 2
	}
	text := d.characters(limit)
	var lines []ui.Line
	for at := 0; at < len(text); at += perLine {
		end := min(at+perLine, len(text))
		lines = append(lines, ui.Line{
			ui.Muted(fmt.Sprintf("%06x  ", at)), ui.Plain(fmt.Sprintf("% -*x ", 3*perLine, d.data[at:end])),
			ui.Text(themes.Quoted, string(text[at:end])),
		})
	}
	return append(lines, cutNotice(len(d.data), width, limit)...)
}
