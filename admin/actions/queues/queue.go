// Package queues declares the actions on queues, on their messages and on the trash.
package queues

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

var queueParam = admin.Param{
	Name: "queue", Role: admin.Names(admin.OnQueue), Type: admin.QueueName, Positional: true,
	Required: true, Help: "the queue",
}

var onQueue = []admin.ObjectKind{admin.OnQueue}

const administerQueues = "create, change or delete queues"

// optionPlans plans the actions whose parameters are the drivers' options.
type optionPlans struct{ kit.OptionSet }

// Actions returns the actions on queues and on their messages.
func Actions(drivers []backend.Driver) admin.Table {
	options := optionPlans{
		kit.OptionSet{Drivers: drivers, Of: func(d backend.Driver) []backend.Option { return d.QueueOptions }},
	}
	canAdminister := admin.Needs[backend.QueueAdmin](administerQueues)
	return admin.Table{{
		Command: "queue list", Group: admin.Inspect, Summary: "List queues with their depths",
		Examples: []string{
			"queue list", "queue list dlq --sort depth -c prod", "queue list 'orders*' --all-contexts -o json",
		},
		Params: []admin.Param{kit.PatternParam, sortParam, kit.AllContextsParam, kit.SystemParam},
		Plan:   planQueueList,
	}, {
		Command: "queue inquire", Group: admin.Inspect, Label: "inquire", Key: "d", On: onQueue, Common: true,
		Summary:  "Show everything about a queue",
		Examples: []string{"queue inquire orders"},
		Params:   []admin.Param{queueParam},
		Plan:     kit.PlanInquire(queueParam, inquireQueue),
	}, {
		Command: "queue create", Group: admin.Administer, Label: "create", Key: "a", On: onQueue, Creates: true,
		Summary:   "Create a queue",
		Examples:  []string{"queue create orders", "queue create orders --visibility 2m --retention 4d"},
		Params:    slices.Concat([]admin.Param{queueParam}, options.Params(true)),
		Available: canAdminister, Plan: options.planQueueCreate,
	}, {
		Command: "queue set", Group: admin.Administer, Label: "set", Key: "e", On: onQueue,
		Summary:   "Change a queue's settings",
		Examples:  []string{"queue set orders --visibility 5m"},
		Params:    slices.Concat([]admin.Param{queueParam}, options.Params(false), []admin.Param{admin.NoTrashParam}),
		Streams:   true,
		Available: canAdminister, Plan: options.planQueueSet,
	}, {
		Command: "queue purge", Group: admin.Administer, Label: "purge",
		Key: "X", On: onQueue, Bulk: true, Common: true,
		Summary:  "Remove every message from a queue",
		Help:     "On the engine and NATS the messages go to the trash. Elsewhere only --drain keeps them.",
		Examples: []string{"queue purge orders --dry-run", "queue purge orders -c prod --drain", "queue purge orders --yes"},
		Params: []admin.Param{
			queueParam,
			{
				Name: "drain", Type: admin.Bool, Advanced: true,
				Help: "move the messages to the trash, which is slower and can be undone",
			},
			inFlightParam, admin.NoTrashParam,
		},
		Streams:   true,
		Available: canAdminister, Plan: planQueuePurge,
	}, {
		Command: "queue delete", Group: admin.Administer, Label: "delete", Key: "ctrl+d", On: onQueue, Bulk: true,
		Summary:   "Delete a queue and its messages",
		Examples:  []string{"queue delete orders"},
		Help:      "On the engine and NATS the messages go to the trash first.",
		Params:    []admin.Param{queueParam, admin.NoTrashParam},
		Streams:   true,
		Available: canAdminister, Plan: planQueueDelete,
	},
		queueHandles, queueInhibit, queuePut, queueGet, queueConfirm, queueRelease, queueReceive, queueRequest,
		queueBrowse, queueTriage, queueDeleteMessages, queueEdit, queueMove, queueCopy, queueRedrive, queueDump, queueLoad,
	}
}

// inquireQueue reads a queue of the call's context.
func inquireQueue(ctx context.Context, call *admin.Call, name string) (backend.Queue, error) {
	inquirer, err := admin.Capability[backend.QueueInquirer](ctx, call, "hold queues")
	if err != nil {
		return backend.Queue{}, err
	}
	queue, err := inquirer.InquireQueue(ctx, name)
	queue.Context = call.Context
	return queue, err
}

func (s optionPlans) planQueueCreate(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.QueueAdmin](ctx, call, administerQueues)
	name := call.Args.Text("queue")
	options, _ := s.Given(call)
	return admin.Plan{
		Targets: call.Target(name, backend.Write), Effect: "create the queue " + kit.Where(call, name), Undo: "queue delete",
		Run: func(ctx context.Context) error {
			queue, err := system.CreateQueue(ctx, name, options)
			return showChangedQueue(call, "created", queue, err)
		},
	}, err
}

func showChangedQueue(call *admin.Call, verb string, queue backend.Queue, err error) error {
	if err != nil {
		return err
	}
	queue.Context = call.Context
	call.Report(verb + " " + queue.Name)
	return call.Show(admin.Object(queue))
}

// administeredQueue returns the call's queue as it is now, and the means to change it.
func administeredQueue(ctx context.Context, call *admin.Call) (backend.QueueAdmin, backend.Queue, error) {
	system, err := admin.Capability[backend.QueueAdmin](ctx, call, administerQueues)
	if err != nil {
		return nil, backend.Queue{}, err
	}
	inquirer, err := admin.Capability[backend.QueueInquirer](ctx, call, "hold queues")
	if err != nil {
		return nil, backend.Queue{}, err
	}
	queue, err := backend.InquireToUse(ctx, inquirer, call.Args.Text("queue"))
	return system, queue, cmp.Or(err, queue.ViewOnly)
}

func (s optionPlans) planQueueSet(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	options, changes := s.Given(call)
	if len(options) == 0 {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "there is nothing to change").
			WithHint("qdesk queue set --help lists the settings")
	}
	return planQueueChange(ctx, call, options, changes)
}

func planQueueChange(
	ctx context.Context, call *admin.Call, options backend.Options, changes string,
) (admin.Plan, error) {
	system, current, err := administeredQueue(ctx, call)
	if err != nil {
		return admin.Plan{}, err
	}
	name, cost := call.Args.Text("queue"), system.SetQueueCost(current, options)
	plan := admin.Plan{
		Targets: call.Target(name, max(backend.Write, cost.Danger)), Warnings: kit.Warnings(cost),
		Effect: fmt.Sprintf("set %s: %s", kit.Where(call, name), changes),
		Run: func(ctx context.Context) error {
			ctx, cancel := briefly(ctx, call)
			defer cancel()
			queue, err := system.SetQueue(ctx, name, options)
			return showChangedQueue(call, "changed", queue, err)
		},
	}
	if cost.Retention > 0 {
		return planExpiry(ctx, call, system, current, cost.Retention, plan)
	}
	if cost.Danger < backend.Destroy {
		plan.Undo = "queue set, with the old values"
	}
	return plan, nil
}
