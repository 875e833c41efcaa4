package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/backend"
)

const (
	// A finished job is listed for keepJobsFor, unless keptJobs newer ones have finished.
	keepJobsFor = 24 * time.Hour
	keptJobs    = 100
	// reloadPatience keeps a command whose reader has stalled from holding up a reload.
	reloadPatience = 30 * time.Second
	jobsPoll       = 500 * time.Millisecond
)

// ErrNoJobs is the answer of a core that keeps no jobs.
var ErrNoJobs error = backend.Errorf(backend.Unsupported,
	"jobs live in qdesk serve; here a transfer ends with its console or command").
	WithHint("ask the server: ssh -p PORT HOST job list")

var errShuttingDown = errors.New("cancelled because the server is stopping")

// jobs are the transfers of every caller of one core.
type jobs struct {
	enabled bool
	running sync.WaitGroup

	mu sync.Mutex
	// all is oldest first.
	all    []*Job
	closed bool
}

// current returns the jobs, without the finished ones that have been kept long enough. The caller holds mu.
func (s *jobs) current() []*Job {
	var ends []time.Time
	for _, job := range s.all {
		if ended := job.Info().Ended; ended != nil {
			ends = append(ends, *ended)
		}
	}
	oldest := time.Now().Add(-keepJobsFor)
	slices.SortFunc(ends, time.Time.Compare)
	if len(ends) > keptJobs && ends[len(ends)-keptJobs].After(oldest) {
		oldest = ends[len(ends)-keptJobs]
	}
	s.all = slices.DeleteFunc(s.all, func(job *Job) bool {
		ended := job.Info().Ended
		return ended != nil && ended.Before(oldest)
	})
	return slices.Clone(s.all)
}

func (s *jobs) list() []*Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current()
}

// reading keeps those of the jobs that are still at work on a source.
func reading(all []*Job, source Target) []*Job {
	return slices.DeleteFunc(all, func(job *Job) bool { return job.source != source || job.Info().Ended != nil })
}

// sourceOf is a plan's source in the form in which two can be compared.
func (c *Core) sourceOf(plan Plan) Target {
	return Target{Context: c.Settings().Canonical(plan.Source.Context), Object: plan.Source.Object}
}

// warnOfRivals makes a plan ask first if other jobs read its source.
func (p *Prepared) warnOfRivals() {
	core := p.call.Core
	p.rivals = reading(core.jobs.list(), core.sourceOf(p.Plan))
	for _, rival := range p.rivals {
		info := rival.Info()
		p.Ask = true
		p.Warnings = append(p.Warnings,
			fmt.Sprintf("Job %s, started by %s, is already at work on %s. Two jobs may split or repeat its messages.",
				info.ID, info.Owner, p.Source.Object))
	}
}

// admit lists a plan as a running job, which the caller must finish. It refuses
// if a job of which the operator was not warned has taken up the source.
func (s *jobs) admit(ctx context.Context, p *Prepared) (*Job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, backend.Errorf(backend.Failed, "the server is stopping, so nothing was done")
	}
	job := newJob(ctx, strings.ToLower(rand.Text()[:8]), p)
	// A reload may have come while the operator read the plan.
	if err := job.forbidden(p.call.Core); err != nil {
		job.cancel(nil)
		return nil, err
	}
	for _, rival := range reading(s.current(), job.source) {
		if !slices.Contains(p.rivals, rival) {
			info := rival.Info()
			job.cancel(nil)
			return nil, backend.Errorf(backend.Failed, "%s has just started job %s on %s, so nothing was done", info.Owner,
				info.ID, p.Source.Object).
				WithHint("see job list, then ask again")
		}
	}
	s.all = append(s.all, job)
	s.running.Add(1)
	return job, nil
}

// stopOn cancels the jobs that touch a replaced context, and waits for them.
func (s *jobs) stopOn(replaced func(context string) bool) {
	s.stop(func(job *Job) error {
		if job.touches(replaced) {
			return errors.New("a reload changed one of its contexts")
		}
		return nil
	})
}

// StopForbiddenJobs cancels the jobs that their owners could not start any more, and waits for them.
func (c *Core) StopForbiddenJobs() {
	c.jobs.stop(func(job *Job) error { return job.forbidden(c) })
}

// stop cancels the jobs for which there is a reason, and waits for them.
func (s *jobs) stop(reasonFor func(*Job) error) {
	var outdated []*Job
	for _, job := range s.list() {
		if reason := reasonFor(job); reason != nil {
			job.cancel(fmt.Errorf("cancelled because %w", reason))
			outdated = append(outdated, job)
		}
	}
	patience := time.After(reloadPatience)
	for _, job := range outdated {
		select {
		case <-job.done:
		case <-patience:
			return
		}
	}
}

// close cancels every job, and waits until each has released what it held.
func (s *jobs) close() {
	s.mu.Lock()
	s.closed = true
	for _, job := range s.all {
		job.cancel(errShuttingDown)
	}
	s.mu.Unlock()
	s.running.Wait()
}

// KeepsJobs reports whether transfers run as jobs here.
func (c *Core) KeepsJobs() bool { return c.jobs.enabled }

// Jobs lists, newest first, the jobs all of whose contexts the caller may use.
// A scope other than "" keeps those that touch that context.
func (c *Core) Jobs(caller Caller, scope string) []JobInfo {
	infos, canonical := []JobInfo{}, c.Settings().Canonical
	for _, job := range slices.Backward(c.jobs.list()) {
		inScope := scope == "" || job.touches(func(context string) bool { return canonical(context) == canonical(scope) })
		if inScope && job.visibleTo(caller) {
			infos = append(infos, job.Info())
		}
	}
	return infos
}

// WatchJobs follows [Core.Jobs].
func (c *Core) WatchJobs(ctx context.Context, caller Caller, scope string) *feed.Watch[JobInfo] {
	return feed.Follow(ctx, c.feeds, feed.Query[JobInfo]{
		Key: fmt.Sprintf("jobs %q %#v", scope, caller.Contexts), Context: config.Local, Interval: jobsPoll,
		Fetch: func(context.Context, feed.Poll) ([]JobInfo, error) { return c.Jobs(caller, scope), nil },
	})
}

// Job returns one job. One that touches a context which the caller may not use does not exist.
func (c *Core) Job(caller Caller, id string) (*Job, error) {
	if !c.KeepsJobs() {
		return nil, ErrNoJobs
	}
	for _, job := range c.jobs.list() {
		if job.Info().ID == id && job.visibleTo(caller) {
			return job, nil
		}
	}
	return nil, backend.Errorf(backend.NotFound, "there is no job %q", id).WithHint("job list shows them")
}
