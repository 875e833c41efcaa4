package nats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// The values of the key subjects.
const (
	rvSubjects    = "rv"
	plainSubjects = "plain"
)

// topicPrefix keeps Rendezvous subjects apart from the rest of a cluster's traffic.
const topicPrefix = "rv."

// reservedPrefixes start the subjects of the servers and of qdesk. Publishing there could delete or
// forge anything, behind the back of the guard, the audit and the trash.
var reservedPrefixes = []string{"$", "_R_.", "_GR_.", "qdesk.", "cm.", recordPrefix}

// subjectSpace is where a context's requests, replies and topics lie among a server's subjects.
type subjectSpace struct {
	// api ends with a dot, and inbox does not.
	api, inbox string
	domain     string
	// plain topics have no topicPrefix.
	plain bool
}

func (s *Settings) subjectSpace() subjectSpace {
	api := cmp.Or(s.APIPrefix, jetstream.DefaultAPIPrefix)
	if s.Domain != "" {
		api = "$JS." + s.Domain + ".API"
	}
	return subjectSpace{
		api: strings.TrimSuffix(api, ".") + ".", inbox: strings.TrimSuffix(cmp.Or(s.InboxPrefix, nats.InboxPrefix), "."),
		domain: s.Domain, plain: s.Subjects == plainSubjects,
	}
}

// isPrefix takes a key that is not set, and a literal subject with or without a last dot.
func isPrefix(text string) bool {
	return text == "" || checkLiteral(strings.TrimSuffix(text, ".")) == nil && !strings.Contains(text, " ")
}

// subjectOf is the NATS subject that carries a valid topic or pattern.
func (s subjectSpace) subjectOf(topic string) string {
	if s.plain {
		return topic
	}
	return topicPrefix + escapeSubject(topic)
}

// topicOf undoes subjectOf.
func (s subjectSpace) topicOf(natsSubject string) string {
	if s.plain {
		return natsSubject
	}
	return unescapeSubject(strings.TrimPrefix(natsSubject, topicPrefix))
}

func (s subjectSpace) isReserved(natsSubject string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(natsSubject, prefix) }
	return s.plain && (slices.ContainsFunc(reservedPrefixes, starts) || starts(s.api))
}

// isPrivate adds the replies to other clients. One can be answered, but not overheard.
func (s subjectSpace) isPrivate(natsSubject string) bool {
	return s.isReserved(natsSubject) ||
		s.plain && (strings.HasPrefix(natsSubject, "_INBOX") || strings.HasPrefix(natsSubject, s.inbox+"."))
}

// toSend checks a topic to publish on, and returns its subject.
func (s subjectSpace) toSend(topic string) (string, error) {
	return s.subjectOf(topic), cmp.Or(checkLiteral(topic), s.checkPlain(topic, s.isReserved(topic)))
}

// toHear checks a pattern to listen on, and returns its subject. What a wildcard brings may still be private.
func (s subjectSpace) toHear(pattern string) (string, error) {
	return s.subjectOf(pattern), cmp.Or(checkPattern(pattern), s.checkPlain(pattern, s.isPrivate(pattern)))
}

func (s subjectSpace) checkPlain(topic string, kept bool) error {
	switch {
	case s.plain && strings.Contains(topic, " "):
		return backend.Errorf(backend.Invalid, "subject %q holds a space, which a NATS subject cannot", topic)
	case kept:
		return backend.Errorf(backend.Denied,
			"%q is no topic: it belongs to the server, to qdesk itself or to a client's replies", topic).
			WithHint("the queue commands reach streams, and `qdesk log` shows advisories")
	}
	return nil
}
