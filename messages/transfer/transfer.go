// Package transfer takes messages from a [Source] to a [Destination], once, for every
// system. Move, copy, redrive, dump, load, browse and delete are all one [Spec].
//
// A message is held, then stored by the destination, and only then removed from its source.
// So nobody else gets it meanwhile, and a failure at any point can repeat it but never lose it.
package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"qdesk/backend"
)

const (
	// stepTimeout bounds one store or removal. Cancelling a transfer gives one a few
	// seconds more, since cutting it short would only leave its outcome unknown.
	stepTimeout = 2 * time.Minute
	// maxNamed is how many failed messages are named one by one.
	maxNamed = 50
)

// Destination is where messages go. It may be called concurrently.
type Destination interface {
	// Store returns one error for each message: nil once it is safe. An Invalid
	// error is that message's own fault; any other stops the transfer.
	Store(ctx context.Context, messages []backend.Message) []error
}

// DestinationFunc is a Destination that takes or refuses a batch as a whole.
type DestinationFunc func(ctx context.Context, messages []backend.Message) error

// Store calls f.
func (f DestinationFunc) Store(ctx context.Context, messages []backend.Message) []error {
	return slices.Repeat([]error{f(ctx, messages)}, len(messages))
}

// Source is where messages come from: see [FromQueue] and [FromMessages].
type Source interface {
	// feed hands every message to run.process, until there are no more or the run is over.
	feed(ctx context.Context, r *run) error
}

// Spec is one transfer.
type Spec struct {
	Source Source
	// Destination is nil to remove messages without keeping them.
	Destination Destination
	// SentWord, such as "saved", is for a destination that is no queue. With it, a look never says "sent".
	SentWord string
	// Remove takes each message out of the source once the destination has it.
	Remove bool
	// DestinationRemoves says that the destination does that itself: see [DestinationOptions.From].
	DestinationRemoves bool
	// TakesUnreadable lets through messages whose content the source could not read. Only a look may want them.
	TakesUnreadable bool
	// Match chooses messages; nil chooses all. It may be called concurrently. A message that
	// is past a limit of the search counts as failed, and any other error stops the transfer.
	Match func(backend.Message) (bool, error)
	// Refuse, if set, says why a chosen message must stay, with an Invalid error.
	Refuse func(backend.Message) error
	// Limit is the most messages to choose, and Rate the most in a second; 0 is no bound.
	Limit, Rate int
	// Batch is the most messages that the destination should be given at once; 0 leaves it to the source.
	Batch int
	// Planned, if set, makes a transfer that falls short of it end as Partial.
	Planned Planned
	// Claim is for a source that is browsed.
	Claim backend.ClaimOptions
	// Tally is that of the transfer's queue destinations, or nil.
	Tally *Tally
	// InDoubt is how many of the first messages an earlier run may have sent.
	InDoubt int64

	// OnRemoved, if set, is told of the messages that have left the source. It may be called concurrently.
	OnRemoved func([]backend.Message)
	// Progress and Note may be nil. They are called one at a time.
	Progress func(Counts)
	Note     func(text string)
}

// Run returns how far the transfer came. The error is Partial when some of it was
// done, and Unknown when a message that stayed may also have arrived.
func Run(ctx context.Context, spec Spec) (Counts, error) {
	r := &run{Spec: spec, counts: Counts{SentWord: spec.SentWord}}
	if spec.Rate > 0 {
		r.limiter = rate.NewLimiter(rate.Limit(spec.Rate), r.batchSize(spec.Rate))
	}
	err := spec.Source.feed(ctx, r)
	if err == nil && ctx.Err() != nil && !r.isFull() {
		err = fmt.Errorf("stopped before the end: %w", ctx.Err())
	}
	r.counts.Unseen, r.counts.Repeated = r.unseen(), min(r.counts.Sent, spec.Tally.Repeated()+spec.InDoubt)
	for _, loss := range spec.Tally.Losses() {
		r.notef("%s", loss)
	}
	return r.counts, r.outcome(err)
}

// run is the state of one transfer, shared by its workers.
type run struct {
	Spec
	// limiter is nil without a Rate.
	limiter *rate.Limiter
	mu      sync.Mutex
	counts  Counts
	chosen  int
	// firstFailure is for the summary, fatal stops the transfer, and doubt is a send that got no answer.
	firstFailure, fatal, doubt error
	named                      int
	// gone counts the chosen messages that somebody else took first.
	gone int64
	// whereUnseenWent is set by a source that knows.
	whereUnseenWent string
}

// batchSize keeps a rate-limited transfer from sending in bursts.
func (r *run) batchSize(most int) int {
	if r.Rate > 0 {
		return min(most, max(1, r.Rate/10))
	}
	return most
}

func (r *run) isFull() bool { return r.Limit > 0 && r.chosen >= r.Limit }

// isOver reports whether the source should stop reading.
func (r *run) isOver(ctx context.Context) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return ctx.Err() != nil || r.fatal != nil || r.isFull()
}

func (r *run) read() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts.Read
}

func (r *run) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

// succeeded names the messages that failed, and returns the others.
func (r *run) succeeded(messages []backend.Message, errs []error, failed string) []backend.Message {
	good := make([]backend.Message, 0, len(messages))
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, err := range errs {
		if err == nil {
			good = append(good, messages[i])
			continue
		}
		kind := backend.KindOf(err)
		err = fmt.Errorf("message %s %s: %w", messages[i].ID, failed, err)
		if kind == backend.Unknown {
			err = fmt.Errorf("message %s is in doubt: %w", messages[i].ID, errs[i])
			r.doubt = cmp.Or(r.doubt, err)
		}
		r.firstFailure = cmp.Or(r.firstFailure, err)
		if kind != backend.Invalid {
			r.fatal = cmp.Or(r.fatal, err)
		}
		if r.named++; r.named <= maxNamed {
			r.notef("%s", backend.Tell(err))
		} else if r.named == maxNamed+1 {
			r.notef("further failures are counted, not named")
		}
	}
	return good
}

func (r *run) stop(reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fatal = cmp.Or(r.fatal, reason)
}

func (r *run) add(tally Counts, gone int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gone, r.chosen = r.gone+int64(gone), r.chosen-gone
	c := &r.counts
	c.Read, c.Sent, c.Deleted = c.Read+tally.Read, c.Sent+tally.Sent, c.Deleted+tally.Deleted
	c.Skipped, c.Failed, c.Unreadable = c.Skipped+tally.Skipped, c.Failed+tally.Failed, c.Unreadable+tally.Unreadable
	if r.Progress != nil {
		r.Progress(*c)
	}
}
