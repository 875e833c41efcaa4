package admin

import "qdesk/backend"

// Account is what is known of a context's account. It does no I/O, so it may be asked while drawing.
func (c *Core) Account(name string) backend.Account {
	if holder, ok := c.openConn(name).(backend.AccountHolder); ok {
		return holder.Account()
	}
	if link := c.current.Load().links[name]; link != nil {
		if holder, ok := link.settings.Connection.(backend.AccountHolder); ok {
			return holder.Account()
		}
	}
	return backend.Account{}
}
