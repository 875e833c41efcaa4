package views

import (
	"fmt"
	"slices"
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
	// stored is what Data was made from, and unwrapped says that more than a character set lies between them.
	stored    dump
	unwrapped bool
}

// readBody is the one place where the console decodes a body. A format with
// fields of its own is added here, as a name and an outline.
func readBody(message *localCopy, form bodyForm) reading {
	parts, isMQ := message.mqReading()
	if form != decodedForm {
		r := reading{Content: body.Content{Data: message.Body, Format: body.Binary}, stored: dumpOf(message.Body, mq.Content{})}
		if form == rawForm {
			r.Format = body.Detect(message.Body)
		}
		if isMQ {
			r.stored.characters = parts.Characters
		}
		return r
	}
	var r reading
	if isMQ {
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
	r := reading{Content: body.Unwrap(data), stored: dumpOf(data, mq.Content{})}
	r.unwrapped = len(r.Layers) > 0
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
	if r.Format != body.Binary {
		text := strings.ToValidUTF8(string(r.Data[:min(len(r.Data), limit)]), "")
		return ui.Leaves(slices.Concat(lines, ui.Wrap(themes.Plain, text, width), cutNotice(len(r.Data), width, limit)))
	}
	nodes := ui.Leaves(append(lines, r.stored.lines(width, limit)...))
	if r.unwrapped {
		const indent = 4
		nodes = append(nodes, ui.Node{
			Head:     ui.Line{ui.Plain("Unwrapped, " + ui.Bytes(len(r.Data)))},
			Children: ui.Leaves(dumpOf(r.Data, mq.Content{}).lines(width-indent, limit)),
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
