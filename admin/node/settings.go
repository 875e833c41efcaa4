package node

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/intake"
	"qdesk/backend"
	"qdesk/codec/subject"
)

// Kind is what a node does.
type Kind string

// The kinds.
const (
	// Output nodes send on a subject.
	Output Kind = "output"
	// Input nodes listen on a subject and deliver what comes.
	Input Kind = "input"
	// Receive nodes take messages off a queue and deliver them.
	Receive Kind = "receive"
)

// Delivery is a node's quality of service.
type Delivery string

// The deliveries.
const (
	// Reliable messages reach whoever is listening now.
	Reliable Delivery = "reliable"
	// Certified messages stay in the sender's ledger until every listener has confirmed them.
	Certified Delivery = "certified"
	// AtLeastOnce is how a receive node delivers. It is shown, and cannot be chosen.
	AtLeastOnce Delivery = "at_least_once"
)

// ConfirmMode says when a node confirms a certified message, or deletes one from its queue.
type ConfirmMode string

// The confirmation modes.
const (
	// ConfirmAuto confirms on receipt, before the message is stored anywhere.
	ConfirmAuto ConfirmMode = "auto"
	// ConfirmOnSuccess confirms once `to` has the message.
	ConfirmOnSuccess ConfirmMode = "on_success"
	// ConfirmOnSuccessAndFailure confirms once `to` or `failure` has it.
	ConfirmOnSuccessAndFailure ConfirmMode = "on_success_and_failure"
	// ConfirmManual passes the receipt on with the message, for its consumer to confirm.
	ConfirmManual ConfirmMode = "manual"
)

const (
	fileLedger   = "file"
	memoryLedger = "memory"
	localContext = "local"
)

