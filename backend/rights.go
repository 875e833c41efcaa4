package backend

import "context"

// Right is something that a login may or may not do. It stands for every permission that its commands need.
type Right string

// The rights. Those from MayInquire to MayAdminister are about one queue.
const (
	MayList    Right = "list"
	MayInquire Right = "inquire"
	MayBrowse  Right = "browse"
	MayPut     Right = "put"
	MayGet     Right = "get"
	// MayConfirm and MayRelease are for a system where they are permissions of their own.
	MayConfirm Right = "confirm"
	MayRelease Right = "release"
	// MayRemove is taking browsed messages away, on a system where that needs other permissions than MayGet.
	MayRemove     Right = "remove"
	MayPurge      Right = "purge"
	MayAdminister Right = "administer"
	MayListTopics Right = "topics"
	MayPublish    Right = "publish"
	MayTail       Right = "tail"
	// MayCommand is sending the system's own commands, such as MQSC. Each may need more.
	MayCommand Right = "command"
)

// Verdict is what trying a right showed.
type Verdict string

// The verdicts. What cannot be tried without changing something is not known, and never guessed.
const (
	Allowed  Verdict = "allowed"
	Refused  Verdict = "denied"
	NotKnown Verdict = "not_known"
)

// Grant is the verdict on one right.
type Grant struct {
	Right   Right
	Verdict Verdict
	// Detail names the permission that is missing, says why the verdict is not known, or names what was tried.
	Detail string
}

// RightsTester is a connection that can try what its login may do.
type RightsTester interface {
	// TryRights changes nothing. It leaves out the rights that the system has no use for. With no queue named, it
	// may choose one, and says which. The error is for a failed login or connection, or a named queue that is not there.
	TryRights(ctx context.Context, queue string) ([]Grant, error)
}
