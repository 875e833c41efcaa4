package admin

import (
	"cmp"
	"slices"

	"qdesk/messages/trash"
)

// NoTrashParam belongs to every action that calls [Call.OpenBin].
var NoTrashParam = Param{
	Name: "no-trash", Type: Bool, Advanced: true, Help: "keep no copy in the trash, so that there is no undo",
}

// Trash returns the trash. Whoever shows an entry checks the caller against its context.
func (c *Core) Trash() *trash.Trash { return trash.New(c.Settings().Paths.Trash(), c.Settings().Trash) }

// TrashEntries lists the entries of the caller's contexts, newest first. It may
// return some together with a Partial error.
func (c *Core) TrashEntries(caller Caller) ([]trash.Entry, error) {
	entries, err := c.Trash().List()
	return slices.DeleteFunc(entries, func(entry trash.Entry) bool { return !c.maySeeTrash(caller, entry) }), err
}

// TrashEntry returns one entry. That of a context which the caller may not use does not exist.
func (c *Core) TrashEntry(caller Caller, id string) (trash.Entry, error) {
	entry, err := c.Trash().Entry(id)
	if err == nil && !c.maySeeTrash(caller, entry) {
		return trash.Entry{}, trash.NoEntry(id)
	}
	return entry, err
}

func (c *Core) maySeeTrash(caller Caller, entry trash.Entry) bool {
	return caller.MayUse(entry.Context) && c.maySeeNode(caller, string(entry.Node))
}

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
