package admin

import (
	"cmp"

	"qdesk/backend"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

// FactoryTargets is what the guard sees of a document's connection factory: the factory
// itself, and then each read-only context of its queue manager, since a document is no way around one.
func (c *Core) FactoryTargets(factory sink.Factory, connection string) []Target {
	targets := []Target{{
		Context: "jndi:" + cmp.Or(factory.QueueManager, connection), Danger: backend.Write, Unlisted: true,
	}}
	for _, listed := range c.Settings().Contexts {
		if listed.ReadOnly && factory.MayReach(listed.Connection) {
			targets = append(targets, Target{Context: listed.Name, Danger: backend.Write})
		}
	}
	return targets
}

// permittedFactory returns a sink node's own connection factory, with an error unless the guard allows it.
func (c *Core) permittedFactory(caller Caller, resolved sinkdoc.Resolved) (sink.Factory, error) {
	factory, err := sink.FactorySettings(resolved, c.Settings().Drivers)
	if err != nil {
		return factory, err
	}
	return factory, c.guardPlan(caller, Plan{Targets: c.FactoryTargets(factory, resolved.Connection)})
}
