// Package transfer takes messages from a [Source] to a [Sink], once, for every
// system. Move, copy, redrive, dump, load, browse and delete are all one [Job].
//
// A message is removed from its source only after the sink has stored it, so a
// failure at any point can duplicate a message but never lose one.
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
	// stepTimeout bounds one store or removal. Cancelling a job does not cut one
	// short, since that would only leave its outcome unknown.
	stepTimeout = 2 * time.Minute
	// maxNamed is how many failed messages are named one by one.
	maxNamed = 50
)

// Counts add up: Read is Sent + Skipped + Failed, with Deleted in place of Sent for a job with no sink.
type Counts struct {
	Read    int64 `json:"read"`
	Sent    int64 `json:"sent"`
	Deleted int64 `json:"deleted"`
	// Skipped messages were not chosen, and Failed ones could not be sent. Both stay in the source.
	Skipped int64 `json:"skipped"`
	Failed  int64 `json:"failed"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%d read, %d sent, %d deleted, %d skipped, %d failed", c.Read, c.Sent, c.Deleted, c.Skipped, c.Failed)
}

// Sink is where messages go. It may be called concurrently.
type Sink interface {
	// Store returns one error for each message: nil once it is safe. An Invalid
	// error is that message's own fault; any other stops the job.
	Store(ctx context.Context, messages []backend.Message) []error
}

// SinkFunc is a Sink that takes or refuses a batch as a whole.
type SinkFunc func(ctx context.Context, messages []backend.Message) error

// Store calls f.
func (f SinkFunc) Store(ctx context.Context, messages []backend.Message) []error {
	return repeat(f(ctx, messages), len(messages))
}

func repeat(err error, n int) []error { return slices.Repeat([]error{err}, n) }

// Source is where messages come from: see [FromQueue] and [FromMessages].
type Source interface {
	// feed hands every message to run.process, until there are no more or the run is over.
	feed(ctx context.Context, r *run) error
}

// Job is one transfer.
type Job struct {
	Source Source
	// Sink is nil to remove messages without keeping them.
	Sink Sink
	// Remove takes each message out of the source once the sink has it.
	Remove bool
	// SinkRemoves says that the sink does that itself: see [SinkOptions.From].
	SinkRemoves bool
	// TakesUnreadable lets through messages whose content the source could not read. Only a look may want them.
	TakesUnreadable bool
	// Match chooses messages; nil chooses all. It may be called concurrently.
	Match func(backend.Message) bool
	// Limit is the most messages to choose, and Rate the most in a second; 0 is no bound.
	Limit, Rate int

	// Progress and Note may be nil. They are called one at a time.
	Progress func(Counts)
	Note     func(text string)
}

// Run returns how far the job came. The error is Partial when some of it was
// done, and Unknown when a message that stayed may also have arrived.
func Run(ctx context.Context, job Job) (Counts, error) {
	r := &run{Job: job, limiter: rate.NewLimiter(rate.Inf, 0)}
	if job.Rate > 0 {
		r.limiter = rate.NewLimiter(rate.Limit(job.Rate), r.batchSize(job.Rate))
	}
	err := job.Source.feed(ctx, r)
	if err == nil && ctx.Err() != nil && !r.isFull() {
		err = fmt.Errorf("stopped before the end: %w", ctx.Err())
	}
	return r.counts, r.outcome(err)
}

// run is the state of one job, shared by its workers.
type run struct {
	Job
	limiter *rate.Limiter

	mu     sync.Mutex
	counts Counts
	chosen int
	// firstFailure is for the summary, fatal stops the job, and doubt is a send that got no answer.
	firstFailure, fatal, doubt error
	named                      int
}

// batchSize keeps a rate-limited job from sending in bursts.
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

func (r *run) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

// remover takes messages out of a source, and returns one error or nil for each.
type remover func(ctx context.Context, messages []backend.Message) []error

// process chooses, stores and removes one batch, and returns the messages that it removed.
func (r *run) process(ctx context.Context, batch []backend.Message, remove remover) (removed []backend.Message) {
	chosen := r.choose(ctx, batch)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	tally := Counts{Read: int64(len(batch)), Skipped: int64(len(batch) - len(chosen))}

	stored := r.readable(chosen)
	if r.Sink != nil && len(stored) > 0 {
		stored = r.succeeded(stored, r.Sink.Store(ctx, stored), "was not sent")
		tally.Sent = int64(len(stored))
	}
	if r.Remove && len(stored) > 0 {
		if removed = stored; !r.SinkRemoves {
			removed = r.succeeded(stored, remove(ctx, stored), "could not be removed")
		}
		tally.Deleted = int64(len(removed))
	}
	if tally.Failed = int64(len(chosen) - len(stored)); r.Sink == nil {
		tally.Failed = int64(len(chosen) - len(removed))
	}
	r.add(tally)
	return removed
}

// readable keeps an empty stand-in from being sent, and its original from being removed.
func (r *run) readable(messages []backend.Message) []backend.Message {
	errs := make([]error, len(messages))
	for i, message := range messages {
		if message.Unreadable != nil && !r.TakesUnreadable {
			errs[i] = backend.Errorf(backend.Invalid, "%w", message.Unreadable)
		}
	}
	return r.succeeded(messages, errs, "was left alone")
}

// choose applies the filter, the limit and the rate.
func (r *run) choose(ctx context.Context, batch []backend.Message) []backend.Message {
	var matches []backend.Message
	for _, message := range batch {
		if r.Match == nil || r.Match(message) {
			matches = append(matches, message)
		}
	}
	if r.Rate > 0 && r.limiter.WaitN(ctx, len(matches)) != nil {
		r.stop(fmt.Errorf("stopped before the end: %w", context.Canceled))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fatal != nil {
		return nil
	}
	if r.Limit > 0 {
		matches = matches[:min(len(matches), r.Limit-r.chosen)]
	}
	r.chosen += len(matches)
	return matches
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
		if err = fmt.Errorf("message %s %s: %w", messages[i].ID, failed, err); kind == backend.Unknown {
			err = fmt.Errorf("message %s is in doubt: %w", messages[i].ID, errs[i])
			r.doubt = cmp.Or(r.doubt, err)
		}
		r.firstFailure = cmp.Or(r.firstFailure, err)
		if kind != backend.Invalid {
			r.fatal = cmp.Or(r.fatal, err)
		}
		if r.named++; r.named <= maxNamed {
			r.notef("%v", err)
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

func (r *run) add(tally Counts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.counts
	c.Read, c.Sent, c.Deleted = c.Read+tally.Read, c.Sent+tally.Sent, c.Deleted+tally.Deleted
	c.Skipped, c.Failed = c.Skipped+tally.Skipped, c.Failed+tally.Failed
	if r.Progress != nil {
		r.Progress(*c)
	}
}

// outcome is the one error that says how the job ended.
func (r *run) outcome(sourceErr error) error {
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
