package watch

import (
	"time"

	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// readings are all that the rules are told of one context, from the pollers or from a check.
type readings struct {
	queues   feed.Snapshot[backend.Queue]
	topics   feed.Snapshot[backend.Topic]
	channels feed.Snapshot[backend.Channel]
	troubles feed.Snapshot[backend.Trouble]
	// nodes and ledgers are read on the engine only. Ledgers are by the name of their node.
	nodes   feed.Snapshot[node.Status]
	ledgers map[string]feed.Snapshot[LedgerItem]
}

func (m Monitor) stateOf(name string, r readings) findings.State {
	state := findings.State{
		Context: name, Now: time.Now(), IsEngine: m.core.Settings().Canonical(name) == config.Local, Err: r.outage(name),
		Queues: r.queues.Rows, Topics: r.topics.Rows, Channels: r.channels.Rows, Nodes: r.nodes.Rows,
		Troubles: r.troubles.Rows, Ledgers: map[string][]certified.LedgerRow{},
		QueueReadAt: r.queues.ReadAt,
		History:     func(queue string) []findings.Sample { return m.QueueHistory(name, queue) },
		Readings: []findings.Reading{
			reading(r.queues, findings.Queues), reading(r.topics, findings.Topics),
			reading(r.channels, findings.Channels), reading(r.troubles, findings.Troubles),
		},
	}
	if name == config.Local {
		if own := m.core.Trouble(); own != nil {
			state.Troubles = append([]backend.Trouble{*own}, state.Troubles...)
		}
		state.Troubles = append(m.alertTroubles(), state.Troubles...)
		state.Readings = append(state.Readings, reading(r.nodes, findings.Nodes))
	}
	for _, status := range state.Nodes {
		ledger, has := r.ledgers[status.Name]
		if !has {
			continue
		}
		state.Readings = append(state.Readings, reading(ledger, findings.Ledgers))
		for _, item := range ledger.Rows {
			if item.Disallowed == "" {
				state.Ledgers[status.Name] = append(state.Ledgers[status.Name], item.LedgerRow)
			}
		}
	}
	return state
}

// outage is why the context as a whole cannot be read. A system without queues shows that by its topics alone.
func (r readings) outage(name string) error {
	switch {
	case r.queues.Loading():
		return backend.Errorf(backend.Unreachable, "%s does not answer", name)
	case feed.WholeFailure(r.queues.Err) != nil:
		return r.queues.Err
	case len(r.queues.Rows) == 0 && backend.KindOf(r.topics.Err) == backend.Unreachable:
		return r.topics.Err
	}
	return nil
}

func reading[T any](s feed.Snapshot[T], of findings.Listing) findings.Reading {
	return findings.Reading{Of: of, At: s.Oldest(), Err: s.Err}
}
