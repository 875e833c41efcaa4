package admin

import (
	"slices"

	"qdesk/admin/config"
)

// AddContext writes a context into the settings file and takes it into use. Other
// edits to the file are not taken over, so no connection, job or node is disturbed.
func (c *Core) AddContext(addition *config.Addition) error {
	c.adding.Lock()
	defer c.adding.Unlock()
	if err := addition.Write(); err != nil {
		return err
	}
	next := *c.Settings()
	next.Contexts = append(slices.Clone(next.Contexts), addition.Context)
	c.Reload(&next)
	return nil
}
