// Package verbs mirrors the MQI calls that qdesk makes. It is the whole seam
// between our logic and IBM's client library: an implementation passes each
// call straight on and decides nothing. Option values are MQ's own.
package verbs

import (
	"errors"
	"fmt"
	"time"

	"qdesk/codec/mq"
)

// Error is a call's completion code and reason. A warning is an Error too.
type Error struct {
	Verb    string
	Warning bool
	Reason  mq.Reason
}

func (e *Error) Error() string { return fmt.Sprintf("%s: reason %d", e.Verb, e.Reason) }

// ReasonOf is 0 for an error that is not MQ's.
func ReasonOf(err error) mq.Reason {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Reason
	}
	return 0
}

// Target says how to reach a queue manager as a client: by Channel and Connection, or by CCDT.
type Target struct {
	QueueManager        string
	Channel, Connection string
	CCDT                string
	User, Password      string
	// Cipher turns TLS on.
	Cipher, PeerName, CertificateLabel   string
	KeyRepository, KeyRepositoryPassword string
	MaxMessageLength                     int32
}

// Connect is MQCONNX. Like every call here it blocks, and cannot be cancelled.
type Connect func(Target) (Conn, error)

// Conn is one connection and one unit of work. One goroutine at a time uses it and its objects.
type Conn interface {
	Open(descriptor ObjectDescriptor, options OpenOptions) (Object, error)
	// Subscribe is MQSUB of a managed, non-durable subscription to new publications.
	Subscribe(topicString string) (subscription, queue Object, err error)
	Commit() error
	Back() error
	// Disconnect commits what is outstanding.
	Disconnect() error
}

// ObjectDescriptor names a queue or, with TopicString, a topic.
type ObjectDescriptor struct {
	Queue, QueueManager string
	// DynamicName is the pattern for the queue that opening a model queue makes.
	DynamicName string
	TopicString string
	// Selector hides the messages that do not match it.
	Selector string
}

// Object is an open queue, topic or subscription.
type Object interface {
	// Name is the queue's name: the new one, if a model queue was opened.
	Name() string
	// Resolved is where the open led. The queue is blank for a topic, and the manager for a cluster's
	// queue that is not bound.
	Resolved() (queue, manager string)
	// Inquire is MQINQ.
	Inquire(selectors []Selector) (map[Selector]Value, error)
	// Get fills in the descriptor and returns the message's whole length, which may exceed the buffer's.
	Get(descriptor *mq.Descriptor, options GetOptions, buffer []byte) (length int, err error)
	// Put fills in the descriptor's id and context.
	Put(descriptor *mq.Descriptor, options PutOptions, data []byte) error
	Close() error
}

// Selector is an MQIA_ or MQCA_ value.
type Selector int32

// The attributes of a queue.
const (
	CurrentDepth       Selector = 3
	DefaultPersistence Selector = 5
	DefinitionType     Selector = 7
	InhibitGet         Selector = 9
	InhibitPut         Selector = 10
	MaxMessageLength   Selector = 13
	MaxDepth           Selector = 15
	OpenInputCount     Selector = 17
	OpenOutputCount    Selector = 18
	QueueType          Selector = 20
	TriggerControl     Selector = 24
	BaseQueue          Selector = 2002
	RemoteQueueManager Selector = 2017
	RemoteQueue        Selector = 2018
)

// IsText reports whether the attribute's [Value] is its Text, and not its Number.
func (s Selector) IsText() bool { return s > 2000 }

// Value is that of one attribute.
type Value struct {
	Number int32
	Text   string
}

// OpenOptions are MQOO_ values.
type OpenOptions int32

// The open options.
const (
	OpenInputAsQueue    OpenOptions = 1
	OpenInputShared     OpenOptions = 2
	OpenInputExclusive  OpenOptions = 4
	OpenBrowse          OpenOptions = 8
	OpenOutput          OpenOptions = 16
	OpenInquire         OpenOptions = 32
	OpenSaveAllContext  OpenOptions = 128
	OpenPassAllContext  OpenOptions = 512
	OpenSetAllContext   OpenOptions = 2048
	OpenFailIfQuiescing OpenOptions = 8192
)

// GetFlags are MQGMO_ values.
type GetFlags int32

// The get options.
const (
	GetWait              GetFlags = 1
	GetSyncpoint         GetFlags = 2
	GetNoSyncpoint       GetFlags = 4
	GetBrowseFirst       GetFlags = 16
	GetBrowseNext        GetFlags = 32
	GetAcceptTruncated   GetFlags = 64
	GetUnderCursor       GetFlags = 256
	GetBrowseUnderCursor GetFlags = 2048
	GetFailIfQuiescing   GetFlags = 8192
	GetPropertiesAsRFH2  GetFlags = 33554432
)

// Match are MQMO_ values: which ids of the descriptor choose the message.
type Match int32

// The match options.
const (
	MatchMsgID    Match = 1
	MatchCorrelID Match = 2
)

// GetOptions are a version 2 MQGMO.
type GetOptions struct {
	Flags GetFlags
	Match Match
	Wait  time.Duration
}

// PutFlags are MQPMO_ values.
type PutFlags int32

// The put options.
const (
	PutSyncpoint       PutFlags = 2
	PutNoSyncpoint     PutFlags = 4
	PutNewMsgID        PutFlags = 64
	PutPassAllContext  PutFlags = 512
	PutSetAllContext   PutFlags = 2048
	PutFailIfQuiescing PutFlags = 8192
	// PutSyncResponse overrides a queue whose default is to answer before it has the message.
	PutSyncResponse PutFlags = 131072
)

// PutOptions are an MQPMO.
type PutOptions struct {
	Flags PutFlags
	// Context is the queue whose last get gives the context, with PutPassAllContext.
	Context Object
}
