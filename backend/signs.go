package backend

import (
	"context"
	"time"
)

// Signs are what a system tells of a queue, beyond its figures, that says whether it is well.
type Signs struct {
	// Log says that messages stay after they are read, so that depth and age are no backlog.
	Log bool
	// DropsOldest says that at its maximum depth the queue makes room, and refuses nothing.
	DropsOldest bool
	// Stream names the queue whose messages this one is a reader's view of.
	Stream string
	// Progress changes whenever a reader finishes with a message. It is empty where the system does not tell.
	Progress string
	// StillSeconds is how long, at least, messages have waited with none finished.
	StillSeconds Count
	// Exhausted is how many messages, at least, have had all their deliveries and are offered no more.
	Exhausted int64
	// Transmits marks a queue that a channel empties, and Triggered one whose reader starts when messages come.
	Transmits, Triggered bool
	// BackoutQueue is where readers put the messages that keep failing.
	BackoutQueue string
	// KeepsAge says that a dead letter's retention counts from its first send, and not from its move.
	KeepsAge bool
	// Gate is nil where a queue takes whatever its subscriptions bring.
	Gate Gate
}

// IsCappedLog reports whether the queue is meant to be at its maximum depth.
func (s Signs) IsCappedLog() bool { return s.Log && s.DropsOldest }

// Gate is a queue's say in which topics may send to it.
type Gate interface {
	// Refusal says why the subscription's messages are certain to be refused, or is "". It does no I/O.
	Refusal(Subscription) string
}

// AgeReader is a system that tells the ages of messages apart from a queue's figures. Each queue may be billed.
type AgeReader interface {
	// OldestAges receives nothing. It leaves out the queues of which nothing recent is known.
	OldestAges(ctx context.Context, queues []string) (map[string]time.Duration, error)
}
