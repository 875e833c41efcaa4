package certified_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"qdesk/nodes/certified"
)

// patterns are the model's listeners.
var patterns = map[string]string{"ALL": "*", "ONE": "A"}

func hears(listener, subject string) bool {
	return patterns[listener] == "*" || patterns[listener] == subject
}

// model is certified delivery at its plainest: each message has the set of listeners that it is held for.
type model struct {
	sent map[string]uint64
	// confirmed has a key for each agreement.
	confirmed          map[certified.Agreement]uint64
	banned, registered map[string]bool
	messages           []modelMessage
}

type modelMessage struct {
	subject, body string
	seqno         uint64
	heldFor       map[string]bool
}

func on(listener, subject string) certified.Agreement {
	return certified.Agreement{Listener: listener, Subject: subject}
}

func (m *model) agreed(listener, subject string) bool {
	_, ok := m.confirmed[on(listener, subject)]
	return ok
}

func (m *model) knows(subject string) bool {
	_, ok := m.sent[subject]
	return ok
}

func (m *model) meet(subject string) {
	if m.knows(subject) {
		return
	}
	m.sent[subject] = 0
	for listener := range m.registered {
		if hears(listener, subject) {
			m.agree(listener, subject)
		}
	}
}

func (m *model) agree(listener, subject string) {
	m.meet(subject)
	if !m.agreed(listener, subject) {
		m.confirmed[on(listener, subject)] = m.sent[subject]
	}
}

func (m *model) send(subject string) modelMessage {
	m.meet(subject)
	m.sent[subject]++
	message := modelMessage{subject, fmt.Sprint("body ", len(m.messages)), m.sent[subject], map[string]bool{}}
	for listener := range patterns {
		if m.agreed(listener, subject) {
			message.heldFor[listener] = true
		}
	}
	m.messages = append(m.messages, message)
	return message
}

func (m *model) register(listener string) {
	for subject := range m.sent {
		if hears(listener, subject) && !m.banned[listener] {
			m.registered[listener] = true
			m.agree(listener, subject)
		}
	}
}

// release stops holding a subject's messages for a listener, up to a number.
func (m *model) release(listener, subject string, through uint64) {
	for _, message := range m.messages {
		if message.subject == subject && message.seqno <= through {
			delete(message.heldFor, listener)
		}
	}
}

func (m *model) confirm(listener, subject string, through uint64) {
	m.release(listener, subject, through)
	m.confirmed[on(listener, subject)] = through
}

func (m *model) end(listener, subject string) {
	m.release(listener, subject, m.sent[subject])
	delete(m.confirmed, on(listener, subject))
}

func (m *model) forget(subject string) {
	for listener := range patterns {
		m.end(listener, subject)
	}
	delete(m.sent, subject)
}

// held counts a subject's messages that are held for a listener, or with "" for any.
func (m *model) held(listener, subject string) (n uint64) {
	for _, message := range m.messages {
		if message.subject == subject && (message.heldFor[listener] || listener == "" && len(message.heldFor) > 0) {
			n++
		}
	}
	return n
}

func (m *model) total() (n uint64) {
	for subject := range m.sent {
		n += m.held("", subject)
	}
	return n
}

// due is what a listener is to receive, in order.
func (m *model) due(listener string) (due []string) {
	for _, message := range m.messages {
		if message.heldFor[listener] && hears(listener, message.subject) {
			due = append(due, fmt.Sprint(message.subject, message.seqno, message.body))
		}
	}
	return due
}

// apply reports whether the command is accepted.
func (m *model) apply(c certified.Command) bool {
	switch c.Op {
	case certified.OpAddListener:
		if m.banned[c.Listener] {
			return false
		}
		m.agree(c.Listener, c.Subject)
	case certified.OpRemoveListener:
		return m.remove(c.Listener, c.Subject)
	case certified.OpDisallowListener:
		m.banned[c.Listener] = true
		delete(m.registered, c.Listener)
		for subject := range m.sent {
			m.end(c.Listener, subject)
		}
	case certified.OpAllowListener:
		delete(m.banned, c.Listener)
	case certified.OpExpireMessages:
		if c.Seqno > m.sent[c.Subject] {
			return false
		}
		for listener := range patterns {
			m.release(listener, c.Subject, c.Seqno)
		}
		return m.knows(c.Subject)
	case certified.OpRemoveSendState:
		if !m.knows(c.Subject) || m.held("", c.Subject) > 0 && !c.Force {
			return false
		}
		m.forget(c.Subject)
	case certified.OpSweep:
		m.sweep()
	}
	return true
}

func (m *model) remove(listener, subject string) bool {
	if !m.agreed(listener, subject) {
		return false
	}
	m.end(listener, subject)
	left := func(other string) bool { return hears(listener, other) && m.agreed(listener, other) }
	if hears(listener, subject) && !slices.ContainsFunc(slices.Collect(maps.Keys(m.sent)), left) {
		delete(m.registered, listener)
	}
	return true
}

func (m *model) sweep() {
	for subject, sent := range m.sent {
		spent := sent > 0 && m.held("", subject) == 0
		for listener := range patterns {
			spent = spent && (!m.agreed(listener, subject) || m.registered[listener] && hears(listener, subject))
		}
		if spent {
			m.forget(subject)
		}
	}
}

// review is in the form of world.review.
func (m *model) review() string {
	var rows []string
	for _, subject := range slices.Sorted(maps.Keys(m.sent)) {
		row := fmt.Sprintf("%s %d/%d", subject, m.sent[subject], m.held("", subject))
		for _, listener := range slices.Sorted(maps.Keys(patterns)) {
			if m.agreed(listener, subject) {
				row += fmt.Sprintf(" %s:%d+%d", listener, m.confirmed[on(listener, subject)], m.held(listener, subject))
			}
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, ", ")
}
