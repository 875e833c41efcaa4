package admin

import (
	"cmp"
	"context"

	"qdesk/backend"
	"qdesk/backend/ibmmq"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

// FactoryTargets is what the guard sees of a document's connection factory: the factory
// itself, and then each read-only context of its queue manager, since a document is no way around one.
func (c *Core) FactoryTargets(factory *ibmmq.Settings, connection string) []Target {
	targets := []Target{{Context: "jndi:" + cmp.Or(factory.QueueManager, connection), Danger: backend.Write, Unlisted: true}}
	for _, listed := range c.Settings().Contexts {
		if other, isMQ := listed.Connection.(*ibmmq.Settings); isMQ && listed.ReadOnly && mayBeSameManager(factory, other) {
			targets = append(targets, Target{Context: listed.Name, Danger: backend.Write})
		}
	}
	return targets
}

// mayBeSameManager goes by the address only for a factory that takes whichever queue manager answers.
func mayBeSameManager(factory, other *ibmmq.Settings) bool {
	if factory.QueueManager != "" {
		return factory.QueueManager == other.QueueManager
	}
	return factory.MQI.Connection == other.MQI.Connection && factory.MQI.CCDT == other.MQI.CCDT
}

// openNodeFactory opens a sink node's own connection, once the guard allows it.
func (c *Core) openNodeFactory(ctx context.Context, caller Caller, resolved sinkdoc.Resolved) (backend.Conn, error) {
	factory, err := c.permittedFactory(caller, resolved)
	if err != nil {
		return nil, err
	}
	return factory.Open(ctx, c.Logger("ibmmq"))
}

func (c *Core) permittedFactory(caller Caller, resolved sinkdoc.Resolved) (*ibmmq.Settings, error) {
	factory, err := sink.FactorySettings(resolved, c.Settings().Drivers)
	if err != nil {
		return nil, err
	}
	return factory, c.guardPlan(caller, Plan{Targets: c.FactoryTargets(factory, resolved.Connection)})
}
