package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"qdesk/admin"
	"qdesk/backend"
)

var allContextsParam = admin.Param{Name: "all-contexts", Type: admin.Bool, Help: "list every context, not just one"}

// planListing lists the call's context, or all of them at once. Rows that were
// read are shown even when others could not be.
func planListing[T any](
	call *admin.Call, what string, layout admin.Layout[T],
	list func(ctx context.Context, caller admin.Caller, context string) ([]T, error),
) admin.Plan {
	plan := admin.Plan{Effect: "list the " + what, Targets: call.Target(what, backend.Read)}
	if call.Args.Bool(allContextsParam.Name) {
		plan.Targets = nil
		for _, settings := range call.Core.DistinctContexts(call.Caller) {
			plan.Targets = append(plan.Targets, admin.Target{Context: settings.Name, Object: what})
		}
	}
	plan.Run = func(ctx context.Context) error {
		rows, errs := make([][]T, len(plan.Targets)), make([]error, len(plan.Targets))
		var group sync.WaitGroup
		for i, target := range plan.Targets {
			group.Go(func() { rows[i], errs[i] = list(ctx, call.Caller, target.Context) })
		}
		group.Wait()
		if len(errs) == 1 && errs[0] != nil && backend.KindOf(errs[0]) != backend.Partial {
			return errs[0]
		}
		if err := call.Show(layout.List(slices.Concat(rows...))); err != nil {
			return err
		}
		for i, err := range errs {
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", plan.Targets[i].Context, err)
			}
		}
		if err := errors.Join(errs...); err != nil {
			return backend.Errorf(backend.Partial, "the list is not complete: %w", err)
		}
		return nil
	}
	return plan
}
