package queues

import (
	"cmp"
	"context"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/watch"
	"qdesk/backend"
)

const byDepth, byName, byAge = "depth", "name", "age"

var sortParam = admin.Param{
	Name: "sort", Choices: []string{byDepth, byName, byAge}, Advanced: true,
	Help: "the order, with the deepest queue or the oldest message first",
}

func planQueueList(_ context.Context, call *admin.Call) (admin.Plan, error) {
	named := kit.Named(call, watch.On(call.Core).ListQueues, func(q backend.Queue) string { return q.Name })
	list := func(ctx context.Context, caller admin.Caller, name string) ([]backend.Queue, error) {
		queues, err := named(ctx, caller, name)
		if i := slices.IndexFunc(queues, func(q backend.Queue) bool { return q.Error != "" }); err == nil && i >= 0 {
			err = backend.Errorf(backend.Partial, "%s could not be read: %s", queues[i].Name, queues[i].Error)
		}
		return queues, err
	}
	sorted := func(queues []backend.Queue) admin.Result { return sortedList(call, queues) }
	return kit.PlanListing(call, "queues", sorted, kit.HidingSystem(call, list, func(q backend.Queue) bool { return q.System })), nil
}

func sortedList(call *admin.Call, queues []backend.Queue) admin.Result {
	layout := Layout
	switch call.Args.Text(sortParam.Name) {
	case byName:
		slices.SortStableFunc(queues, func(a, b backend.Queue) int { return cmp.Compare(a.Name, b.Name) })
	case byDepth:
		slices.SortStableFunc(queues, func(a, b backend.Queue) int { return largestFirst(a.Depth, b.Depth) })
	case byAge:
		slices.SortStableFunc(queues, func(a, b backend.Queue) int {
			return cmp.Or(largestFirst(a.OldestSeconds, b.OldestSeconds), largestFirst(a.Depth, b.Depth))
		})
		ageless := func(q backend.Queue) bool { return !q.OldestSeconds.Known && q.Depth.N > 0 }
		if slices.ContainsFunc(queues, ageless) {
			call.Notef("some queues do not tell the age of their oldest message; those come last, by depth")
		}
		// What the list is sorted by is shown.
		layout = slices.Clone(Layout)
		layout[slices.IndexFunc(layout, func(c admin.Column[backend.Queue]) bool { return c.Seconds })].Has = nil
	}
	return layout.List(queues)
}

// largestFirst puts what is unknown last.
func largestFirst(a, b backend.Count) int {
	rank := func(count backend.Count) int64 {
		if !count.Known {
			return -1
		}
		return count.N
	}
	return cmp.Compare(rank(b), rank(a))
}
