package views

import (
	"fmt"
	"strconv"

	"qdesk/codec/tibrv"
	"qdesk/themes"
	"qdesk/ui"
)

// readTibrv shows a Rendezvous message as a tree of fields. A damaged one stays bytes.
func readTibrv(r reading) reading {
	message, err := tibrv.Decode(r.Data)
	if err != nil {
		r.Stopped = "This starts as a Rendezvous message, but " + err.Error()
		return r
	}
	r.Format = "TibrvMsg"
	r.outline = func() []ui.Node { return append([]ui.Node{}, tibrvNodes(message)...) }
	return r
}

func tibrvNodes(message tibrv.Message) []ui.Node {
	return limitedNodes(len(message), func(i int) ui.Node {
		name := message[i].Name
		if message[i].Nameless {
			name = "(no name)"
		}
		if id := message[i].ID; id != 0 {
			name += " #" + strconv.Itoa(int(id))
		}
		return tibrvNode(ui.Line{ui.Plain(name), ui.Muted(" " + message[i].Type.String() + " ")}, message[i])
	})
}

func tibrvNode(head ui.Line, field tibrv.Field) ui.Node {
	switch {
	case field.Type == tibrv.TypeMsg:
		return ui.Node{Head: head, Children: tibrvNodes(field.Message())}
	case field.Type.Element() != 0:
		element := func(i int) ui.Node { return tibrvNode(ui.Line{ui.Muted(fmt.Sprintf("[%d] ", i))}, field.Index(i)) }
		return ui.Node{Head: append(head, ui.Muted(fmt.Sprintf("(%d)", field.Len()))), Children: limitedNodes(field.Len(), element)}
	}
	value := field.Display()
	if len(value) > previewLimit {
		value = value[:previewLimit] + "…"
	}
	return ui.Node{Head: append(head, ui.Text(themes.Quoted, value))}
}

// tibrvCell is a Rendezvous message's first fields on one line, or "" for any other body.
func tibrvCell(data []byte) string {
	if len(data) > previewLimit || !tibrv.IsMessage(data) {
		return ""
	}
	message, _ := tibrv.Decode(data) // a damaged one has no fields, and shows as bytes
	return message.Display()
}
