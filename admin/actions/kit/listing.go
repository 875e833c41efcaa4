// Package kit holds what the actions of several nouns share: listings, outgoing messages, options and wording.
package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/backend"
)

var AllContextsParam = admin.Param{Name: "all-contexts", Type: admin.Bool, Help: "list every context, not just one"}

var SystemParam = admin.Param{
	Name: "system", Type: admin.Bool, Help: "include the system's own objects, such as SYSTEM.*",
}

// Planner is an [admin.Action]'s Plan.
type Planner = func(context.Context, *admin.Call) (admin.Plan, error)

// lister reads the rows of one context.
type lister[T any] func(ctx context.Context, caller admin.Caller, context string) ([]T, error)

// HidingSystem leaves out the system's own objects unless the call asks for them.
func HidingSystem[T any](call *admin.Call, list lister[T], isSystem func(T) bool) lister[T] {
	if call.Args.Bool(SystemParam.Name) {
		return list
	}
	return func(ctx context.Context, caller admin.Caller, name string) ([]T, error) {
		rows, err := list(ctx, caller, name)
		return slices.DeleteFunc(rows, isSystem), err
	}
}

// ShowDespitePartial shows a result unless its error left nothing to show, and returns the error.
func ShowDespitePartial(call *admin.Call, result admin.Result, err error) error {
	if err != nil && backend.KindOf(err) != backend.Partial {
		return err
	}
	return cmp.Or(call.Show(result), err)
}

// PlanListing lists the call's context, or all of them at once. Rows that were
// read are shown even when others could not be.
func PlanListing[T any](call *admin.Call, what string, present func([]T) admin.Result, list lister[T]) admin.Plan {
	plan := admin.Plan{Effect: "list the " + what, Targets: call.Target(what, backend.Read)}
	if call.Args.Bool(AllContextsParam.Name) {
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
		all := slices.Concat(rows...)
		if err := call.Show(present(all)); err != nil {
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
		if len(all) == 0 {
			NoteNoMatch(call, what+" on "+strings.Join(plan.Contexts(), ", "))
		}
		return nil
	}
	return plan
}

// PlanInquire shows the one object that a parameter names.
func PlanInquire[T any](param admin.Param, inquire func(context.Context, *admin.Call, string) (T, error)) Planner {
	return func(_ context.Context, call *admin.Call) (admin.Plan, error) {
		name := call.Args.Text(param.Name)
		run := func(ctx context.Context) error {
			object, err := inquire(ctx, call, name)
			if err != nil {
				return err
			}
			return call.Show(admin.Object(object))
		}
		return admin.Plan{Targets: call.Target(name, backend.Read), Effect: "inquire " + Where(call, name), Run: run}, nil
	}
}
