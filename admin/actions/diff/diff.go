// Package diff is the action that compares how two contexts are set up.
// What counts as a setting is for the drivers to say.
package diff

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/pattern"
)

// Action is `diff A B`.
var Action = &admin.Action{
	Command: "diff", Group: admin.Inspect, Global: true,
	Summary: "Compare the queues, topics and subscriptions of two contexts, and exit 8 if they differ",
	Help: "It leaves out what must differ: accounts, regions, times, counts and generated ids.\n" +
		"It exits 7 if something could not be read.",
	Examples: []string{"diff staging prod", "diff staging prod --queues 'pay-*' -o csv"},
	Params: []admin.Param{
		{Name: "a", Type: admin.ContextName, Positional: true, Required: true, Help: "one context"},
		{Name: "b", Type: admin.ContextName, Positional: true, Required: true, Help: "the other"},
		{
			Name: "queues", Type: admin.QueueName, Repeated: true,
			Help: "compare only the queues that match this pattern, and their subscriptions",
		},
	},
	Plan: plan,
}

// comparison is one run of the action.
type comparison struct {
	call *admin.Call
	a, b string
}

func plan(_ context.Context, call *admin.Call) (admin.Plan, error) {
	c := comparison{call, call.Args.Text("a"), call.Args.Text("b")}
	if settings := call.Core.Settings(); settings.Canonical(c.a) == settings.Canonical(c.b) {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "%s and %s are the same context", c.a, c.b)
	}
	targets := []admin.Target{{Context: c.a}, {Context: c.b}}
	return admin.Plan{Targets: targets, Effect: "compare " + c.a + " and " + c.b, Run: c.run}, nil
}

// wanted chooses the same queues on both sides, whichever context a pattern names.
func (c comparison) wanted(queue string) bool {
	patterns := c.call.Args["queues"]
	return len(patterns) == 0 || queue != "" && slices.ContainsFunc(patterns, func(p string) bool {
		return pattern.Pattern(p).Matches(c.a, queue) || pattern.Pattern(p).Matches(c.b, queue)
	})
}

func (c comparison) read(ctx context.Context, name string, kind backend.DefinedKind) side {
	definer, err := admin.CapabilityOf[backend.Definer](ctx, c.call, name, "be compared")
	if err != nil {
		return side{context: name, err: err}
	}
	definitions, err := definer.Definitions(ctx, kind, c.wanted)
	return side{name, definitions, err}
}

func (c comparison) run(ctx context.Context) error {
	kinds := []backend.DefinedKind{backend.QueueKind, backend.TopicKind, backend.SubscriptionKind}
	if c.call.Args.Has("queues") {
		kinds = []backend.DefinedKind{backend.QueueKind, backend.SubscriptionKind}
	}
	// What has not answered by then is shown as unread, while the call still has time to show it.
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.call.Timeout, admin.DefaultTimeout)*9/10)
	defer cancel()
	as, bs := make([]side, len(kinds)), make([]side, len(kinds))
	var reading sync.WaitGroup
	for i, kind := range kinds {
		reading.Go(func() { as[i] = c.read(ctx, c.a, kind) })
		reading.Go(func() { bs[i] = c.read(ctx, c.b, kind) })
	}
	reading.Wait()

	var rows []Difference
	var compared []string
	for i, kind := range kinds {
		a, b := as[i], bs[i]
		if a.lacksKind() || b.lacksKind() {
			if a.lacksKind() {
				a, b = b, a
			}
			if kind == backend.QueueKind {
				return backend.Errorf(backend.Unsupported, "%s: %w", b.context, b.err)
			}
			if !a.lacksKind() {
				c.call.Notef("%ss are not compared: %v", kind, b.err)
			}
			continue
		}
		rows = append(rows, compare(kind, a, b)...)
		compared = append(compared, admin.Plural(len(a.definitions), string(kind)))
	}
	a, b := as[0].definitions, bs[0].definitions
	if len(a) > 0 && len(b) > 0 && a[0].System != b[0].System {
		c.call.Notef("%s and %s are different systems, so only the settings that both have are compared", c.a, c.b)
	}
	if len(rows) == 0 && len(a) == 0 && c.call.Args.Has("queues") {
		return backend.Errorf(backend.NotFound, "no queue of %s or %s matches --queues", c.a, c.b)
	}
	return c.show(rows, strings.Join(compared, ", "))
}

func (c comparison) show(rows []Difference, compared string) error {
	if len(rows) == 0 {
		const same = "no difference between %s and %s: %s compared"
		if c.call.Tabular || c.call.Stdout == nil && !c.call.JSON {
			return c.call.Done("", same, c.a, c.b, compared)
		}
		c.call.Notef(same, c.a, c.b, compared)
	}
	if err := c.call.Show(c.layout().List(rows)); err != nil || len(rows) == 0 {
		return err
	}
	found := len(slices.DeleteFunc(slices.Clone(rows), func(d Difference) bool { return d.Status == Unread }))
	if found < len(rows) {
		return backend.Errorf(backend.Partial, "not everything could be read; the rest has %s",
			admin.Plural(found, "difference"))
	}
	return backend.Errorf(backend.HasFindings, "%s", admin.Plural(found, "difference"))
}

func (c comparison) layout() admin.Layout[Difference] {
	words := map[Status]string{
		OnlyInA: "only in " + c.a, OnlyInB: "only in " + c.b, Differs: "differs", Unread: "not read",
	}
	cell := func(d Difference, value backend.Value) string {
		if d.Status == Differs && !value.Known() {
			return "(not set)"
		}
		return value.String()
	}
	return admin.Layout[Difference]{
		{Title: "KIND", Cell: func(d Difference) string { return string(d.Kind) }},
		{Title: "NAME", Cell: func(d Difference) string { return string(d.Name) }},
		{Title: "STATUS", Cell: func(d Difference) string { return words[d.Status] }},
		{Title: "SETTING", Cell: func(d Difference) string { return string(d.Setting) }},
		{Title: c.a, Cell: func(d Difference) string { return cell(d, d.A) }},
		{Title: c.b, Cell: func(d Difference) string { return cell(d, d.B) }},
		{
			Title: "ERROR", Cell: func(d Difference) string { return string(d.Error) },
			Has: func(d Difference) bool { return d.Error != "" },
		},
	}
}