// Settings are the keys of one node. Empty values stand for the defaults.
type Settings struct {
	Kind     Kind               `yaml:"kind"`
	Subject  string             `yaml:"subject"`
	Delivery Delivery           `yaml:"delivery"`
	CMName   string             `yaml:"cm_name"`
	Ledger   string             `yaml:"ledger"`
	Advisory activity.Selection `yaml:"advisory"`

	LedgerMaxBytes    int64         `yaml:"ledger_max_bytes"`
	AddListeners      []string      `yaml:"add_listeners"`
	DisallowListeners []string      `yaml:"disallow_listeners"`
	TimeLimit         time.Duration `yaml:"time_limit"`
	NoResponseEvery   time.Duration `yaml:"no_response_every"`
	From              *Source       `yaml:"from"`

	// RequestOld is true unless set: coming back must not throw a backlog away by default.
	RequestOld *bool        `yaml:"request_old"`
	Confirm    ConfirmMode  `yaml:"confirm"`
	To         *Destination `yaml:"to"`
	Failure    *Destination `yaml:"failure"`

	MaxMessages  int           `yaml:"max_messages"`
	Workers      int           `yaml:"workers"`
	Hold         time.Duration `yaml:"hold"`
	Create       bool          `yaml:"create"`
	ContentDedup bool          `yaml:"content_dedup"`
	SequenceKey  string        `yaml:"sequence_key"`
	JobID        string        `yaml:"job_id"`
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// ValidateName checks a node's name, which also names its record and its log file.
func ValidateName(name string) error {
	if !namePattern.MatchString(name) {
		return invalid("%q cannot name a node: use up to 64 letters, digits, - and _, starting with a letter or digit", name)
	}
	return nil
}

// Validate checks the keys against each other, without any I/O.
func (s Settings) Validate() error {
	if s.Kind == "" {
		return invalid("a node needs a kind: %s, %s or %s", Input, Output, Receive)
	}
	err := cmp.Or(
		oneOf("kind", s.Kind, Input, Output, Receive),
		oneOf("delivery", s.Delivery, Reliable, Certified),
		oneOf("ledger", s.Ledger, fileLedger, memoryLedger),
		oneOf("confirm", s.Confirm, ConfirmAuto, ConfirmOnSuccess, ConfirmOnSuccessAndFailure, ConfirmManual),
		s.Advisory.Validate(),
		s.checkKeysApply(),
	)
	switch {
	case err != nil:
		return err
	case s.Confirm == ConfirmOnSuccessAndFailure && s.Failure == nil:
		return invalid("confirm: %s needs a failure destination", s.Confirm)
	case s.Failure != nil && s.Failure.Reply:
		return invalid("failure cannot be a reply: name a queue, a topic or a file")
	case s.Kind == Receive:
		return s.validateReceive()
	case s.Subject == "":
		return invalid("a node needs a subject")
	case s.Delivery == Certified && s.CMName == "":
		return invalid("certified delivery needs a cm_name, by which the other side knows this node")
	case s.Kind == Output:
		return s.validateOutput()
	}
	return s.validateInput()
}

// checkKeysApply refuses a key that would do nothing, since its author expects something of it.
func (s Settings) checkKeysApply() error {
	in, out, receive := []Kind{Input}, []Kind{Output}, []Kind{Receive}
	subjects, delivering := []Kind{Input, Output}, []Kind{Input, Receive}
	for _, key := range []struct {
		name      string
		given     bool
		kinds     []Kind
		certified bool
	}{
		{"subject", s.Subject != "", subjects, false},
		{"delivery", s.Delivery != "", subjects, false},
		{"cm_name", s.CMName != "", subjects, true},
		{"ledger", s.Ledger != "", subjects, true},
		{"ledger_max_bytes", s.LedgerMaxBytes != 0, out, true},
		{"add_listeners", len(s.AddListeners) > 0, out, true},
		{"disallow_listeners", len(s.DisallowListeners) > 0, out, true},
		{"time_limit", s.TimeLimit != 0, out, true},
		{"no_response_every", s.NoResponseEvery != 0, out, true},
		{"from", s.From != nil, []Kind{Output, Receive}, false},
		{"request_old", s.RequestOld != nil, in, true},
		{"confirm", s.Confirm != "", delivering, false},
		{"to", s.To != nil, delivering, false},
		{"failure", s.Failure != nil, delivering, false},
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
	if err := subject.ValidateLiteral(s.Subject); err != nil || s.Delivery != Certified {
		return invalidSubject(err)
	}
	return s.senderConfig().Validate()
}

func (s Settings) validateInput() error {
	if err := subject.ValidatePattern(s.Subject); err != nil {
		return invalidSubject(err)
	}
	if s.To == nil {
		return invalid("an input node needs somewhere to deliver, such as to: {queue: NAME}")
	}
	for _, d := range []*Destination{s.To, s.Failure} {
		if d != nil && d.Topic != "" && d.ContextName() == localContext && subject.Match(s.Subject, d.Topic) {
			return invalid("topic %s matches the node's own subject %s, so each message would come back for ever", d.Topic, s.Subject)
		}
	}
	if s.Delivery == Certified {
		return s.listenerConfig().Validate()
	}
	return nil
}

// Contexts names the contexts that the node writes to or takes messages from.
func (s Settings) Contexts() []string {
	var names []string
	if s.From != nil {
		names = append(names, s.From.ContextName())
	}
	for _, d := range []*Destination{s.To, s.Failure} {
		if d != nil && d.File == "" && !d.Reply {
			names = append(names, d.ContextName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// DiscardsAtStart says what starting the node throws away, or "" if nothing.
func (s Settings) DiscardsAtStart() string {
	if s.Kind == Input && s.Delivery == Certified && !s.requestsOld() {
		return fmt.Sprintf("request_old is false: senders drop whatever they hold for %s.", s.CMName)
	}
	return ""
}

func (s Settings) requestsOld() bool { return s.RequestOld == nil || *s.RequestOld }

func (s Settings) confirmMode() ConfirmMode {
	if s.Kind == Receive && s.Failure != nil {
		return cmp.Or(s.Confirm, ConfirmOnSuccessAndFailure)
	}
	return cmp.Or(s.Confirm, ConfirmOnSuccess)
}

// Describe is the part of a node's status that its settings give.
func (s Settings) Describe() Status {
	status := Status{Kind: s.Kind, Subject: s.Subject, Delivery: cmp.Or(s.Delivery, Reliable), CMName: backend.OptionalText(s.CMName)}
	add := func(name string, value backend.Value, applies bool) {
		if applies {
			status.Details.Add(name, value)
		}
	}
	add("ledger", backend.Text(cmp.Or(s.Ledger, fileLedger)), status.HasLedger())
	add("time_limit", backend.Text(s.TimeLimit.String()), s.TimeLimit > 0)
	add("request_old", backend.Bool(s.requestsOld()), s.Kind == Input && s.Delivery == Certified)
	add("confirm", backend.Text(string(s.confirmMode())), s.To != nil)
	add("from", backend.Text(fmt.Sprint(s.From)), s.From != nil)
	add("to", backend.Text(fmt.Sprint(s.To)), s.To != nil)
	add("failure", backend.Text(fmt.Sprint(s.Failure)), s.Failure != nil)
	if s.Kind == Receive {
		s.describeReceive(&status)
	}
	return status
}

// Source is a queue that feeds an output or receive node.
type Source struct {
	Context string `yaml:"context"`
	Queue   string `yaml:"queue"`
}

// Validate requires the queue.
func (s Source) Validate() error {
	if s.Queue == "" {
		return invalid("from needs a queue")
	}
	return nil
}

// ContextName is the queue's context, which is local by default.
func (s Source) ContextName() string { return cmp.Or(s.Context, localContext) }

func (s Source) String() string { return fmt.Sprintf("queue %s on %s", s.Queue, s.ContextName()) }

// Destination is where a node delivers: one of a queue, a topic, a file and a reply.
type Destination struct {
	Context string       `yaml:"context"`
	Queue   string       `yaml:"queue"`
	Topic   string       `yaml:"topic"`
	File    backend.Path `yaml:"file"`
	// Reply is the queue that each message names, on the context that it came from.
	Reply bool `yaml:"reply"`
}

// Validate requires exactly one place.
func (d Destination) Validate() error {
	places := slices.DeleteFunc([]string{d.Queue, d.Topic, string(d.File)}, func(place string) bool { return place == "" })
	switch {
	case d.Reply && d != Destination{Reply: true}:
		return invalid("reply takes no other key: each request names its queue, on the context that it came from")
	case !d.Reply && len(places) != 1:
		return invalid("a destination needs exactly one of queue, topic and file")
	case d.File != "" && d.Context != "":
		return invalid("a file is on the node's machine, and has no context")
	case d.Topic != "" && d.ContextName() == localContext:
		return invalidSubject(subject.ValidateLiteral(d.Topic))
	}
	return nil
}

// ContextName is the queue's or topic's context, which is local by default.
func (d Destination) ContextName() string { return cmp.Or(d.Context, localContext) }

// place is the queue or topic that a message goes to.
func (d Destination) place(message backend.Message) string {
	replyTo, _ := message.Attribute(intake.ReplyToAttribute)
	return cmp.Or(d.Queue, d.Topic, replyTo)
}

func (d Destination) String() string {
	switch {
	case d.Reply:
		return "the requester's reply queue"
	case d.File != "":
		return "file " + string(d.File)
	case d.Topic != "":
		return fmt.Sprintf("topic %s on %s", d.Topic, d.ContextName())
	}
	return Source{d.Context, d.Queue}.String()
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

// invalidSubject gives an error of package subject its kind. nil stays nil.
func invalidSubject(err error) error {
	if err == nil {
		return nil
	}
	return invalid("%w", err)
}
