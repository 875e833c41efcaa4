package backend

import (
	"context"
	"time"
)

// Topic is what is known of one topic at one moment.
type Topic struct {
	Name string `json:"name"`
	// Context is filled in by the core.
	Context     string       `json:"context"`
	Subscribers Count        `json:"subscribers"`
	Error       OptionalText `json:"error"`
	// System marks the system's own topics, which lists hide until they are asked for.
	System  bool   `json:"system"`
	Details Fields `json:"details"`
}

// TopicTreeReader is a system whose topics form a tree, with levels separated by a slash.
type TopicTreeReader interface {
	// TopicTree returns every node, used or not, each parent before its children.
	TopicTree(ctx context.Context) ([]Topic, error)
}

// ChangedTopic is [ChangedQueue] for a topic.
func ChangedTopic(ctx context.Context, name string, inquire func(context.Context, string) (Topic, error)) Topic {
	topic, err := inquire(ctx, name)
	if err != nil {
		return Topic{Name: name, Error: OptionalText(err.Error())}
	}
	return topic
}

// TopicLister reads topics.
type TopicLister interface {
	// ListTopics leaves unknown whatever would cost a request for each topic.
	ListTopics(ctx context.Context) ([]Topic, error)
	InquireTopic(ctx context.Context, name string) (Topic, error)
}

// TopicAdmin creates and removes topics. Options are those of Driver.TopicOptions.
type TopicAdmin interface {
	// CreateTopic succeeds if the topic exists.
	CreateTopic(ctx context.Context, name string, options Options) (Topic, error)
	// DeleteTopic removes the topic, and its subscriptions where they belong to it. A missing topic is NotFound.
	DeleteTopic(ctx context.Context, name string) error
}

// TopicSetter changes a topic. Options are those of Driver.TopicOptions.
type TopicSetter interface {
	SetTopic(ctx context.Context, name string, options Options) (Topic, error)
}

// Publisher sends messages to a topic.
type Publisher interface {
	// Publish returns once the system has accepted the message, which is not to
	// say that anyone got it. The id is empty where the system gives none.
	Publish(ctx context.Context, topic string, message Message) (id string, err error)
}

// PublishChecker is a Publisher that can tell beforehand what it would refuse.
type PublishChecker interface {
	// CheckPublish does no I/O.
	CheckPublish(topic string, message Message) error
}

// Notification is a message for people as well as programs.
type Notification struct {
	Message Message `json:"message"`
	// Subject is the subject line of an email.
	Subject string `json:"subject,omitempty"`
	// PerProtocol says that the body is a JSON object with a message for each protocol.
	PerProtocol bool `json:"per_protocol,omitempty"`
}

// TopicDetail names the entry of Message.Details that holds the topic a tailed message came on.
const TopicDetail = "topic"

// ReplyDetail names the entry of Message.Details that holds the topic on which
// the sender waits for an answer. To reply, publish on it.
const ReplyDetail = "reply_subject"

// Requester asks on a topic.
type Requester interface {
	// Request publishes a message with a ReplyDetail of its own, and returns the first
	// reply. When none comes within the wait, the error is NoMessage.
	Request(ctx context.Context, topic string, message Message, wait time.Duration) (Message, error)
}

// Tailer follows a topic live.
type Tailer interface {
	// Tail returns once it is listening, so a message published afterwards arrives.
	Tail(ctx context.Context, topic string) (Tail, error)
}

// Tail is a live subscription. Its memory is bounded: when the reader cannot
// keep up, messages are dropped and counted. An outage that it outlives is a gap.
type Tail interface {
	// Next waits for a message. One goroutine calls it.
	Next(ctx context.Context) (Message, error)
	LossCounter
	// Close removes whatever the tail made.
	Close() error
}

// TailTrace is what one tail has made on the system.
type TailTrace struct {
	Name, Topic string
	// Live is set while the tail may still be running.
	Live bool
}

// TailSweeper is a system on which a tail that crashes leaves something behind.
type TailSweeper interface {
	Tails(ctx context.Context) ([]TailTrace, error)
	// SweepTail looks again, and refuses a tail that is live.
	SweepTail(ctx context.Context, name string) error
}

// Subscription sends a topic's messages on to an endpoint.
type Subscription struct {
	ID       string `json:"id"`
	Topic    string `json:"topic"`
	Protocol string `json:"protocol"`
	Endpoint string `json:"endpoint"`
	// Queue is set, in a topic's list, where the endpoint is a queue of the same context.
	Queue string `json:"-"`
	// DeadLetterQueue takes what cannot be delivered, where that is a queue of the same context.
	DeadLetterQueue string `json:"-"`
	// Filter is the system's own selector or filter policy.
	Filter OptionalText `json:"filter"`
	// Backlog counts the messages that wait at the endpoint.
	Backlog Count `json:"backlog"`
	// Error says why the filter and details are not known.
	Error   OptionalText `json:"error"`
	Details Fields       `json:"details"`
	// Failure is set where Error is that of a request.
	Failure error `json:"-"`
}

// SubscribeOptions describe a subscription of a queue.
type SubscribeOptions struct {
	Queue string
	// Filter is in the system's own syntax. FilterOnBody applies it to the body, not the attributes.
	Filter       string
	FilterOnBody bool
	// Raw delivers the message without the system's envelope.
	Raw bool
}

// Subscriber manages a topic's lasting subscriptions.
type Subscriber interface {
	Subscriptions(ctx context.Context, topic string) ([]Subscription, error)
	InquireSubscription(ctx context.Context, id string) (Subscription, error)
	// Subscribe also gives the topic whatever permission it needs on the queue.
	Subscribe(ctx context.Context, topic string, options SubscribeOptions) (Subscription, error)
	Unsubscribe(ctx context.Context, id string) error
}

// NotificationSender is a Publisher that also takes notifications, and tells how each one went.
type NotificationSender interface {
	SendNotification(ctx context.Context, topic string, notification Notification) Sent
}

// Publish publishes a message, and returns all that the system tells of the outcome.
func Publish(ctx context.Context, publisher Publisher, topic string, message Message) Sent {
	if sender, ok := publisher.(NotificationSender); ok {
		return sender.SendNotification(ctx, topic, Notification{Message: message})
	}
	id, err := publisher.Publish(ctx, topic, message)
	return Sent{ID: id, Err: err}
}
