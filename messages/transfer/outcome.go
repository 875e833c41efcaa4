package transfer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"qdesk/backend"
)

// Counts add up: Read is Sent + Skipped + Failed, with Deleted in place of Sent for a transfer with no destination.
type Counts struct {
	Read    int64 `json:"read"`
	Sent    int64 `json:"sent"`
	Deleted int64 `json:"deleted"`
	// Skipped messages were not chosen, and Failed ones could not be sent. Both stay in the source.
	Skipped int64 `json:"skipped"`
	Failed  int64 `json:"failed"`
	// Unseen messages were counted by the plan, and never came into the transfer's hands.
	Unseen int64 `json:"unseen,omitempty"`
	// Repeated is how many of those sent may be at the destination twice.
	Repeated int64 `json:"repeated,omitempty"`
	// Rewritten is how many of those sent were changed on their way.
	Rewritten int64 `json:"rewritten,omitempty"`
	// Of those skipped, the Undecoded could not be decoded, and on the Unanswered the filter failed or met a limit.
	Undecoded  int64 `json:"undecoded,omitempty"`
	Unanswered int64 `json:"unanswered,omitempty"`
	// Unreadable is how many of those read came without their content.
	Unreadable int64 `json:"unreadable,omitempty"`
	// SentWord is [Spec.SentWord].
	SentWord string `json:"-"`
}

// String leaves out what did not happen.
func (c Counts) String() string {
	parts := []string{humanize.Comma(c.Read) + " read"}
	if c.SentWord == "" && c.Deleted == c.Sent {
		c.SentWord, c.Deleted = "moved", 0
	}
	for _, count := range []struct {
		n    int64
		word string
	}{
		{c.Sent, cmp.Or(c.SentWord, "sent")}, {c.Deleted, "deleted"}, {c.Skipped, "not chosen"}, {c.Failed, "failed"},
		{c.Rewritten, "rewritten"}, {c.Unseen, "unseen"}, {c.Repeated, "maybe twice"},
	} {
		if count.n > 0 {
			parts = append(parts, humanize.Comma(count.n)+" "+count.word)
		}
	}
	return strings.Join(parts, ", ")
}

// Planned is what a plan has told the operator that a transfer will come to.
type Planned struct {
	N int64
	// Matches says that N counts only the messages that the transfer chooses.
	Matches bool
}

// unseen is the shortfall against the plan.
func (r *run) unseen() int64 {
	if r.isFull() || r.Planned.N == 0 {
		return 0
	}
	seen := r.counts.Read
	if r.Planned.Matches {
		seen -= r.counts.Skipped
	}
	if r.Limit > 0 {
		return max(0, r.Planned.N-seen)
	}
	// Later arrivals may have made up the number.
	return max(r.Planned.N-seen, r.gone)
}

// outcome is the one error that says how the transfer ended.
func (r *run) outcome(sourceErr error) error {
	if sourceErr == nil && r.fatal == nil && r.counts.Unseen > 0 {
		sourceErr = backend.Errorf(backend.Partial, "%d of the messages had left the queue before this job came to them: %s",
			r.counts.Unseen, cmp.Or(r.whereUnseenWent, "a reader or another job took them"))
	}
	cause := cmp.Or(r.doubt, r.fatal, r.firstFailure, sourceErr)
	if cause == nil {
		return nil
	}
	if sourceErr != nil && backend.KindOf(cause) == backend.Invalid && r.counts.Failed > 0 {
		cause = fmt.Errorf("%w; %w", cause, sourceErr)
	}
	failure := backend.Describe(cause)
	switch c := r.counts; {
	case r.doubt != nil && r.Remove:
		failure.Hint = "nothing is lost; running it again finishes, and may repeat the messages in doubt"
	case r.doubt != nil:
	case c.Sent+c.Deleted > 0 || r.fatal == nil && c.Failed > 0:
		failure.Kind = backend.Partial
		if r.Remove && c.Sent > c.Deleted {
			failure.Hint = fmt.Sprintf("%d sent but not removed; running it again finishes, and repeats those", c.Sent-c.Deleted)
		}
	}
	return failure
}
