package topics

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

const sweepTails = "sweep tails, which leave nothing there"

var topicSweep = &admin.Action{
	Command: "topic sweep", Group: admin.Administer, Label: "sweep", Key: "W", On: onTopic, Creates: true,
	Summary:   "Remove the queues and subscriptions that crashed tails left",
	Help:      "A running tail is never touched. One that crashed on another machine counts as running for up to five minutes.",
	Examples:  []string{"topic sweep -c prod --dry-run", "topic sweep -c prod"},
	Available: admin.Needs[backend.TailSweeper](sweepTails), Plan: planTopicSweep,
}

func planTopicSweep(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, err := admin.Capability[backend.TailSweeper](ctx, call, sweepTails)
	if err != nil {
		return admin.Plan{}, err
	}
	traces, err := system.Tails(ctx)
	var dead, described []string
	for _, trace := range traces {
		if !trace.Live {
			dead, described = append(dead, trace.Name), append(described, trace.Name+" of "+trace.Topic)
		}
	}
	live := len(traces) - len(dead)
	// A tail's queue holds only copies, so removing it destroys nothing.
	plan := admin.Plan{
		Targets: call.Target("tails", backend.Write),
		Effect:  fmt.Sprintf("remove %s, and keep %d live", kit.Where(call, admin.Plural(len(dead), "dead tail")), live),
	}
	if len(dead) > 0 {
		plan.Effect += "; dead: " + strings.Join(described, ", ")
	}
	plan.Run = func(ctx context.Context) error {
		var failed []error
		for _, name := range dead {
			if err := system.SweepTail(ctx, name); err != nil && backend.KindOf(err) != backend.NotFound {
				failed = append(failed, err)
			}
		}
		if len(failed) > 0 && len(failed) == len(dead) {
			return errors.Join(failed...)
		}
		err := call.Done("tails", "removed %s, kept %d live", admin.Plural(len(dead)-len(failed), "dead tail"), live)
		if len(failed) > 0 {
			return backend.Errorf(backend.Partial, "%d could not be removed: %w", len(failed), errors.Join(failed...))
		}
		return err
	}
	return plan, err
}
