package alerts

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/durable"
)

// route is one webhook with its outbox. Routes share nothing, so that one's trouble delays no other.
type route struct {
	files  files
	timing timing
	log    *slog.Logger
	// queued wakes an idle sender, and reloaded one that backs off.
	queued, reloaded chan struct{}

	mu      sync.Mutex
	webhook Webhook
	box     *outbox
	// differs has, for each context that has been read, since when each finding has differed from what was told.
	differs map[string]map[string]time.Time
	unsaved bool
}

func openRoute(folder string, webhook Webhook, timing timing, log *slog.Logger) (*route, error) {
	r := &route{
		files: filesOf(folder, webhook), timing: timing, log: log.With("webhook", webhook.Label()), webhook: webhook,
		queued: make(chan struct{}, 1), reloaded: make(chan struct{}, 1), differs: map[string]map[string]time.Time{},
	}
	var err error
	if r.box, err = readOutbox(r.files.outbox); errors.Is(err, durable.ErrDamaged) {
		aside := r.files.outbox + ".damaged"
		r.log.Error("a damaged outbox is set aside; open findings are sent again", "file", aside)
		r.box, err = newOutbox(), os.Rename(r.files.outbox, aside)
	}
	return r, err
}

// configure takes new settings, which may be the cure for a failure.
func (r *route) configure(webhook Webhook) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.webhook = webhook
	backend.Wake(r.reloaded)
}

// observe queues what a reading changes, once that has lasted. A mute counts at once.
func (r *route) observe(reading Reading, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, differs := r.differs[reading.Context], map[string]time.Time{}
	r.differs[reading.Context] = differs
	hasLasted := func(id string) bool {
		if differs[id] = before[id]; differs[id].IsZero() {
			differs[id] = now
		}
		return now.Sub(differs[id]) >= reading.Settle
	}
	present := make(map[string]findings.Finding, len(reading.Findings))
	for _, f := range reading.Findings {
		present[f.ID] = f
	}
	for id, start := range r.box.Open {
		switch f, found := present[id]; {
		case start.Finding.Context != reading.Context:
		case found && f.Muted():
			r.box.end(id, Muted, now)
		case found && f.Severity < r.webhook.least() && hasLasted(id):
			r.box.end(id, Eased, now)
		case !found && !reading.Conceals(id) && hasLasted(id):
			r.box.end(id, Resolved, now)
		}
	}
	for _, f := range reading.Findings {
		if _, open := r.box.Open[f.ID]; !open && !f.Muted() && f.Severity >= r.webhook.least() && hasLasted(f.ID) {
			r.box.start(startOf(f, reading.Command(f), now))
		}
	}
	// What has been told differs no more, and must last anew to be taken back.
	for id := range differs {
		f, found := present[id]
		if _, open := r.box.Open[id]; open == (found && !f.Muted() && f.Severity >= r.webhook.least()) {
			delete(differs, id)
		}
	}
	r.save()
	backend.Wake(r.queued)
}

// keepTo ends the alerts of the contexts that nobody watches any more.
func (r *route) keepTo(watched func(context string) bool, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, start := range r.box.Open {
		if !watched(start.Finding.Context) {
			r.box.end(id, Unwatched, now)
			r.differs[start.Finding.Context] = map[string]time.Time{} // no reading will come, so no start waits for one
			backend.Wake(r.queued)
		}
	}
	r.save()
}

// save lets sending go on when it fails, since a full disk is a thing to be told of.
func (r *route) save() {
	err := r.box.save(r.files.outbox)
	if err != nil && !r.unsaved {
		r.log.Error("the outbox cannot be saved; alerts are still sent, and a restart may repeat or miss some", "error", err)
	}
	r.unsaved = err != nil
}

// send posts the events in order until ctx ends, each until it is accepted.
func (r *route) send(ctx context.Context) {
	var failures int
	var failingSince time.Time
	for ctx.Err() == nil {
		answer, attempted := r.sendFirst(ctx)
		if answer.Accepted || r.isEmpty() {
			failures = 0
			r.files.clearFailure()
		}
		if !attempted {
			sleep(ctx, time.Hour, r.queued)
		}
		if !attempted || answer.Accepted {
			continue
		}
		if failures++; failures == 1 {
			failingSince = time.Now()
			r.log.Error("an alert was not accepted, and is tried until it is", "answer", answer.Text)
		}
		if failures >= failuresToReport || answer.retryAfter > r.timing.backOff.Most {
			r.report(answer, failingSince)
		}
		sleep(ctx, max(r.timing.backOff.After(failures), answer.retryAfter), r.reloaded)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.save()
}

func sleep(ctx context.Context, most time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(most):
	}
}

func (r *route) isEmpty() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.box.Waiting) == 0
}

func (r *route) sendFirst(ctx context.Context) (answer Answer, attempted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isReady() {
		r.save()
		return Answer{}, false
	}
	event, wasInDoubt := r.box.attempt()
	webhook := r.webhook
	r.save()
	select {
	case <-r.reloaded: // this attempt has the new settings
	default:
	}

	r.mu.Unlock()
	ctx, cancel := backend.Finishing(ctx, r.timing.patience)
	defer cancel()
	answer = webhook.post(ctx, event)
	r.mu.Lock()

	if answer.Accepted {
		r.box.accepted() // saved with the next attempt, which halves the writes of a storm
	} else if !answer.inDoubt && !wasInDoubt {
		r.box.refused()
		r.save()
	}
	return answer, true
}

// isReady holds back a start from an earlier run until its context has been read, since it may have
// been muted meanwhile.
func (r *route) isReady() bool {
	if len(r.box.Waiting) == 0 {
		return false
	}
	first := r.box.Waiting[0]
	return r.box.Open[first.Finding.ID].ID != first.ID || r.differs[first.Finding.Context] != nil
}

func (r *route) report(answer Answer, since time.Time) {
	r.mu.Lock()
	failing := failure{Since: since, Cause: answer.Text, Waiting: len(r.box.Waiting), Dropped: r.box.Dropped}
	r.mu.Unlock()
	if err := r.files.writeFailure(failing); err != nil {
		r.log.Error("a webhook keeps failing, and that cannot be made a finding", "answer", answer.Text, "error", err)
	}
}
