package admin

import "qdesk/backend"

// Account is what is known of a context's account. It does no I/O, so it may be asked while drawing.
func (c *Core) Account(name string) backend.Account {
	if holder, ok := c.CurrentConn(name).(backend.AccountHolder); ok {
		return holder.Account()
	}
	if holder, ok := c.link(name).settings.Connection.(backend.AccountHolder); ok {
		return holder.Account()
	}
	return backend.Account{}
}
