package views

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/codec/mq"
	"qdesk/messages/content"
	"qdesk/ui"
	"qdesk/views/message"
)

func (s *resultScreen) openMessage(m *message.Copy) {
	c, form := s.invocation.console, s.form
	page := m.Page(&form, describeFields(m.Details))
	page.Extra = slices.Concat(c.exportBindings(m), []ui.Binding{form.Binding(page.Rebuild)},
		c.ccsidBindings(m, page.Rebuild), []ui.Binding{s.formatBinding(page.Rebuild)})
	c.shell.Push(page)
}

// ccsidBindings let the operator correct a message that is wrong about its character set.
func (c *console) ccsidBindings(m *message.Copy, changed func()) []ui.Binding {
	if !content.IsMQ(*m.Message) {
		return nil
	}
	return []ui.Binding{{Keys: []string{"E"}, Hint: "CCSID", Help: "Read the body in another character set", Do: func() {
		field := ui.Field{Name: "ccsid", Placeholder: "as the message says", Help: "Such as " + mq.CommonCCSIDs}
		c.shell.Ask("Read the body in another character set", []ui.Field{field}, func(values []string) string {
			ccsid, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(values[0]), "0"), 10, 32)
			if err != nil {
				return "A CCSID is a number, such as 500."
			}
			if err := mq.CheckCCSID(int32(ccsid)); err != nil {
				return sentence(err)
			}
			m.Own.CCSID = int32(ccsid)
			changed()
			return ""
		})
	}}}
}

// formatBinding chooses how the whole list is read:
// in a format of the settings or, locally, by an access specification.
// As an action it passes the core's guard, and loads the schema in the background.
func (s *resultScreen) formatBinding(changed func()) ui.Binding {
	return ui.Binding{
		Keys: []string{"B"}, Hint: "format", Help: "Read the list's bodies in a format that you choose", Do: func() {
			c, shelf := s.invocation.console, s.invocation.shelf
			as := admin.AsParam
			as.Advanced, as.Help = false, "a format of the settings; if it is not set, their patterns choose"
			var rowParams []admin.Param
			if !c.caller.Remote {
				rowParams = actions.RowFormatParams(false)
			}
			action := &admin.Action{Command: "read bodies", Params: append([]admin.Param{as}, rowParams...)}
			action.Plan = func(_ context.Context, call *admin.Call) (_ admin.Plan, err error) {
				choice := message.Choice{Format: call.Reader.As, Name: call.Args.Text(as.Name), Args: call.Args}
				effect := "read each body as its queue or topic says"
				if choice.Format == nil &&
					slices.ContainsFunc(rowParams, func(p admin.Param) bool { return call.Args.Has(p.Name) }) {
					choice.Format, err = actions.RowFormat(call.Args)
				}
				if choice.Format != nil {
					effect = "read the bodies as " + choice.Format.String()
				}
				return admin.Plan{Effect: effect, Run: func(context.Context) error {
					c.shell.Post(c.ctx, func() {
						shelf.Choice = choice
						changed()
					})
					return nil
				}}, err
			}
			suggested := admin.Args{as.Name: {shelf.Name}}
			maps.Copy(suggested, shelf.Args)
			c.launch(requestDraft{action: action, context: s.invocation.request.context, suggested: suggested}, true)
		},
	}
}
