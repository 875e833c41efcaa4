package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"qdesk/admin/config"
	"qdesk/backend"
)

// toContext is the parameter that says where an action's destination is.
const toContext = "to-context"

// IsName reports whether [Core.Names] lists the values of the type.
func (t ParamType) IsName() bool { return t == ContextName || t == NodeName || t.IsInContext() }

// IsInContext reports whether each context has its own names of the type.
func (t ParamType) IsInContext() bool { return t == QueueName || t == TopicName }

// Positional returns the parameter that takes the word after so many others.
func (a *Action) Positional(before int) (Param, bool) {
	for _, param := range a.Params {
		if !param.Positional {
			continue
		}
		if before == 0 || param.Repeated {
			return param, true
		}
		before--
	}
	return Param{}, false
}

// isDestination reports whether a parameter names a queue that may be on another context than the action's.
func (a *Action) isDestination(param Param) bool {
	return param.Type == QueueName && param.Role != Names(OnQueue) &&
		slices.ContainsFunc(a.Params, func(p Param) bool { return p.Name == toContext })
}

// ContextFor is the context in which the arguments put a parameter's queue or topic. It is "" for the request's own.
func (a *Action) ContextFor(param Param, args Args) string {
	if a.isDestination(param) {
		return args.Text(toContext)
	}
	if first, _ := a.Positional(0); first.Type == ContextName {
		return args.Text(first.Name)
	}
	return ""
}

// Names lists what a parameter of that type may name, as far as the caller may see it. Only queues
// and topics are those of the named context. Some names may come together with an error.
func (c *Core) Names(ctx context.Context, caller Caller, kind ParamType, contextName string) ([]string, error) {
	switch kind {
	case ContextName:
		return c.ContextNames(caller), nil
	case NodeName:
		return c.nodeNames(ctx, caller, c.Settings().EngineMayBeRunning())
	}
	conn, err := c.Conn(ctx, caller, cmp.Or(contextName, caller.DefaultContext()))
	if err != nil {
		return nil, err
	}
	if kind == QueueName {
		return backend.QueueNames(ctx, conn)
	}
	lister, err := backend.As[backend.TopicLister](conn, "list topics")
	if err != nil {
		return nil, err
	}
	topics, err := lister.ListTopics(ctx)
	names := make([]string, len(topics))
	for i := range topics {
		names[i] = topics[i].Name
	}
	return names, err
}

// ContextNames are those of [Core.Contexts].
func (c *Core) ContextNames(caller Caller) (names []string) {
	for _, settings := range c.Contexts(caller) {
		names = append(names, settings.Name)
	}
	return names
}

// nodeNames are those in the settings, and those that the engine knows if it is asked.
func (c *Core) nodeNames(ctx context.Context, caller Caller, askEngine bool) ([]string, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Settings().Nodes)), func(name string) bool {
		return !c.maySeeNode(caller, name)
	})
	if !askEngine || !caller.MayUse(config.Local) {
		return names, nil
	}
	client, err := c.Nodes(ctx, caller)
	if err != nil {
		return names, err
	}
	statuses, err := client.List(ctx)
	for i := range statuses {
		names = append(names, statuses[i].Name)
	}
	return names, err
}
