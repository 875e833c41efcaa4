// Package actions is the action table: everything an operator can do, declared
// once. There is one file for each noun, or for each job of a large one.
package actions

import (
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/backend"
)

// planner is an [admin.Action]'s Plan.
type planner = func(context.Context, *admin.Call) (admin.Plan, error)

// Table returns every action, in the order that help lists them.
func Table(drivers []backend.Driver) admin.Table {
	return slices.Concat(
		findingActions(),
		queueActions(drivers),
		messageActions(),
		topicActions(drivers),
		channelActions(),
		admin.Table{managerStatus, mqsc},
		nodeActions(),
		admin.Table{sinkCheck, sinkRun(drivers)},
		admin.Table{flowMap},
		ledgerActions(),
		trashActions(),
		jobActions(),
		logActions(),
		admin.Table{auditShow},
		admin.Table{decode},
		contextActions(),
		admin.Table{contextAdd(drivers), contextTest},
	)
}
