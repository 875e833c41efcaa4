package admin

import (
	"cmp"

	"qdesk/admin/trash"
)

// NoTrashParam belongs to every action that calls [Call.OpenBin].
var NoTrashParam = Param{Name: "no-trash", Type: Bool, Advanced: true, Help: "keep no copy in the trash, so that there is no undo"}

// Trash returns the trash. Whoever shows an entry checks the caller against its context.
func (c *Core) Trash() *trash.Trash { return trash.New(c.settings.Paths.Trash(), c.settings.Trash) }

// OpenBin returns the place for copies of what the call removes, or nil if the
// operator or the context wants none. An origin with no context has the call's.
// It makes no file, so a plan can call it and take its Undo from the bin.
func (c *Call) OpenBin(origin trash.Origin) (*trash.Bin, error) {
	origin.Context = cmp.Or(origin.Context, c.Context)
	settings, err := c.Core.Context(c.Caller, origin.Context)
	if err != nil || !settings.KeepsTrash() || c.Args.Bool(NoTrashParam.Name) {
		return nil, err
	}
	return c.Core.Trash().Open(origin, c.Action.Command, c.Caller.User), nil
}
