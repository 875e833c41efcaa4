package flow

import (
	"cmp"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/nodes/node"
)

// AddNodes adds nodes with what they read and write. It comes last, since a
// wildcard is matched against the topics already there. Of a node with no
// settings here, only the subject is known.
func (m *Map) AddNodes(statuses []node.Status, all *config.Settings) {
	in := func(context string) string { return all.Canonical(cmp.Or(context, config.Local)) }
	listeners := map[ID]ID{}
	for _, status := range statuses {
		settings, configured := all.Nodes[status.Name]
		if !configured && (status.Kind == node.Input || status.Kind == node.Output) {
			settings = node.Settings{Kind: status.Kind, Subject: status.Subject, Context: status.Details.Get("context").String()}
		}
		id := m.addNode(status)
		if from := settings.From; from != nil {
			m.link(ID{Queue, in(from.Context), from.Queue}, id, "")
		}
		topic := ID{Topic, in(settings.Context), settings.Subject}
		switch {
		case settings.Subject == "":
		case settings.Kind == node.Output:
			m.link(id, topic, "")
		case settings.Kind == node.Sink:
			listeners[id] = ID{Topic, config.Local, settings.Subject}
		default:
			listeners[id] = topic
		}
		if settings.Kind == node.Sink && settings.To == nil {
			m.link(id, m.outside(in(settings.Context), "connection "+settings.Connection+", access "+settings.Access), "")
		}
		m.deliver(id, settings.To, "", in)
		m.deliver(id, settings.Failure, "failure", in)
		m.deliver(id, settings.Catch, "catch", in)
	}
	published := sorted(m.places)
	for id, pattern := range listeners {
		m.listen(id, pattern, published)
	}
}

func (m *Map) addNode(status node.Status) ID {
	place := m.Add(ID{Node, config.Local, status.Name})
	place.label = string(status.Kind) + " node " + status.Name
	place.Depth, place.State = status.Counter(node.CounterHeld), backend.OptionalText(status.State)
	if status.Reconnecting {
		place.State = "reconnecting"
	}
	return place.ID
}

func (m *Map) deliver(from ID, to *node.Destination, via string, in func(string) string) {
	switch {
	case to == nil:
	case to.Queue != "":
		m.link(from, ID{Queue, in(to.Context), to.Queue}, via)
	case to.Topic != "":
		m.link(from, ID{Topic, in(to.Context), to.Topic}, via)
	default:
		m.link(from, m.outside(config.Local, to.String()), via)
	}
}

// listen links a node to each topic that its pattern matches or, failing any, to the pattern itself.
func (m *Map) listen(listener, pattern ID, published []ID) {
	via, matched := "", false
	if subject.HasWildcard(pattern.Name) {
		via = pattern.Name
	}
	for _, id := range published {
		if id.Kind == Topic && id.Context == pattern.Context && subject.Match(pattern.Name, id.Name) {
			m.link(id, listener, via)
			matched = true
		}
	}
	if !matched {
		m.link(pattern, listener, "")
	}
}
