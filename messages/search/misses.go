package search

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
	"qdesk/messages/content"
)

// mostRunaways in a row end a search, since each takes a second or more.
const mostRunaways = 3

// Misses counts the messages that a search passed over without a true answer, so that "no match" is said only of what
// was read. It is safe for concurrent use. A nil Misses counts nothing, and lets no runaway expression pass.
type Misses struct {
	mu sync.Mutex
	// tried includes the answered. A runaway met a limit of time or memory.
	tried, undecoded, failed, runaways int64
	runawaysInARow                     int
	first, lastRunaway                 error
}

// count returns the error, unless the search can go on without that message.
func (m *Misses) count(body *content.Content, answer result, err error) error {
	_, ranAway := errors.AsType[runaway](err)
	if m == nil || err != nil && !ranAway {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tried++
	why := err
	switch {
	case ranAway:
		m.runaways, m.runawaysInARow, m.lastRunaway = m.runaways+1, m.runawaysInARow+1, err
		if m.runawaysInARow >= mostRunaways {
			return err
		}
	case !answer.Found && body.Unread() != nil:
		m.undecoded, why = m.undecoded+1, body.Unread()
	case answer.Failure != "":
		m.failed, why = m.failed+1, errors.New(answer.Failure)
	default:
		m.runawaysInARow = 0
	}
	if why != nil && m.first == nil {
		m.first = fmt.Errorf("message %s: %w", body.Message().ID, why)
	}
	return nil
}

// Counts are those of the messages that could not be decoded, and of those on which the expression gave no answer.
func (m *Misses) Counts() (undecoded, unanswered int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.undecoded, m.failed + m.runaways
}

// Summary is the counts in words that quote no message, or "" if there is no miss.
func (m *Misses) Summary() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.summary()
}

func (m *Misses) summary() string {
	var words []string
	for _, kind := range []struct {
		count  int64
		format string
	}{
		{m.undecoded, "%s could not be decoded"}, {m.failed, "the expression failed on %s"},
		{m.runaways, "the expression met a limit on %s"},
	} {
		if kind.count > 0 {
			words = append(words, fmt.Sprintf(kind.format, english.Plural(int(kind.count), "message", "")))
		}
	}
	return strings.Join(words, ", and ")
}

// Doubt is an error if there is any miss. It tells of the first.
func (m *Misses) Doubt() error {
	note, err := m.Outcome()
	if note != "" {
		return backend.Errorf(backend.Partial, "%s; the first", m.Summary()).WithQuote(m.first)
	}
	return err
}

// Reset forgets all, for another pass over the messages.
func (m *Misses) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tried, m.undecoded, m.failed, m.runaways, m.runawaysInARow, m.first = 0, 0, 0, 0, 0, nil
}

// Outcome is an error if no message had an answer, or one might have had it in more time. Lesser misses are a note.
// Both tell of the first.
func (m *Misses) Outcome() (note string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.first == nil {
		return "", nil
	}
	failure := backend.Errorf(backend.Partial, "%s; the first", m.summary()).WithQuote(m.first)
	switch missed := m.undecoded + m.failed + m.runaways; {
	case m.runaways == m.tried:
		return "", m.lastRunaway
	case missed == m.tried:
		failure.Kind, failure.Message = backend.Invalid, "no message could be searched: "+failure.Message
	case m.runaways == 0:
		return backend.Tell(failure), nil
	}
	return "", failure
}
