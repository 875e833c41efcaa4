package admin

import (
	"slices"

	"qdesk/admin/findings"
)

// Mutes lists the mutes in force on findings that the caller may see.
func (c *Core) Mutes(caller Caller) ([]findings.Mute, error) {
	mutes, err := findings.ListMutes(c.Settings().Paths.Mutes())
	return slices.DeleteFunc(mutes, func(mute findings.Mute) bool {
		_, node, _ := findings.ParseID(mute.Finding) // an id of no known rule still has its context
		return !caller.MayUse(mute.Context()) || !c.maySeeNode(caller, node)
	}), err
}
