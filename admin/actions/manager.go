package actions

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var managerStatus = &admin.Action{
	Command: "qmgr status", Summary: "Show a queue manager's status and attributes",
	Examples: []string{"qmgr status -c qm1"},
	Plan:     planManagerStatus,
}

func planManagerStatus(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.ManagerInquirer](ctx, call, "show a queue manager")
	return admin.Plan{
		Targets: call.Target("queue manager", backend.Read), Effect: "inquire " + kit.Where(call, "the queue manager"),
		Run: func(ctx context.Context) error {
			manager, err := system.InquireManager(ctx)
			manager.Context = call.Context
			return kit.ShowDespitePartial(call, admin.Object(manager), err)
		},
	}, err
}
