package views

import (
	"context"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/codec/body"
	"qdesk/codec/mq"
	"qdesk/ui"
)

// rowChoice is the access specification that the operator chose for a whole list, if any.
type rowChoice struct {
	decoder *actions.RowDecoder
	// args fill the form the next time.
	args admin.Args
}

// rowDecoder is nil unless the message's list is read as a sink's rows.
func (m *localCopy) rowDecoder() *actions.RowDecoder {
	if m.rows == nil {
		return nil
	}
	return m.rows.decoder
}

// rowFields reads the body behind any MQ headers, in the byte order that they state.
func (m *localCopy) rowFields() ([]mq.Field, error) {
	if parts, isMQ := m.mqReading(); isMQ {
		return m.rowDecoder().Fields(parts.Body, mq.IsLittleEndian(parts.Encoding))
	}
	return m.rowDecoder().Fields(m.Body, false)
}

// asRow shows a body as a row's fields. One that does not fit stays as it was, with the reason.
func (r reading) asRow(m *localCopy) reading {
	fields, err := m.rowFields()
	if err != nil {
		r.Stopped = sentence(err)
		return r
	}
	r.Content = body.Content{Data: r.Data, Format: body.Format("row of " + m.rowDecoder().Access)}
	r.outline = func() []ui.Node { return append([]ui.Node{}, mqNodes(fields)...) }
	return r
}

// rowCell is a row's fields on one line, or "" for any other body.
func (m *localCopy) rowCell() string {
	if m.rowDecoder() == nil {
		return ""
	}
	fields, _ := m.rowFields() // the pane says why a body has none
	var cell strings.Builder
	for _, field := range fields {
		cell.WriteString(field.Name + "=" + field.Value[:min(len(field.Value), cellLimit)] + " ")
	}
	return strings.TrimSpace(cell.String())
}

// rowBindings ask for an access specification. The action passes the core's guard, which keeps a remote caller from the server's files.
func (c *console) rowBindings(m *localCopy, changed func()) []ui.Binding {
	if m.rows == nil {
		return nil
	}
	action := &admin.Action{
		Command: "read as rows", Label: "fields", Summary: "Read a sink's bytes bodies as fields", Key: "B", LocalOnly: true,
		Params: actions.RowDecoderParams(true),
		Plan: func(_ context.Context, call *admin.Call) (admin.Plan, error) {
			return admin.Plan{Effect: "read the bodies as rows of " + call.Args.Text("access"), Run: func(context.Context) error {
				decoder, err := actions.NewRowDecoder(call.Args)
				if err == nil {
					c.shell.Post(c.ctx, func() {
						*m.rows = rowChoice{decoder, call.Args}
						changed()
					})
				}
				return err
			}}, nil
		},
	}
	binding := c.bind(action, object{context: config.Local}, draft.isIncomplete)
	binding.Do = func() { c.launch(draft{action: action, context: config.Local, suggested: m.rows.args}, true) }
	return []ui.Binding{binding}
}
