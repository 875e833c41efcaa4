package admin

import (
	"slices"

	"qdesk/admin/findings"
	"qdesk/backend"
)

// Mutes lists the mutes in force on findings that the caller may see.
func (c *Core) Mutes(caller Caller) ([]findings.Mute, error) {
	mutes, err := findings.ListMutes(c.Settings().Paths.Mutes())
	return slices.DeleteFunc(mutes, func(mute findings.Mute) bool {
		_, node, _ := findings.ParseID(mute.Finding) // an id of no known rule still has its context
		return !caller.MayUse(mute.Context()) || !c.maySeeNode(caller, node)
	}), err
}

// PermitMute returns why the caller may not mute a finding, or nil. A mute changes
// no system, so a read-only context allows it.
func (c *Core) PermitMute(caller Caller, id string) error {
	name, node, err := findings.ParseID(id)
	if err != nil {
		return err
	}
	if _, err := c.Context(caller, name); err != nil {
		return err
	}
	if err := caller.permit(backend.Write); err != nil {
		return err
	}
	if !c.maySeeNode(caller, node) {
		return backend.Errorf(backend.NotFound, "there is no node %q", node)
	}
	return nil
}
