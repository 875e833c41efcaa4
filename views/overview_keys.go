package views

import (
	"qdesk/admin"
	"qdesk/admin/findings"
	"qdesk/themes"
	"qdesk/ui"
)

// visitBinding opens what a finding is about over the Overview, so that esc comes back.
func (c *console) visitBinding(f *findings.Finding) ui.Binding {
	return ui.Binding{
		Keys: []string{enterKey}, Hint: "go to " + string(f.Kind), Help: "Go to what the finding is about",
		Do: func() { c.shell.Push(c.screenOf(f)) },
	}
}

func (c *console) screenOf(f *findings.Finding) ui.Screen {
	switch f.Kind {
	case findings.OnQueue:
		return c.queues.seeking(f.Context, f.Object)
	case findings.OnTopic:
		return newTopics(c).seeking(f.Context, f.Object)
	case findings.OnChannel:
		return newChannels(c).seeking(f.Context, f.Object)
	case findings.OnNode:
		if status, _ := c.core.KnownNode(f.Object); status.HasLedger() {
			return newLedger(c, f.Object)
		}
		return newNodes(c).seeking(f.Context, f.Object)
	}
	page := c.newPage(headline(f), describeFinding(f))
	page.Extra = append([]ui.Binding{c.fixBinding(f)}, page.Extra...)
	return page
}

// fixBinding starts the fitting action as its own key would: whatever changes anything asks first.
func (c *console) fixBinding(f *findings.Finding) ui.Binding {
	binding := ui.Binding{Keys: []string{"f"}, Common: true, Help: "Run the fitting command; a change asks first"}
	action, rest := c.core.Actions().Find(f.Fix)
	if action == nil {
		binding.Unavailable = "no one command fits this finding; enter goes to the " + string(f.Kind)
		return binding
	}
	binding.Hint = action.Command
	binding.Do = func() {
		d := requestDraft{action: action, context: f.Context, args: admin.Args{}}
		if err := d.bindWords(rest); err != nil {
			c.shell.Say(themes.Bad, sentence(err))
			return
		}
		c.launch(d, d.isIncomplete())
	}
	return binding
}
