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

// RedriveState is how far a redrive that the system runs has come.
type RedriveState string

// The states.
const (
	RedriveRunning    RedriveState = "running"
	RedriveCancelling RedriveState = "cancelling"
	RedriveCompleted  RedriveState = "completed"
	RedriveCancelled  RedriveState = "cancelled"
	RedriveFailed     RedriveState = "failed"
)

// Active reports whether messages may still be moving.
func (s RedriveState) Active() bool { return s == RedriveRunning || s == RedriveCancelling }

// RedriveOptions describe a redrive that the system runs.
type RedriveOptions struct {
	// Destination is empty to return each message to its own source.
	Destination string
	// Rate is in messages a second; 0 leaves it to the system.
	Rate int
}

// RedriveTask is a redrive that the system runs. Its counts are approximate.
type RedriveTask struct {
	// Handle cancels the task. It may be empty once the task has ended.
	Handle      string       `json:"-"`
	State       RedriveState `json:"state"`
	Destination OptionalText `json:"destination"`
	Moved       int64        `json:"moved"`
	Total       Count        `json:"total"`
	Failure     OptionalText `json:"failure"`
}

// Redriver is a system that empties a dead-letter queue by itself, one task at a time.
type Redriver interface {
	StartRedrive(ctx context.Context, queue string, options RedriveOptions) (handle string, err error)
	// LatestRedrive returns the queue's newest task, or the zero task if it has had none.
	LatestRedrive(ctx context.Context, queue string) (RedriveTask, error)
	// CancelRedrive stops a task. What it has moved stays moved.
	CancelRedrive(ctx context.Context, queue, handle string) error
}
