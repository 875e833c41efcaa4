package node

import "qdesk/backend"

// Property is one line of a node's report, under the names that the Rendezvous nodes of IBM's broker use.
type Property struct {
	Node  string        `json:"node"`
	Group string        `json:"group"`
	Name  string        `json:"name"`
	Value backend.Value `json:"value"`
}

// Properties arranges the status of an input or output node in groups.
// What only a running node knows is unknown otherwise.
func (s Status) Properties() []Property {
	detail, counter := s.Details.Get, s.Counters.Get
	input, certified := s.Kind == Input, s.CMName != ""
	var properties []Property
	for _, p := range []struct {
		group, name string
		value       backend.Value
		applies     bool
	}{
		{"Node", "kind", backend.Text(string(s.Kind)), true},
		{"Node", "state", backend.Text(string(s.State)), true},
		{"Transport", "context", backend.Text(s.ContextName()), true},
		{"Transport", "daemon", detail("daemon"), true},
		{"Transport", "network", detail("network"), true},
		{"Transport", "service", detail("service"), true},
		{"Queue", "name", detail("queue_name"), input},
		{"Queue", "count", detail("queue_count"), input},
		{"Queue", "discardCount", detail("queue_discard_count"), input},
		{"Queue", "limitPolicy", detail("queue_limit_policy"), input},
		{"Queue", "priority", detail("queue_priority"), input},
		{"Queue", "valid", detail("queue_valid"), input},
		{"Listener", "type", backend.Text(string(s.Delivery)), input},
		{"Listener", "subject", backend.Text(s.Subject), input},
		{"Sender", "type", backend.Text(string(s.Delivery)), !input},
		{"Sender", "subject", backend.Text(s.Subject), !input},
		{"Messages", "messagesReceived", counter(CounterReceived), input},
		{"Messages", "messagesConfirmed", counter(CounterConfirmed), input && s.Delivery != Reliable},
		{"Messages", "messagesSent", counter(CounterSent), !input},
		{"Messages", "messagesHeld", counter(CounterHeld), s.HasLedger()},
		{"Messages", "messagesFailed", counter(CounterFailed), true},
		{"Advisory", "type", detail("advisory_types"), true},
		{"Advisory", "level", detail("advisory_level"), true},
		{"Correspondent", "name", backend.Text(string(s.CMName)), certified},
		{"Correspondent", "ledger", detail("ledger"), detail("ledger").Known()},
		{"Correspondent", "requestOld", detail("request_old"), detail("request_old").Known()},
		{"Correspondent", "confirm", detail("confirm"), certified && input},
		{"Trace", "user", detail("trace_user"), true},
		{"Trace", "service", detail("trace_service"), true},
	} {
		if p.applies && (input || s.Kind == Output) {
			properties = append(properties, Property{s.Name, p.group, p.name, p.value})
		}
	}
	return properties
}

// ContextName is the context that the node sends or listens on.
func (s Status) ContextName() string {
	if name := s.Details.Get("context"); name.Known() {
		return name.String()
	}
	return LocalContext
}
