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

// Layout is the columns of a list of queues.
var Layout = admin.Layout[backend.Queue]{
	{Title: "CONTEXT", Place: 1, Shrink: 12, Cell: func(q backend.Queue) string { return q.Context }},
	{Title: "NAME", Place: 2, Pinned: true, SortBy: admin.ByName, Cell: func(q backend.Queue) string { return q.Name }},
	{Title: "DEPTH", Place: 4, SortBy: admin.ByDepth, Count: func(q *backend.Queue) backend.Count { return q.Depth }},
	{
		Title: "IN FLIGHT", Place: 6, Priority: 2, Lacks: listsUse,
		Count: func(q *backend.Queue) backend.Count { return q.InFlight },
	},
	{
		Title: "DELAYED", Place: 7, Priority: 5, Lacks: listsUse,
		Count: func(q *backend.Queue) backend.Count { return q.Delayed },
	},
	{Title: "TYPE", Place: 3, Priority: 4, Has: listsUse, Cell: func(q backend.Queue) string { return string(q.Type) }},
	{
		Title: "MAX DEPTH", Short: "MAX", Place: 5, Priority: 2, Has: listsUse,
		Count: func(q *backend.Queue) backend.Count { return q.MaxDepth },
	},
	{
		Title: "READERS", Place: 8, Priority: 4, Has: listsUse,
		Count: func(q *backend.Queue) backend.Count { return q.Readers },
	},
	{
		Title: "WRITERS", Place: 9, Priority: 5, Has: listsUse,
		Count: func(q *backend.Queue) backend.Count { return q.Writers },
	},
	{
		Title: "OLDEST (S)", Short: "OLDEST", Place: 10, Priority: 3, Seconds: true, SortBy: admin.ByAge, Has: listsUse,
		Count: func(q *backend.Queue) backend.Count { return q.OldestSeconds },
	},
	{Title: "INHIBITED", Has: listsUse, Cell: func(q backend.Queue) string { return string(q.Inhibited) }},
	{Title: "ERROR", Cell: func(q backend.Queue) string { return string(q.Error) }},
}

func listsUse(queue backend.Queue) bool { return queue.ListsUse }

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
	return kit.PlanListing(call, "queues", sorted,
		kit.HidingSystem(call, list, func(q backend.Queue) bool { return q.System })), nil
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
