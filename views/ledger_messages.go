package views

import (
	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/ui"
)

// ledgerListed is the node whose held messages the screen shows, or "".
func (s *resultScreen) ledgerListed() string {
	if d := s.invocation.request; s.kind == admin.OnMessage && d.action.Look {
		return d.name(admin.OnNode)
	}
	return ""
}

// heldBindings aim the actions that take a sequence number at the held message under the cursor.
func (s *resultScreen) heldBindings() (bindings []ui.Binding) {
	c, row, nodeName := s.invocation.console, s.Selected(), s.ledgerListed()
	if row == nil || nodeName == "" {
		return nil
	}
	target := named(admin.OnSubject, config.Local, row.message.Details.Get(backend.TopicDetail).String())
	target.args[admin.Names(admin.OnNode)] = []string{nodeName}
	target.args[admin.Seqno] = []string{row.message.Sequence}
	target.list = s
	for _, action := range c.core.Actions().On(admin.OnSubject) {
		if action.Takes(admin.Seqno) {
			binding := c.bind(action, target)
			binding.Hint, binding.Common = binding.Hint+" to here", true
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

// nextPageBindings go on with a list that stopped before its end.
func (s *resultScreen) nextPageBindings() []ui.Binding {
	inv := s.invocation
	if !inv.ended || s.whole != nil || inv.plan == nil || inv.plan.Rest == nil || inv.plan.Rest() == "" {
		return nil
	}
	return []ui.Binding{{
		Keys: []string{"]"}, Hint: "next page", Help: "Read the messages that follow these", Common: true, Do: func() {
			s.reload(s, roleArgs{admin.After: {inv.plan.Rest()}})
		},
	}}
}
