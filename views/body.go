package views

import (
	"fmt"
	"strings"

	"qdesk/codec/body"
	"qdesk/codec/mq"
	"qdesk/codec/tibrv"
	"qdesk/themes"
	"qdesk/ui"
)

// The bytes of a body that a table cell, the pane and the page show.
const (
	cellLimit    = 400
	previewLimit = 4 << 10
	pageLimit    = 1 << 20
)

// bodyForm is a way to show a body. One key goes through them in turn.
type bodyForm int

const (
	decodedForm bodyForm = iota
	rawForm
	hexForm
	bodyForms
)

func (f bodyForm) next() bodyForm { return (f + 1) % bodyForms }

func (f bodyForm) String() string { return [...]string{"decoded", "raw", "hex"}[f] }

// reading is what a body was found to hold.
type reading struct {
	body.Content
	// outline gives the content as a tree. It is nil, or returns nil, where there is none.
	outline func() []ui.Node
	// headers are those in front of an IBM MQ body.
	headers []mq.Field
}

// readBody is the one place where the console decodes a body. A format with
// fields of its own is added here, as a name and an outline.
func readBody(message *localCopy, form bodyForm) reading {
	switch form {
	case rawForm:
		return reading{Content: body.Content{Data: message.Body, Format: body.Detect(message.Body)}}
	case hexForm:
		return reading{Content: body.Content{Data: message.Body, Format: body.Binary}}
	}
	var r reading
	if parts, isMQ := message.mqReading(); isMQ {
		r = readMQ(parts)
	} else {
		r = readData(message.Body)
	}
	if message.rowDecoder() != nil {
		return r.asRow(message)
	}
	return r
}

func readData(data []byte) reading {
	r := reading{Content: body.Unwrap(data)}
	if tibrv.IsMessage(r.Data) {
		return readTibrv(r)
	}
	layOut := map[body.Format]func([]byte) []ui.Node{body.JSON: jsonOutline, body.XML: xmlOutline}[r.Format]
	if layOut != nil && len(r.Data) <= pageLimit {
		r.outline = func() []ui.Node { return layOut(body.Document(r.Data)) }
	}
	return r
}

// steps names the way from the bytes as stored to what is shown.
func (r reading) steps(form bodyForm) string {
	if form != decodedForm {
		return form.String() + ", as stored"
	}
	var steps strings.Builder
	for _, layer := range r.Layers {
		steps.WriteString(string(layer) + " › ")
	}
	return steps.String() + string(r.Format)
}

// nodes shows the content: whole if it is a tree, and otherwise up to limit bytes.
func (r reading) nodes(width, limit int) []ui.Node {
	var lines []ui.Line
	if r.Stopped != "" {
		lines = ui.Wrap(themes.Warn, r.Stopped, width)
	}
	if r.outline != nil {
		if nodes := r.outline(); nodes != nil {
			return append(ui.Leaves(lines), nodes...)
		}
	}
	data := r.Data[:min(len(r.Data), limit)]
	if r.Format == body.Binary {
		lines = append(lines, hexLines(data, width)...)
	} else {
		lines = append(lines, ui.Wrap(themes.Plain, strings.ToValidUTF8(string(data), ""), width)...)
	}
	if len(data) < len(r.Data) {
		lines = append(lines, ui.Wrap(themes.Warn, "Only the first "+ui.Bytes(limit)+" are shown; c copies it all.", width)...)
	}
	return ui.Leaves(lines)
}

// hexLines puts bytes beside their text, as many to a line as the width allows.
func hexLines(data []byte, width int) []ui.Line {
	const margins = len("000000  ") + len(" ")
	perLine := 16
	for margins+4*perLine > width && perLine > 4 {
		perLine /= 2
	}
	var lines []ui.Line
	for at := 0; at < len(data); at += perLine {
		part := data[at:min(at+perLine, len(data))]
		text := []byte(string(part))
		for i, b := range text {
			if b < ' ' || b > '~' {
				text[i] = '.'
			}
		}
		lines = append(lines, ui.Line{
			ui.Muted(fmt.Sprintf("%06x  ", at)), ui.Plain(fmt.Sprintf("% -*x ", 3*perLine, part)), ui.Text(themes.Quoted, string(text)),
		})
	}
	return lines
}

// limitedNodes keeps a huge array from holding up the screen.
func limitedNodes(count int, node func(i int) ui.Node) []ui.Node {
	const most = 2_000
	var nodes []ui.Node
	for i := range min(count, most) {
		nodes = append(nodes, node(i))
	}
	if count > most {
		nodes = append(nodes, ui.Node{Head: ui.Line{ui.Text(themes.Warn, fmt.Sprintf("and %d more; qdesk decode shows them all", count-most))}})
	}
	return nodes
}
