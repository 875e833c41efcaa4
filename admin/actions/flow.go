package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/actions/topics"
	"qdesk/admin/config"
	"qdesk/admin/flow"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/nodes/node"
)

const (
	// flowWait bounds the reading of one context, so that a silent one does not cost the map.
	flowWait     = 20 * time.Second
	topicReaders = 8
)

// FlowLayout is the columns of the map.
var FlowLayout = admin.Layout[flow.Edge]{
	{Title: "FLOW", Shrink: 40, Cell: func(e flow.Edge) string { return e.Line }},
	{Title: "CONTEXT", Context: true, Cell: func(e flow.Edge) string { return e.To.Context }},
	{Title: "DEPTH", Cell: func(e flow.Edge) string { return admin.CountCell(e.To.Depth) }},
	{
		Title: "STATE", Cell: func(e flow.Edge) string { return string(e.To.State) },
		Has: func(e flow.Edge) bool { return e.To.State != "" },
	},
	{
		Title: "VIA", Cell: func(e flow.Edge) string { return string(e.Via) },
		Has: func(e flow.Edge) bool { return e.Via != "" },
	},
}

var flowMap = &admin.Action{
	Command: "flow", Group: admin.Inspect, Label: "flow",
	Summary:  "Show what feeds what: topics, subscriptions, queues and nodes",
	Help:     "It covers every context unless -c names one. JSON has an item for each edge, and one whose from is null for the start of each tree.",
	Examples: []string{"flow", "flow --queue orders -c prod", "flow --node billing-in -o json"},
	Params: []admin.Param{
		{
			Name: string(flow.Queue), Role: admin.Names(admin.OnQueue), Type: admin.QueueName, Advanced: true,
			Help: "show only what feeds this queue, and what it feeds",
		},
		{
			Name: string(flow.Topic), Role: admin.Names(admin.OnTopic), Type: admin.TopicName, Advanced: true,
			Help: "the same for a topic or subject",
		},
		{
			Name: string(flow.Node), Role: admin.Names(admin.OnNode), Type: admin.NodeName, Advanced: true,
			Help: "the same for a node",
		},
	},
	Screen: "flow", ScreenHelp: "Show the whole map of what feeds what",
	Key: "F", On: []admin.ObjectKind{admin.OnQueue, admin.OnTopic, admin.OnNode}, Global: true,
	Plan: planFlow,
}

// flowReading gathers a map from several contexts at once.
type flowReading struct {
	call *admin.Call
	// scope is the context asked about, or "" for all; focus is the object, if there is one.
	scope string
	focus flow.ID

	mu       sync.Mutex
	found    *flow.Map
	failures []error
}

func planFlow(_ context.Context, call *admin.Call) (admin.Plan, error) {
	r := &flowReading{call: call, found: flow.New()}
	for _, kind := range []flow.Kind{flow.Queue, flow.Topic, flow.Node} {
		if name := call.Args.Text(string(kind)); name != "" && r.focus.Name != "" {
			return admin.Plan{}, backend.Errorf(backend.Invalid, "give only one of --queue, --topic and --node")
		} else if name != "" {
			r.focus = flow.ID{Kind: kind, Name: name}
		}
	}
	if r.focus.Kind == flow.Node {
		r.scope = config.Local
	} else if !call.AllContexts || r.focus.Name != "" {
		r.scope = call.Context
	}
	if r.scope != "" && call.Caller.MayUse(config.Local) {
		r.scope = call.Core.Settings().Canonical(r.scope)
	}
	r.focus.Context = r.scope
	targets := []admin.Target{{Context: cmp.Or(r.scope, call.Context), Object: r.focus.Name}}
	return admin.Plan{Targets: targets, Effect: "show what feeds what", Run: r.run}, nil
}

func (r *flowReading) run(ctx context.Context) error {
	nodes, err := r.nodes(ctx)
	r.failed("nodes", err)
	var group sync.WaitGroup
	for _, name := range r.contexts(nodes) {
		group.Go(func() { r.read(ctx, name) })
	}
	group.Wait()
	r.found.AddNodes(nodes, r.call.Core.Settings())
	chosen := r.found.Linked(r.scope)
	if r.focus.Name != "" {
		chosen = []flow.ID{r.focus}
		if !r.found.Has(r.focus) {
			missing := backend.Errorf(backend.NotFound, "there is no %s %q in %s", r.focus.Kind, r.focus.Name, r.scope)
			return cmp.Or[error](errors.Join(r.failures...), missing)
		}
	}
	if err = errors.Join(r.failures...); err != nil {
		err = backend.Errorf(backend.Partial, "the map is not complete: %w", err)
	}
	return kit.ShowDespitePartial(r.call, FlowLayout.List(r.found.Around(chosen...).Tree()), err)
}

func (r *flowReading) nodes(ctx context.Context) ([]node.Status, error) {
	if !r.call.Caller.MayUse(config.Local) {
		return nil, nil
	}
	client, err := r.call.Core.Nodes(ctx, r.call.Caller)
	if err != nil {
		return nil, err
	}
	return client.List(ctx)
}

// contexts are those worth reading. Only nodes lead from one to another.
func (r *flowReading) contexts(nodes []node.Status) []string {
	all := r.call.Core.Settings()
	joined := []string{config.Local}
	for _, status := range nodes {
		for _, name := range all.Nodes[status.Name].Contexts() {
			joined = append(joined, all.Canonical(name))
		}
	}
	var names []string
	for _, settings := range r.call.Core.DistinctContexts(r.call.Caller) {
		if name := settings.Name; r.scope == "" || name == r.scope ||
			slices.Contains(joined, r.scope) && slices.Contains(joined, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *flowReading) read(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, flowWait)
	defer cancel()
	queues, err := watch.On(r.call.Core).ListQueues(ctx, r.call.Caller, name)
	r.add(func() { r.found.AddQueues(queues) })
	r.failed(name, err)
	if backend.KindOf(err) == backend.Unreachable {
		return
	}
	subscriber, err := admin.CapabilityOf[backend.Subscriber](ctx, r.call, name, "list subscriptions")
	if err != nil {
		// Here a subject exists as soon as it is named.
		if r.focus.Kind == flow.Topic && r.focus.Context == name {
			r.add(func() { r.found.Add(r.focus) })
		}
		return
	}
	listed, err := watch.On(r.call.Core).ListTopics(ctx, r.call.Caller, name)
	r.failed(name, err)
	var group errgroup.Group
	group.SetLimit(topicReaders)
	for _, topic := range slices.DeleteFunc(listed, topics.IsSystem) {
		group.Go(func() error {
			subscriptions, err := subscriber.Subscriptions(ctx, topic.Name)
			r.add(func() { r.found.AddTopic(topic, subscriptions) })
			return err
		})
	}
	r.failed(name, group.Wait())
}

func (r *flowReading) add(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *flowReading) failed(what string, err error) {
	if err != nil {
		r.add(func() { r.failures = append(r.failures, fmt.Errorf("%s: %w", what, err)) })
	}
}
