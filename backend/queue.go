package backend

import (
	"context"
	"iter"
	"time"
)

// Queue is what is known of one queue at one moment.
type Queue struct {
	Name string `json:"name"`
	// Context is filled in by the core.
	Context string `json:"context"`
	// Depth counts the messages ready to be received: not those in flight or delayed.
	Depth    Count `json:"depth"`
	InFlight Count `json:"in_flight"`
	Delayed  Count `json:"delayed"`
	// Error says why this queue's figures could not be read.
	Error OptionalText `json:"error"`

	MaxDepth       Count `json:"max_depth"`
	MaxMessageSize Count `json:"max_message_size"`
	Readers        Count `json:"readers"`
	OldestSeconds  Count `json:"oldest_seconds"`
	// RetentionSeconds is unknown where messages are kept for ever.
	RetentionSeconds Count `json:"retention_seconds"`
	// FIFO queues need a group id on each message and deliver one batch of a group at a time.
	FIFO bool `json:"fifo"`
	// DeadLetterQueue takes a message that was received more than MaxReceives times.
	DeadLetterQueue OptionalText `json:"dead_letter_queue"`
	MaxReceives     Count        `json:"max_receives"`

	// Type is given where a system has several kinds of queue, such as local and alias.
	Type    OptionalText `json:"type"`
	Writers Count        `json:"writers"`
	// Inhibited is what the queue refuses: "put", "get" or "put, get".
	Inhibited OptionalText `json:"inhibited"`
	// System marks the system's own queues, which lists hide until they are asked for.
	System bool `json:"system"`

	Details Fields `json:"details"`

	// HoldSeconds is how long a reader has for a message, and DelaySeconds how long a new one stays hidden.
	HoldSeconds  Count `json:"-"`
	DelaySeconds Count `json:"-"`
	// ViewOnly is the refusal that any change to the queue would get, or nil. Plans give it before anything is done.
	ViewOnly error `json:"-"`
	// ListsUse says that the queue is told by its limit, readers, writers and age, and has no count in flight or delayed.
	ListsUse bool `json:"-"`
	// KeepsNothing is the refusal for a queue that accepts messages and does not keep them, or nil.
	KeepsNothing error `json:"-"`
	// Unchecked says why the queue is not known to keep messages. It may come with an error, and a put may still work.
	Unchecked string `json:"-"`
	Signs     Signs  `json:"-"`
}

// Held counts the messages that are ready or in flight, which a look that receives does not change.
func (q Queue) Held() Count { return Count{q.Depth.N + q.InFlight.N, q.Depth.Known} }

// ChangedQueue reads a queue back after a change. The change was made, so a failure is only the queue's Error.
func ChangedQueue(ctx context.Context, name string, inquire func(context.Context, string) (Queue, error)) Queue {
	queue, err := inquire(ctx, name)
	if err != nil {
		return Queue{Name: name, FIFO: queue.FIFO, Error: OptionalText(err.Error())}
	}
	return queue
}

// QueueInquirer reads one queue. Every system with queues is one.
type QueueInquirer interface {
	// InquireQueue returns everything that the system tells of the queue. Where a login that is refused
	// this may still use the queue, the refusal comes with the queue's Name, FIFO and Error.
	InquireQueue(ctx context.Context, name string) (Queue, error)
}

// InquireToUse is for work that can do without a queue's figures and settings. If the Error is set, it has none.
func InquireToUse(ctx context.Context, inquirer QueueInquirer, name string) (Queue, error) {
	queue, err := inquirer.InquireQueue(ctx, name)
	if kind := KindOf(err); kind == Denied && queue.Error != "" || kind == Failed && queue.Unchecked != "" {
		return queue, nil
	}
	return queue, err
}

// QueueLister is a system that gives all its queues, with their figures, at once.
type QueueLister interface {
	// ListQueues may return rows together with a Partial error.
	ListQueues(ctx context.Context) ([]Queue, error)
}

// QueueNamer is a system where figures cost a request for each queue. The core
// decides which queues are worth asking about, at the [Pace] of its Features.
type QueueNamer interface {
	QueueNames(ctx context.Context) ([]string, error)
	// QueueFigures is InquireQueue cut down to one request.
	QueueFigures(ctx context.Context, name string) (Queue, error)
}

// QueueAdmin creates, changes and removes queues. Options are those of
// Driver.QueueOptions, already checked against their types.
type QueueAdmin interface {
	// CreateQueue succeeds if the queue exists with the same options.
	CreateQueue(ctx context.Context, name string, options Options) (Queue, error)
	SetQueue(ctx context.Context, name string, options Options) (Queue, error)
	// SetQueueCost says whether the change would lose messages, as lowering retention does.
	SetQueueCost(current Queue, options Options) Cost
	DeleteQueue(ctx context.Context, name string) error
	PurgeQueue(ctx context.Context, name string) error
}

// Sealer is a [QueueAdmin] and [Claimer] whose queues can be emptied for certain.
type Sealer interface {
	// SealQueue makes a queue refuse puts, or take them again. Setting the queue unseals it too.
	SealQueue(ctx context.Context, name string, sealed bool) error
}

