// Package actions is the action table: everything an operator can do, declared
// once. Queues, topics, nodes, the sink, find and diff have packages of their own, built with kit; the rest is here.
package actions

import (
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/diff"
	"qdesk/admin/actions/find"
	"qdesk/admin/actions/nodes"
	"qdesk/admin/actions/queues"
	"qdesk/admin/actions/sink"
	"qdesk/admin/actions/topics"
	"qdesk/backend"
)

// Table returns every action, in the order that help lists them.
func Table(drivers []backend.Driver) admin.Table {
	return slices.Concat(
		findingActions(),
		muteActions(),
		admin.Table{alertTest},
		admin.Table{reportShow, diff.Action, find.Action}.Connecting(),
		queues.Actions(drivers).For(drivers).Connecting(),
		topics.Actions(drivers).Connecting(),
		channelActions(),
		admin.Table{managerStatus, mqsc},
		nodes.Actions(),
		sink.Actions(),
		admin.Table{flowMap}.Connecting(),
		nodes.LedgerActions(),
		queues.TrashActions(),
		jobActions(),
		admin.Table{logShow, auditShow, decode},
		admin.Table{contextList, contextUse, contextAdd(drivers), contextImport(drivers), contextLogin, contextTest},
		engineActions(),
	)
}
