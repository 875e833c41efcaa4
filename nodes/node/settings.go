// Package node describes the running endpoints: their settings and status, the
// commands that they answer, and the client that sends those. Package host runs them.
package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/retry"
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
	// Sink nodes turn rows into messages, as a connection document describes them.
	Sink Kind = "sink"
)

// Delivery is a node's quality of service.
type Delivery string

// The deliveries.
const (
	// Reliable messages reach whoever is listening now.
	Reliable Delivery = "reliable"
	// Certified messages stay in the sender's ledger until every listener has confirmed them.
	Certified Delivery = "certified"
	// DistributedQueue makes the input nodes that share a cm_name one certified listener.
	DistributedQueue Delivery = "distributed_queue"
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
	// ConfirmOnSuccessAndFailure confirms once `to`, `failure` or `catch` has it.
	ConfirmOnSuccessAndFailure ConfirmMode = "on_success_and_failure"
	// ConfirmManual passes the receipt on with the message, for its consumer to confirm.
	ConfirmManual ConfirmMode = "manual"
)

const (
	fileLedger   = "file"
	memoryLedger = "memory"
	deliverBody  = "body"
	deliverJSON  = "json"
	// LocalContext is the engine's.
	LocalContext = "local"
)

// Settings are the keys of one node. Empty values stand for the defaults.
type Settings struct {
	// Kind is input, output, receive or sink. It is required.
	Kind Kind `yaml:"kind"`
	// Subject is what an output node sends on, or an input or sink node listens on, with * and > as wildcards.
	Subject string `yaml:"subject"`
	// Delivery is reliable, certified or, for an input node, distributed_queue.
	// Default: `reliable`
	Delivery Delivery `yaml:"delivery"`
	// CMName is the correspondent name of a certified node or of a distributed queue.
	CMName string `yaml:"cm_name"`
	// Ledger is where a certified node keeps its state: file or memory.
	// Default: `file`
	Ledger string `yaml:"ledger"`
	// Advisory chooses what the node writes to the activity log.
	Advisory activity.Selection `yaml:"advisory"`

	// Context carries a reliable node's subject, in place of the engine. A sink's is where it sends.
	Context string `yaml:"context"`
	// Folder is that of the settings file. Programs run in it.
	Folder string `yaml:"-"`

	// Exchange converts between a body and a TibrvMsg, such as BLOBToRVString or RVMessageToXML.
	// Without it the body passes unchanged.
	Exchange Exchange `yaml:"exchange"`
	// Field names the TibrvMsg field that holds the body under Exchange.
	Field string `yaml:"field"`
	// DatetimeFormat is a Java pattern for the times in RvXML.
	// Default: ISO 8601
	DatetimeFormat string `yaml:"datetime_format"`
	// Encoding is the character set of a TibrvMsg's strings, or of a sink's rows.
	// Default: `UTF-8`
	Encoding string `yaml:"encoding"`
	// Parse makes an input node refuse a body that does not fit a format of the settings, or is not
	// well-formed xml, json or csv.
	// Default: `none`
	Parse Syntax `yaml:"parse"`
	// Deliver is what To gets of a parsed message: its body, or its value as json.
	// Default: `body`
	Deliver string `yaml:"deliver"`
	// Encode makes an output node turn each JSON body into a format of the settings, or into xml.
	// Default: `none`
	Encode Syntax `yaml:"encode"`
	// Validation makes an output node refuse a body that does not fit a format of the settings, or is
	// not well-formed xml, json or csv.
	// Default: `none`
	Validation Syntax `yaml:"validate"`
	// EventQueue bounds the messages that an input node has heard and not yet delivered.
	EventQueue QueueLimit `yaml:"event_queue"`

	// LedgerMaxBytes is the size at which a certified sender's ledger refuses sends.
	// Default: 1 GiB; 128 MiB for a memory ledger
	LedgerMaxBytes int64 `yaml:"ledger_max_bytes" safety:"true"`
	// AddListeners are the listeners that a certified sender holds messages for before they first run.
	AddListeners []string `yaml:"add_listeners"`
	// DisallowListeners are the listeners that a certified sender bans at every start.
	DisallowListeners []string `yaml:"disallow_listeners"`
	// TimeLimit is how long a certified sender holds a message that is not confirmed.
	// Default: no limit
	TimeLimit time.Duration `yaml:"time_limit" safety:"true"`
	// NoResponseEvery is how often a certified sender warns of a listener that confirms nothing.
	// Default: `10s`
	NoResponseEvery time.Duration `yaml:"no_response_every"`
	// From is the queue that feeds an output, receive or sink node.
	From *FromQueue `yaml:"from"`
	// Overrides lets the messages of an output node's From choose their subject, exchange or field. It needs Failure.
	Overrides Overrides `yaml:"overrides"`

	// RequestOld takes up what senders hold for a certified listener. With false, each start gives that up.
	// Default: `true`
	RequestOld *bool `yaml:"request_old"`
	// Confirm says when a message is confirmed or deleted: on_success, on_success_and_failure,
	// auto (input nodes) or manual (receive nodes).
	// Default: `on_success`; `on_success_and_failure` for a receive node with Failure
	Confirm ConfirmMode `yaml:"confirm"`
	// To is where an input, receive or sink node delivers.
	To *Destination `yaml:"to"`
	// Failure takes the messages or rows that cannot be converted, parsed or sent.
	Failure *Destination `yaml:"failure"`
	// Catch takes the messages of an input node that To did not take.
	Catch *Destination `yaml:"catch"`

	// WorkerWeight ranks a member of a distributed queue: the available one of greatest weight gets a task.
	// Default: `1`
	WorkerWeight *int `yaml:"worker_weight"`
	// WorkerTasks is how many tasks a member works on at once, up to 256. With 0 it only schedules.
	// Default: `1`
	WorkerTasks *int `yaml:"worker_tasks"`
	// SchedulerWeight ranks a member for the role of scheduler. With 0 it never has it.
	// Default: `1`
	SchedulerWeight *int `yaml:"scheduler_weight"`
	// SchedulerHeartbeat is how often a member reports.
	// Default: `1s`
	SchedulerHeartbeat time.Duration `yaml:"scheduler_heartbeat"`
	// SchedulerActivation is the silence after which a member counts as gone.
	// Default: `3.5s`
	SchedulerActivation time.Duration `yaml:"scheduler_activation"`
	// CompleteTime is how long a member may take over a task before it is handed out again.
	// Default: no limit
	CompleteTime time.Duration `yaml:"complete_time" safety:"true"`

	// MaxMessages is the most messages in one job of a receive node, up to 10.
	// Default: `1`
	MaxMessages int `yaml:"max_messages"`
	// Workers is how many jobs a receive node delivers at once, up to 64.
	// Default: `4`
	Workers int `yaml:"workers"`
	// Hold is how long a receive node first hides a message, and waits for a manual confirm.
	// Default: `30s`
	Hold time.Duration `yaml:"hold"`
	// Create makes a receive node create its From queue if that is missing.
	Create bool `yaml:"create"`
	// ContentDedup gives a FIFO queue that Create makes content-based deduplication.
	ContentDedup bool `yaml:"content_dedup"`
	// SequenceKey is a jq expression. A receive node's jobs with the same key run in order.
	// Default: the message's group
	SequenceKey string `yaml:"sequence_key"`
	// JobID is a jq expression that names a receive node's job after its first message.
	// Default: `NODE-1`, `NODE-2`, ...
	JobID string `yaml:"job_id"`

	// ConnectionDocument is a sink node's connections.xml.
	// Default: `etc/connections.xml`
	ConnectionDocument backend.Path `yaml:"connection_document"`
	// Connection names a connection specification of the document. A sink node needs it.
	Connection string `yaml:"connection"`
	// Access names an access specification of the document. A sink node needs it.
	Access string `yaml:"access"`
	// Schema is the columns of a sink's rows, such as "int32 id, rstring name".
	// Default: the native schema
	Schema string `yaml:"schema"`
	// Event names a sink's wbe or wbe22 event.
	// Default: the access's name
	Event string `yaml:"event"`
	// Format is that of a sink's rows: csv, tsv or jsonl.
	// Default: detected
	Format string `yaml:"format"`
	// Delimiter stands between the fields of a sink's rows.
	// Default: detected
	Delimiter string `yaml:"delimiter"`
	// Decimal is the decimal mark in a sink's rows: a point or a comma.
	// Default: detected
	Decimal string `yaml:"decimal"`
	// Header says whether a sink's first row names the columns: yes or no.
	// Default: detected
	Header string `yaml:"header"`
	// SkipRows is how many lines a sink passes over at the start of each message.
	// Default: `0`
	SkipRows int `yaml:"skip_rows"`
	// ReconnectionPolicy says how often a sink tries to connect: NoRetry, BoundedRetry or InfiniteRetry.
	// Default: `BoundedRetry`
	ReconnectionPolicy retry.Mode `yaml:"reconnection_policy"`
	// ReconnectionBound counts all of a sink's attempts. It needs ReconnectionPolicy to be given as BoundedRetry.
	// Default: `5`
	ReconnectionBound *int `yaml:"reconnection_bound"`
	// Period is a sink's wait between two attempts. It needs ReconnectionPolicy to be given.
	// Default: `1m`
	Period *time.Duration `yaml:"period"`
}

