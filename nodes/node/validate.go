package node

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"qdesk/backend"
	"qdesk/codec/subject"
)

var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
})

// ValidateName checks a node's name, which also names its record and its log file.
func ValidateName(name string) error {
	if !namePattern().MatchString(name) {
		return invalid("%q cannot name a node: use up to 64 letters, digits, - and _, starting with a letter or digit", name)
	}
	return nil
}

// Validate checks the keys against each other, without any I/O. [Settings.Conversion] checks the names of formats.
func (s Settings) Validate() error {
	if s.Kind == "" {
		return invalid("a node needs a kind: %s, %s, %s or %s", Input, Output, Receive, Sink)
	}
	err := cmp.Or(
		s.checkContext(),
		oneOf("kind", s.Kind, Input, Output, Receive, Sink),
		oneOf("delivery", s.Delivery, Reliable, Certified, DistributedQueue),
		oneOf("ledger", s.Ledger, fileLedger, memoryLedger),
		oneOf("confirm", s.Confirm, ConfirmAuto, ConfirmOnSuccess, ConfirmOnSuccessAndFailure, ConfirmManual),
		oneOf("deliver", s.Deliver, deliverBody, deliverJSON),
		s.Advisory.Validate(),
		s.EventQueue.Validate(),
		s.checkKeysApply(),
		s.validateMember(),
	)
	switch {
	case err != nil:
		return err
	case s.Confirm == ConfirmOnSuccessAndFailure && s.Failure == nil && s.Catch == nil:
		return invalid("confirm: %s needs a failure destination", s.Confirm)
	case s.Catch != nil && s.Catch.Reply:
		return invalid("catch cannot be a reply: name a queue, a topic or a file")
	case s.Failure != nil && s.Failure.Reply:
		return invalid("failure cannot be a reply: name a queue, a topic or a file")
	case s.Kind == Receive:
		return s.validateReceive()
	case s.Kind == Sink:
		return s.validateSink()
	case s.Subject == "":
		return invalid("a node needs a subject")
	case s.Delivery == Certified && s.CMName == "":
		return invalid("certified delivery needs a cm_name, by which the other side knows this node")
	case s.Kind == Output:
		return cmp.Or(s.validateExchange(), s.validateOutput())
	}
	return cmp.Or(s.validateExchange(), s.validateInput())
}

// checkContext keeps all but reliable delivery on the engine.
func (s Settings) checkContext() error {
	if s.ContextName() != LocalContext && (s.CMName != "" || cmp.Or(s.Delivery, Reliable) != Reliable) {
		return backend.Errorf(backend.Invalid,
			"a node on context %s can only be reliable: TIBCO's certified protocol is unpublished, "+
				"so certified delivery and distributed queues run on qdesk's engine alone", s.Context).
			WithHint("leave out context, or delivery and cm_name")
	}
	return nil
}

// settingsKey says whether a key is given, which kinds take it, and whether it needs certified delivery.
type settingsKey struct {
	name      string
	given     bool
	kinds     []Kind
	certified bool
}

