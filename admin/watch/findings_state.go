package watch

import (
	"time"

	"qdesk/admin"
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
	survey   feed.Snapshot[findings.Survey]
	// trash, nodes and ledgers are read on the engine only. Ledgers are by the name of their node.
	trash   feed.Snapshot[findings.Use]
	nodes   feed.Snapshot[node.Status]
	ledgers map[string]feed.Snapshot[LedgerItem]
}

// configuredState is a context's queues and survey with what the settings say of it.
func (m Monitor) configuredState(name string, queues []backend.Queue, survey []findings.Survey) findings.State {
	settings := m.core.Settings()
	return findings.State{
		Context: name, Now: time.Now(), IsEngine: settings.Canonical(name) == config.Local,
		NodeSettings: settings.Nodes, EngineName: settings.Engine, Queues: queues, Survey: only(survey),
	}
}

// only is the row of a query that has one, or else the zero row.
func only[T any](rows []T) (row T) {
	if len(rows) > 0 {
		row = rows[0]
	}
	return row
}

func (m Monitor) stateOf(name string, r readings) findings.State {
	state := m.configuredState(name, r.queues.Rows, r.survey.Rows)
	state.Err, state.QueueReadAt = r.outage(name), r.queues.ReadAt
	state.Topics, state.Channels, state.Troubles = r.topics.Rows, r.channels.Rows, r.troubles.Rows
	state.Nodes, state.Trash = r.nodes.Rows, only(r.trash.Rows)
	state.Ledgers, state.LedgerUse = map[string][]certified.LedgerRow{}, map[string]findings.Use{}
	state.Readings = []findings.Reading{
		reading(r.queues, findings.Queues), reading(r.topics, findings.Topics), reading(r.survey, findings.Topics),
		reading(r.channels, findings.Channels), reading(r.troubles, findings.Troubles),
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
				state.LedgerUse[status.Name] = item.Use
			}
		}
	}
	return state
}

// keptReading is the file that carries a context's reading from one process to the next.
func (m Monitor) keptReading(caller admin.Caller, name string) findings.Kept {
	key := findingsKey(caller, name)
	if settings, err := m.core.Context(admin.Caller{}, name); err == nil { // the name may come to mean another system
		key += " at " + settings.Connection.Address()
	}
	return findings.KeptIn(m.core.Settings().Paths.Readings(), key)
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
