package views

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/body"
	"qdesk/codec/mq"
	"qdesk/themes"
	"qdesk/ui"
)

// mqReading takes apart a message that came from IBM MQ.
func (m *localCopy) mqReading() (parts mq.Reading, isMQ bool) {
	md, isMQ := mqmsg.Describe(*m.Message)
	if !isMQ {
		return parts, false
	}
	return mq.Read(md, m.Body, m.ccsid), true
}

// readMQ shows the body behind a message's headers, converted, and the headers as a tree.
func readMQ(parts mq.Reading) reading {
	r := reading{Content: body.Content{Data: parts.Data, Format: body.Format(parts.Kind)}}
	if parts.Kind == "" {
		r = readData(parts.Data)
	} else {
		r.outline = func() []ui.Node { return append([]ui.Node{}, mqNodes(parts.Fields)...) }
	}
	r.headers, r.stored = parts.HeaderFields(), dumpOf(parts.Body, parts.Content)
	var layers []body.Layer
	for _, header := range r.headers {
		layers = append(layers, body.Layer(strings.TrimSuffix(header.Name, " header")))
	}
	if string(parts.Data) != string(parts.Body) {
		layers = append(layers, body.Layer(fmt.Sprint("CCSID ", parts.CCSID)))
	}
	r.Layers = append(layers, r.Layers...)
	if parts.Problem != nil {
		r.Stopped = "Shown as stored: " + parts.Problem.Error()
	}
	return r
}

func mqNodes(fields []mq.Field) []ui.Node {
	return limitedNodes(len(fields), func(i int) ui.Node {
		field := fields[i]
		if len(field.Value) > previewLimit {
			field.Value = strings.ToValidUTF8(field.Value[:previewLimit], "") + "…"
		}
		return ui.Node{Head: ui.Line{ui.Plain(field.Name + " "), ui.Text(themes.Quoted, field.Value)}, Children: mqNodes(field.Children)}
	})
}

// mqCell is what a table cell shows of a body: an event's sentence, the first fields, or the text.
func mqCell(parts mq.Reading) []byte {
	if parts.Summary != "" {
		return []byte(parts.Summary)
	}
	if parts.Kind == "" {
		return parts.Data
	}
	cell := []byte(parts.Kind)
	for _, field := range parts.Fields {
		if field.Children == nil && len(cell) < cellLimit {
			cell = fmt.Appendf(cell, " %s=%s", field.Name, field.Value)
		}
	}
	return cell
}

// deadLetterReason is why MQ could not deliver a message, or "".
func deadLetterReason(message *backend.Message) string {
	return message.Details.Get(mqmsg.ReasonDetail).String()
}

// ccsidBindings let the operator correct a message that is wrong about its character set.
func (c *console) ccsidBindings(m *localCopy, changed func()) []ui.Binding {
	if _, isMQ := mqmsg.Describe(*m.Message); !isMQ {
		return nil
	}
	return []ui.Binding{{Keys: []string{"E"}, Hint: "CCSID", Help: "Read the body in another character set", Do: func() {
		var form *ui.Form
		form = ui.NewForm("Read the body in another character set", []ui.Field{
			{Name: "ccsid", Placeholder: "as the message says", Help: "One of " + strings.Trim(fmt.Sprint(mq.CCSIDs()), "[]")},
		}, func(values []string) {
			ccsid, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(values[0]), "0"), 10, 32)
			if err != nil {
				form.Refuse("A CCSID is a number, such as 500.")
				return
			}
			if err := mq.CheckCCSID(int32(ccsid)); err != nil {
				form.Refuse(sentence(err))
				return
			}
			m.ccsid, m.cell = int32(ccsid), ""
			c.shell.Close(form)
			changed()
		})
		c.shell.Open(form)
	}}}
}