// checkKeysApply refuses a key that would do nothing, since its author expects something of it.
func (s Settings) checkKeysApply() error {
	in, out, receive, sink := []Kind{Input}, []Kind{Output}, []Kind{Receive}, []Kind{Sink}
	subjects, delivering := []Kind{Input, Output}, []Kind{Input, Receive}
	listening, subjectsAndSink := []Kind{Input, Sink}, []Kind{Input, Output, Sink}
	for _, key := range []settingsKey{
		{"connection_document", s.ConnectionDocument != "", sink, false},
		{"connection", s.Connection != "", sink, false},
		{"access", s.Access != "", sink, false},
		{"schema", s.Schema != "", sink, false},
		{"event", s.Event != "", sink, false},
		{"format", s.Format != "", sink, false},
		{"delimiter", s.Delimiter != "", sink, false},
		{"decimal", s.Decimal != "", sink, false},
		{"header", s.Header != "", sink, false},
		{"skip_rows", s.SkipRows != 0, sink, false},
		{"reconnection_policy", s.ReconnectionPolicy != "", sink, false},
		{"reconnection_bound", s.ReconnectionBound != nil, sink, false},
		{"period", s.Period != nil, sink, false},
		{"subject", s.Subject != "", subjectsAndSink, false},
		{"delivery", s.Delivery != "", subjectsAndSink, false},
		{"cm_name", s.CMName != "", subjectsAndSink, s.Delivery != DistributedQueue},
		{"ledger", s.Ledger != "", subjectsAndSink, true},
		{"ledger_max_bytes", s.LedgerMaxBytes != 0, out, true},
		{"add_listeners", len(s.AddListeners) > 0, out, true},
		{"disallow_listeners", len(s.DisallowListeners) > 0, out, true},
		{"time_limit", s.TimeLimit != 0, out, true},
		{"no_response_every", s.NoResponseEvery != 0, out, true},
		{"from", s.From != nil, []Kind{Output, Receive, Sink}, false},
		{"overrides", s.Overrides.given(), out, false},
		{"request_old", s.RequestOld != nil, listening, true},
		{"confirm", s.Confirm != "", delivering, false},
		{"to", s.To != nil, []Kind{Input, Receive, Sink}, false},
		{"catch", s.Catch != nil, in, false},
		{"context", s.Context != "", subjectsAndSink, false},
		{"exchange", s.Exchange != "", subjects, false},
		{"field", s.Field != "", subjects, false},
		{"datetime_format", s.DatetimeFormat != "", subjects, false},
		{"encoding", s.Encoding != "", subjectsAndSink, false},
		{"parse", s.Parse != "", in, false},
		{"deliver", s.Deliver != "", in, false},
		{"encode", s.Encode != "", out, false},
		{"validate", s.Validation != "", out, false},
		{"event_queue", s.EventQueue != QueueLimit{}, in, false},
		{"confirm: manual", s.Confirm == ConfirmManual, receive, false},
		{"reply", s.To != nil && s.To.Reply, receive, false},
		{"max_messages", s.MaxMessages != 0, receive, false},
		{"workers", s.Workers != 0, receive, false},
		{"hold", s.Hold != 0, receive, false},
		{"create", s.Create, receive, false},
		{"content_dedup", s.ContentDedup, receive, false},
		{"sequence_key", s.SequenceKey != "", receive, false},
		{"job_id", s.JobID != "", receive, false},
	} {
		switch {
		case key.given && !slices.Contains(key.kinds, s.Kind):
			return invalid("%s is a key of %s nodes, and this node's kind is %s", key.name, joined(key.kinds, " and "), s.Kind)
		case key.given && key.certified && s.Delivery != Certified:
			return invalid("%s needs delivery: %s", key.name, Certified)
		}
	}
	return nil
}

func (s Settings) validateOutput() error {
	if s.Failure != nil && s.From == nil {
		return invalid("an output node's failure needs from: `node send` reports its own failures")
	}
	if err := s.checkNotOwnSource(); err != nil {
		return err
	}
	if err := cmp.Or(backend.AsInvalid(subject.ValidateLiteral(s.Subject)), s.validateOverrides()); err != nil ||
		s.Delivery != Certified {
		return err
	}
	return s.SenderConfig().Validate()
}

func (s Settings) validateInput() error {
	if s.To == nil {
		return invalid("an input node needs somewhere to deliver, such as to: {queue: NAME}")
	}
	return s.validateListening()
}

func (s Settings) validateListening() error {
	if err := subject.ValidatePattern(s.Subject); err != nil {
		return backend.AsInvalid(err)
	}
	for _, d := range s.destinations() {
		if d.Topic != "" && d.ContextName() == s.ContextName() && subject.Match(s.Subject, d.Topic) {
			return invalid("topic %s matches the node's own subject %s, so each message would come back for ever", d.Topic,
				s.Subject)
		}
	}
	if s.Delivery == Certified {
		return s.ListenerConfig().Validate()
	}
	return nil
}

func (s Settings) checkNotOwnSource() error {
	for _, d := range s.destinations() {
		if d.Queue == s.From.Queue && d.ContextName() == s.From.ContextName() {
			return invalid("%s is the node's own source, so each message would come back for ever", d)
		}
	}
	return nil
}

// oneOf accepts the empty value too, which stands for the default.
func oneOf[T ~string](key string, value T, choices ...T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return invalid("%s %q is not one of %s", key, value, joined(choices, ", "))
}

func joined[T ~string](words []T, separator string) string {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = string(word)
	}
	return strings.Join(names, separator)
}

func invalid(format string, args ...any) error {
	return backend.Errorf(backend.Invalid, format, args...)
}
