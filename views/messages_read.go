package views

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/codec/mq"
	"qdesk/messages/content"
	"qdesk/ui"
	"qdesk/views/message"
)

func (c *console) openMessage(m *message.Copy, form message.Form) {
	page := m.Page(&form, describeFields(m.Details))
	page.Extra = slices.Concat(c.exportBindings(m), []ui.Binding{form.Binding(page.Rebuild)},
		c.ccsidBindings(m, page.Rebuild), c.rowBindings(m, page.Rebuild))
	c.shell.Push(page)
}

// ccsidBindings let the operator correct a message that is wrong about its character set.
func (c *console) ccsidBindings(m *message.Copy, changed func()) []ui.Binding {
	if !content.IsMQ(*m.Message) {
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
			m.Own.CCSID = int32(ccsid)
			c.shell.Close(form)
			changed()
		})
		c.shell.Open(form)
	}}}
}

// rowBindings ask for an access specification. The action passes the core's guard, which keeps a remote caller from the server's files.
func (c *console) rowBindings(m *message.Copy, changed func()) []ui.Binding {
	action := &admin.Action{
		Command: "read as rows", Label: "fields", Summary: "Read a sink's bytes bodies as fields", Key: "B", LocalOnly: true,
		Params: actions.RowFormatParams(true),
		Plan: func(_ context.Context, call *admin.Call) (admin.Plan, error) {
			return admin.Plan{Effect: "read the bodies as rows of " + call.Args.Text("access"), Run: func(context.Context) error {
				format, err := actions.RowFormat(call.Args)
				if err == nil {
					c.shell.Post(c.ctx, func() {
						*m.Chosen = message.Choice{Format: format, Args: call.Args}
						changed()
					})
				}
				return err
			}}, nil
		},
	}
	binding := c.bind(action, object{context: config.Local})
	binding.Do = func() { c.launch(requestDraft{action: action, context: config.Local, suggested: m.Chosen.Args}, true) }
	return []ui.Binding{binding}
}
