package views

import (
	"time"

	"qdesk/admin"
	"qdesk/themes"
	"qdesk/ui"
)

// Only the operator's own step opens the dialog for a code: an action, or choosing a context. A poll reports a finding.

// askForCode opens that dialog, and goes on with then once the code is accepted.
func (c *console) askForCode(wanted admin.CodeRequest, then func()) {
	var form *ui.Form
	var checking, closed bool
	fields := []ui.Field{{Name: "code", Help: "From " + wanted.Device, Required: true, Secret: true}}
	form = ui.NewForm("MFA code · "+wanted.Context, fields, func(values []string) {
		if checking {
			return // a code is good once
		}
		checking = true
		c.shell.Say(themes.Muted, "Logging in to "+wanted.Context+"…")
		c.shell.Go(func() {
			until, err := c.core.LogIn(c.ctx, c.caller, wanted.Context, values[0])
			c.shell.Post(c.ctx, func() {
				checking = false
				if err != nil {
					c.shell.Say(themes.Bad, "Not logged in to "+wanted.Context)
					form.Refuse(sentence(err))
					return
				}
				c.shell.Say(themes.Good, "Logged in to "+wanted.Context+" until "+until.Local().Format(time.TimeOnly))
				if !closed {
					c.shell.Close(form)
					then()
				}
			})
		})
	})
	form.Closed = func() { closed = true }
	c.shell.Open(form)
}

// askForScopeCode asks once, if the chosen context cannot be shown without a code.
func (c *console) askForScopeCode() {
	scope := c.scope
	c.shell.Go(func() {
		if wanted, is := c.core.CodeWantedBy(c.ctx, c.caller, scope); is {
			c.shell.Post(c.ctx, func() { c.askForCode(wanted, c.askForScopeCode) })
		}
	})
}
