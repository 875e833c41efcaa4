package admin

import (
	"context"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// readings are all that the rules are told of one context, from the pollers or from a check.
type readings struct {
	queues   Snapshot[backend.Queue]
	topics   Snapshot[backend.Topic]
	channels Snapshot[backend.Channel]
	troubles Snapshot[backend.Trouble]
	// nodes and ledgers are read on the engine only. Ledgers are by the name of their node.
	nodes   Snapshot[node.Status]
	ledgers map[string]Snapshot[LedgerItem]
}

func (c *Core) stateOf(name string, r readings) findings.State {
	state := findings.State{
		Context: name, Now: time.Now(), IsEngine: c.Settings().Canonical(name) == config.Local, Err: r.outage(name),
		Queues: r.queues.Rows, Topics: r.topics.Rows, Channels: r.channels.Rows, Nodes: r.nodes.Rows,
		Troubles: r.troubles.Rows, Ledgers: map[string][]certified.LedgerRow{},
		QueueReadAt: r.queues.ReadAt,
		History:     func(queue string) []findings.Sample { return c.QueueHistory(name, queue) },
		Readings: []findings.Reading{
			r.queues.reading(findings.Queues), r.topics.reading(findings.Topics),
			r.channels.reading(findings.Channels), r.troubles.reading(findings.Troubles),
		},
	}
	if name == config.Local {
		state.Troubles = append(c.Troubles(), state.Troubles...)
		state.Readings = append(state.Readings, r.nodes.reading(findings.Nodes))
	}
	for _, status := range state.Nodes {
		ledger, has := r.ledgers[status.Name]
		if !has {
			continue
		}
		state.Readings = append(state.Readings, ledger.reading(findings.Ledgers))
		for _, item := range ledger.Rows {
			state.Ledgers[status.Name] = append(state.Ledgers[status.Name], item.LedgerRow)
		}
	}
	return state
}

// outage is why the context as a whole cannot be read. A system without queues shows that by its topics alone.
func (r readings) outage(name string) error {
	switch {
	case r.queues.Loading():
		return backend.Errorf(backend.Unreachable, "%s does not answer", name)
	case wholeFailure(r.queues.Err) != nil:
		return r.queues.Err
	case len(r.queues.Rows) == 0 && backend.KindOf(r.topics.Err) == backend.Unreachable:
		return r.topics.Err
	}
	return nil
}

func (s Snapshot[T]) reading(of findings.Listing) findings.Reading {
	return findings.Reading{Of: of, At: s.Oldest(), Err: s.Err}
}

// wholeFailure is nil for an error that came with rows.
func wholeFailure(err error) error {
	if backend.KindOf(err) == backend.Partial {
		return nil
	}
	return err
}

func (c *Core) troubleSource(name string) Source[backend.Trouble] {
	fetch := func(ctx context.Context, _ Poll) ([]backend.Trouble, error) {
		conn, err := c.link(name).open(ctx)
		system, diagnoses := conn.(backend.Diagnoser)
		if !diagnoses {
			return nil, err
		}
		return system.Troubles(ctx)
	}
	return Source[backend.Trouble]{Key: "troubles/" + name, Context: name, Interval: listInterval, Fetch: fetch}
}
