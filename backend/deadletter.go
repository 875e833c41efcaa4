package backend

import "context"

// DeadLetterSourceDetail is the detail of a message that says where it was dead-lettered from.
const DeadLetterSourceDetail = "dead_letter_source"

// HoldsDeadLettersDetail is true among the details of the queue that takes a whole system's dead letters.
const HoldsDeadLettersDetail = "holds_dead_letters"

// DeadLetterer is a system that knows where a dead letter came from.
type DeadLetterer interface {
	// DeadLetterSources names the queues that send their dead letters to this one, where that is configured.
	DeadLetterSources(ctx context.Context, queue string) ([]string, error)
	// Revive returns a dead letter as it should be sent again, and the queue
	// that it came from: "" if the message does not say. It does no I/O.
	Revive(message Message) (revived Message, queue string, err error)
}