// QueueHandle is one program's hold on a queue.
type QueueHandle struct {
	Application string       `json:"application"`
	User        OptionalText `json:"user"`
	PID         Count        `json:"pid"`
	// Access is what the queue is open for, such as "input (shared), browse".
	Access     string       `json:"access"`
	Channel    OptionalText `json:"channel"`
	Connection OptionalText `json:"connection"`
	Details    Fields       `json:"details"`
}

// HandleLister is a system that knows who has a queue open.
type HandleLister interface {
	QueueHandles(ctx context.Context, name string) ([]QueueHandle, error)
}

// Inhibitor is a system whose queues can refuse puts or gets.
type Inhibitor interface {
	// InhibitOptions are the options with which SetQueue does that. Nil leaves a side as it is.
	InhibitOptions(put, get *bool) Options
}

// Sent is the outcome of sending one message.
type Sent struct {
	ID       string
	Sequence string
	// Err is nil only if the system has stored the message. Its kind is Invalid
	// when this message can never go there, and Unknown when no answer came.
	Err error
	// Repeated says that an earlier try got no answer, so the system may have the message twice.
	Repeated bool
}

// Sender puts messages on a queue.
type Sender interface {
	// Send stores any number of messages in order, in as few requests as the
	// system allows, and returns one outcome for each. The error is for a
	// failure that stored nothing, such as an unknown queue.
	Send(ctx context.Context, queue string, messages []Message) ([]Sent, error)
}

// BatchSender is a [Sender] that can store messages all or none, so that no message overtakes one that failed.
type BatchSender interface {
	// SendBatch stores as many of the first messages as it can in one step, which may be none, and counts them.
	// With an error it stored none, unless that is Unknown. Whatever it leaves can still be tried with Send.
	SendBatch(ctx context.Context, queue string, messages []Message) (int, error)
}

// ReceiveOptions bound one receive.
type ReceiveOptions struct {
	// Max is at least 1. A driver may return fewer though more are there.
	Max int
	// Wait is how long to wait for the first message.
	Wait time.Duration
	// Hold is how long the messages stay hidden unless extended; 0 is the
	// queue's own setting, which is also what a system with no choice uses.
	Hold time.Duration
}

// Receiver takes messages in two steps, so that none is lost between them.
// Confirm, Release and Extend take any number of receipts and return one
// error, or nil, for each.
type Receiver interface {
	// Receive hides messages from other readers and returns them with receipts.
	// When none came within the wait it returns none, and no error.
	Receive(ctx context.Context, queue string, options ReceiveOptions) ([]Message, error)
	// Confirm removes held messages for good.
	Confirm(ctx context.Context, queue string, receipts []string) []error
	// Release makes held messages ready again at once.
	Release(ctx context.Context, queue string, receipts []string) []error
	// Extend keeps messages hidden for another hold.
	Extend(ctx context.Context, queue string, receipts []string, hold time.Duration) []error
}

// Browser is a system where looking at messages changes nothing.
type Browser interface {
	// Browse yields the messages stored when it began, oldest first, held ones
	// included, without receipts. An error ends the sequence.
	Browse(ctx context.Context, queue string) iter.Seq2[Message, error]
}

// Remover deletes messages that a browse found, without touching the others.
type Remover interface {
	// Remove returns one error, or nil, for each message: NotFound if it is gone already.
	Remove(ctx context.Context, queue string, messages []Message) []error
}

// QueueNames lists the names of a system's queues in the cheapest way that it has.
func QueueNames(ctx context.Context, conn Conn) ([]string, error) {
	if namer, ok := conn.(QueueNamer); ok {
		return namer.QueueNames(ctx)
	}
	lister, err := As[QueueLister](conn, "list queues")
	if err != nil {
		return nil, err
	}
	queues, err := lister.ListQueues(ctx)
	names := make([]string, len(queues))
	for i := range queues {
		names[i] = queues[i].Name
	}
	return names, err
}

// Relocator is a system that can move a message between two of its own queues
// in one transaction, so that it is neither lost nor repeated.
type Relocator interface {
	// Relocate takes messages off one queue and puts them on another. Each is as it was browsed, or that
	// dead letter revived. It returns one error, or nil, for each: NotFound if it is gone
	// already, Invalid if it does not fit and stays, Unknown if the commit got no answer.
	Relocate(ctx context.Context, from, to string, messages []Message) []error
}

// Clock is a system that stamps messages by a clock which may differ from this machine's.
type Clock interface {
	// Now is the system's present time, within a second or two. It goes by the last reply, and does no I/O.
	Now() time.Time
}

// NowOn is the time by which a connection, or a capability of one, stamps messages.
func NowOn[System any](system System) time.Time {
	if clock, has := any(system).(Clock); has {
		return clock.Now()
	}
	return time.Now()
}

// Reporter is a system that tells a message's sender when the message is taken off a queue, if the sender asked.
type Reporter interface {
	// ReportsRemoval says whether a move or a delete of a browsed message would do that. It does no I/O.
	ReportsRemoval(message Message) bool
}
