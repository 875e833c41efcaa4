package admin

import (
	"slices"

	"qdesk/admin/audit"
)

// ReadAudit returns the records that the caller may see: those whose contexts
// are all theirs. Other people's logins are for admins.
func (c *Core) ReadAudit(caller Caller, query audit.Query) ([]audit.Record, error) {
	match := query.Match
	query.Match = func(record audit.Record) bool {
		foreign := slices.ContainsFunc(record.Targets, func(target audit.Target) bool { return !caller.MayUse(target.Context) })
		if record.Action == loginAction {
			foreign = caller.Role != Admin && record.User != caller.User
		}
		return !foreign && c.maySeeNode(caller, record.Node) && match(record)
	}
	return c.audit.Read(query)
}
