package backend

import "context"

// DefinedKind is a kind of object that has a [Definition].
type DefinedKind string

// The kinds.
const (
	QueueKind        DefinedKind = "queue"
	TopicKind        DefinedKind = "topic"
	SubscriptionKind DefinedKind = "subscription"
)

// The settings that mean the same on several systems.
const (
	MaxDepthSetting        = "max_depth"
	MaxMessageSizeSetting  = "max_message_size"
	RetentionSetting       = "retention_seconds"
	VisibilitySetting      = "visibility_seconds"
	DeadLetterQueueSetting = "dead_letter_queue"
	MaxReceivesSetting     = "max_receives"
	FilterSetting          = "filter"
)

// Definition is how an object is set up, in a form that is equal wherever it is set up alike. It has no
// counts, times or generated ids, and nothing that only says where it is, such as an account.
type Definition struct {
	Name string
	// Queue is where a subscription delivers, if that is a queue of the same context.
	Queue string
	// System names the vocabulary of Settings. One that is not set is absent or unknown.
	System   string
	Settings Fields
	// Shared has each of the common settings that the system knows of, set or not.
	Shared Fields
	// Err is why none of the settings could be read, and Unread why single ones could not.
	Err    error
	Unread map[string]error
}

// SubscriptionName names a subscription by what it joins, since its id is generated.
func SubscriptionName(topic, endpoint string) string { return topic + " -> " + endpoint }

// Definer is a system whose objects can be compared with those of another.
type Definer interface {
	// Definitions leaves out the system's own objects and temporary ones. Of queues, and of subscriptions
	// by their Queue, it reads only those that are wanted. With an error, objects may be missing from
	// the list; it is Unsupported where the system has none of that kind.
	Definitions(ctx context.Context, kind DefinedKind, wanted func(queue string) bool) ([]Definition, error)
}
