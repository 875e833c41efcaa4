package views

import (
	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/ui"
)

// resendBindings open the selected message of a tail in the form of an action that can send all of it again.
func (s *resultScreen) resendBindings(action *admin.Action) []ui.Binding {
	c, row := s.invocation.console, s.Selected()
	if !action.Takes(admin.Attributes) || row == nil || row.message == nil {
		return nil
	}
	m, from := row.message, s.invocation.request
	topic := m.Details.Get(backend.TopicDetail).String()
	if topic == "" {
		topic = from.name(admin.OnTopic)
	}
	target := named(admin.OnTopic, from.context, topic)
	binding := c.bind(action, target)
	binding.Keys, binding.Hint, binding.Help = []string{"e"}, "resend", "Change the message, and publish it again"
	binding.Do = func() {
		for _, attribute := range m.Attributes {
			target.args[admin.Attributes] = append(target.args[admin.Attributes], kit.AttributeText(attribute))
		}
		if m.GroupID != "" {
			target.args[admin.Group] = []string{m.GroupID}
		}
		d := c.draftFor(action, target)
		d.edit = &edit{message: m, decoded: s.form.IsDecoded(), isCopy: true}
		c.launch(d, true)
	}
	return []ui.Binding{binding}
}
