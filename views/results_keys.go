package views

import (
	"maps"
	"slices"

	"qdesk/admin"
	"qdesk/themes"
	"qdesk/ui"
)

func (s *resultScreen) Bindings() []ui.Binding {
	c, row, target := s.invocation.console, s.Selected(), s.selection()
	var bindings, later []ui.Binding
	if row != nil && row.message != nil {
		bindings, later = s.messageBindings(row.message)
	} else if row != nil && target.none {
		bindings = []ui.Binding{{Keys: []string{enterKey}, Hint: "open", Help: "Read the row in full", Do: func() {
			c.showPage(s.title, describeItem(row.result, row.index))
		}}}
	}
	if row != nil && (target.kind == admin.OnMessage || row.hit != nil) && s.shape != admin.Stream {
		bindings = append(bindings, s.markBindings()...)
	}
	bindings = append(bindings, s.errorBindings()...)
	later = append(later, s.consentBindings()...)
	actions := c.actionBindings(target)
	if row != nil && row.hit != nil {
		actions = slices.DeleteFunc(actions, func(b ui.Binding) bool { return b.Keys[0] == enterKey }) // it opens the hit
	}
	// Not all hints fit a small screen, and those of the actions matter most.
	return slices.Concat(bindings, s.heldBindings(), s.nextPageBindings(), s.publishBindings(), s.trafficBindings(),
		c.rewriteBindings(target), actions, later, s.reloadBindings(s), s.Table.Bindings(),
		[]ui.Binding{s.ColumnsBinding(c.shell)})
}

// errorBindings show in full what the caveats may cut short.
func (s *resultScreen) errorBindings(moreMisses ...string) []ui.Binding {
	inv, misses := s.invocation, slices.Concat(s.misses, s.jq.misses(), moreMisses)
	if inv.shortfall == nil && len(misses)+len(inv.skipped) == 0 {
		return nil
	}
	why := whyBinding(func() {
		var text ui.Document
		if inv.shortfall != nil {
			text = append(explain(inv.shortfall), inv.notes...)
		}
		for _, miss := range misses {
			text.Add("", themes.Plain, capitalised(miss))
		}
		title := "Errors"
		if len(inv.skipped) > 0 {
			title, text = "Skipped", append(text, describeSkips(inv.skipped)...)
		}
		inv.console.showPage(title, text)
	})
	if len(inv.skipped) > 0 {
		why.Hint, why.Help = "skipped", "List the places that were not searched, and why"
	}
	return []ui.Binding{why}
}

// reloadBindings read the list again, in place of the screen that shows it. A look that is a receive asks first.
func (s *resultScreen) reloadBindings(shown ui.Screen) []ui.Binding {
	inv := s.invocation
	if !inv.ended || s.whole != nil || inv.changes() && !inv.request.action.Look ||
		inv.console.shell.Screens()[0] == shown {
		return nil
	}
	reload := ui.Binding{Keys: []string{"ctrl+r"}, Hint: "reload", Help: "Read again", Do: func() { s.reload(shown, nil) }}
	if inv.isReceivingLook() {
		reload.Hint, reload.Help, reload.Common = "look again", "Look again, which receives the messages once more", true
	}
	return []ui.Binding{reload}
}

func (s *resultScreen) reload(shown ui.Screen, more roleArgs) {
	d := s.invocation.request
	param, _ := d.action.ParamFor(admin.BodyFormat)
	d.args = admin.Args{}
	maps.Copy(d.args, s.invocation.request.args)
	delete(d.args, param.Name)
	maps.Copy(d.args, fill(d.action, s.formatArgs()))
	maps.Copy(d.args, fill(d.action, more))
	s.invocation.console.invoke(d, nil).replaces = shown
}

// publishBindings let the operator publish from a tail, which leaving would end.
func (s *resultScreen) publishBindings() []ui.Binding {
	c, d := s.invocation.console, s.invocation.request
	if s.kind != admin.OnMessage || d.name(admin.OnTopic) == "" {
		return nil
	}
	var bindings []ui.Binding
	for _, action := range c.core.Actions().On(admin.OnTopic) {
		if sends(action) {
			bindings = append(bindings, c.bind(action, named(admin.OnTopic, d.context, d.name(admin.OnTopic))))
			bindings = append(bindings, s.resendBindings(action)...)
		}
	}
	return bindings
}