// ContextName is the context that carries the node's subject, which is local by default.
func (s Settings) ContextName() string {
	if s.Kind == Sink {
		return LocalContext
	}
	return cmp.Or(s.Context, LocalContext)
}

// destinations are those of `to`, `failure` and `catch` that are set.
func (s Settings) destinations() []*Destination {
	return slices.DeleteFunc([]*Destination{s.To, s.Failure, s.Catch}, func(d *Destination) bool { return d == nil })
}

// Contexts names the contexts that the node writes to or takes messages from.
func (s Settings) Contexts() []string {
	var names []string
	if (s.Kind == Output || s.Kind == Sink) && s.Context != "" {
		names = append(names, s.Context)
	}
	if s.From != nil {
		names = append(names, s.From.ContextName())
	}
	for _, d := range s.destinations() {
		if !d.OnMachine() && !d.Reply {
			names = append(names, d.ContextName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// DangerOn is what the node does to a context: an input node only listens on its own.
func (s Settings) DangerOn(context string) backend.Danger {
	if context == s.Context && context != LocalContext && !slices.Contains(s.Contexts(), context) {
		return backend.Read
	}
	return backend.Write
}

// DiscardsAtStart says what starting the node throws away, or "" if nothing.
func (s Settings) DiscardsAtStart() string {
	if s.Kind != Output && s.Delivery == Certified && !s.requestsOld() {
		return fmt.Sprintf("request_old is false: senders drop whatever they hold for %s.", s.CMName)
	}
	return ""
}

func (s Settings) requestsOld() bool { return s.RequestOld == nil || *s.RequestOld }

// ConfirmMode is Confirm or its default.
func (s Settings) ConfirmMode() ConfirmMode {
	if s.Kind == Receive && s.Failure != nil {
		return cmp.Or(s.Confirm, ConfirmOnSuccessAndFailure)
	}
	return cmp.Or(s.Confirm, ConfirmOnSuccess)
}
