package admin

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"qdesk/backend"
)

// JobState is how far a job has come.
type JobState string

// The states of a job.
const (
	JobRunning    JobState = "running"
	JobCancelling JobState = "cancelling"
	JobDone       JobState = "done"
	JobCancelled  JobState = "cancelled"
	JobFailed     JobState = "failed"
)

// JobInfo is a job as it is listed. It holds no bodies.
type JobInfo struct {
	ID      string   `json:"id"`
	Owner   string   `json:"owner"`
	Action  string   `json:"action"`
	Command string   `json:"command"`
	Context string   `json:"context"`
	Source  string   `json:"source"`
	State   JobState `json:"state"`
	// Read counts the messages looked at, of Total; Counts says what became of them.
	Read    int64                `json:"read"`
	Total   backend.Count        `json:"total"`
	Counts  backend.OptionalText `json:"counts"`
	Error   backend.OptionalText `json:"error"`
	Started time.Time            `json:"started"`
	Ended   *time.Time           `json:"ended"`
}

// Progress is such as "20 of 88".
func (i JobInfo) Progress() string {
	if !i.Total.Known {
		return fmt.Sprint(i.Read)
	}
	return fmt.Sprintf("%d of %d", i.Read, i.Total.N)
}

// Job is a transfer that the core lists, and that others can watch and cancel.
type Job struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// source is canonical; targets are the source and all that the job touches, as the plan named them.
	source  Target
	targets []Target
	relay   *relay
	owner   Caller
	// done is closed once err is set.
	done chan struct{}
	err  error

	mu   sync.Mutex
	info JobInfo
}

func newJob(ctx context.Context, id string, p *Prepared) *Job {
	job := &Job{
		source: p.call.Core.sourceOf(p.Plan), targets: append([]Target{*p.Source}, p.Targets...), done: make(chan struct{}),
		owner: p.call.Caller,
		info: JobInfo{
			ID: id, Owner: p.call.Caller.User, Action: p.call.Action.Command, Command: p.CommandLine(),
			Context: p.Source.Context, Source: p.Source.Object, State: JobRunning, Started: time.Now().UTC(),
		},
	}
	job.ctx, job.cancel = context.WithCancelCause(ctx)
	return job
}

// Info returns the job as it is now.
func (j *Job) Info() JobInfo {
	j.mu.Lock()
	defer j.mu.Unlock()
	info := j.info
	if info.State == JobRunning && j.ctx.Err() != nil {
		info.State = JobCancelling
	}
	return info
}

func (j *Job) visibleTo(caller Caller) bool {
	return !j.touches(func(context string) bool { return !caller.MayUse(context) })
}

// forbidden returns why the owner could not start the job under the present settings, or nil.
func (j *Job) forbidden(core *Core) error {
	owner := j.owner
	if owner.Standing != nil {
		var admitted bool
		if owner, admitted = owner.Standing(); !admitted {
			return backend.Errorf(backend.Denied, "the access of %s has ended", j.owner.User)
		}
	}
	if j.visibleTo(j.owner) && !j.visibleTo(owner) {
		return backend.Errorf(backend.Denied, "%s has lost the use of one of the job's contexts", owner.User)
	}
	return core.guardPlan(owner, Plan{Targets: j.targets[1:]})
}

func (j *Job) touches(chosen func(context string) bool) bool {
	return slices.ContainsFunc(j.targets, func(t Target) bool { return chosen(t.Context) })
}

// Changes returns the objects that the job changes, as the targets of a request to cancel it.
func (j *Job) Changes() []Target {
	var changes []Target
	for _, target := range j.targets {
		if target.Danger > backend.Read {
			target.Danger = backend.Write
			changes = append(changes, target)
		}
	}
	return changes
}

// Cancel asks the job to stop, in a user's name. It checks nobody and does not wait.
func (j *Job) Cancel(user string) { j.cancel(fmt.Errorf("cancelled by %s", user)) }

// Done is closed once the job has ended and holds no message.
func (j *Job) Done() <-chan struct{} { return j.done }

func (j *Job) advance(progress Progress) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.Read, j.info.Total, j.info.Counts = progress.Done, progress.Total, backend.OptionalText(progress.Text)
}

func (j *Job) finish(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.State, j.info.Ended = JobDone, new(time.Now().UTC())
	if err != nil {
		j.info.State, j.info.Error = JobFailed, backend.OptionalText(err.Error())
		if j.ctx.Err() != nil {
			j.info.State = JobCancelled
		}
	}
	j.err = err
	j.cancel(nil)
	close(j.done)
}

// IsJob reports whether the plan runs as a job, so that [Prepared.Start] can be used.
func (p *Prepared) IsJob() bool { return p.relay != nil && p.Source != nil }

// Start is [Prepared.Run] for a job that outlives its caller. It does not wait,
// and the job's output is kept for [Job.Follow].
func (p *Prepared) Start(confirmed bool) (*Job, error) {
	if err := p.checkConfirmed(confirmed); err != nil {
		return nil, err
	}
	job, err := p.call.Core.jobs.admit(context.Background(), p)
	if err != nil {
		return nil, p.failure(err)
	}
	job.relay, p.relay.wake = p.relay, make(chan struct{}, 1)
	go p.runJob(job)
	return job, nil
}

func (p *Prepared) runJob(job *Job) {
	defer p.call.Core.jobs.running.Done()
	p.relay.job = job
	job.finish(p.run(job.ctx))
}

// Follow passes a started job's output on to the request's Output, and returns
// the job's error. If ctx ends first, the job carries on. It is called once.
func (j *Job) Follow(ctx context.Context) error {
	// A finished job stays listed, and must not keep a whole console in memory.
	output := j.relay.output
	j.relay.output = nil
	for {
		select {
		case <-j.relay.wake:
			j.relay.flush(output)
		case <-j.done:
			j.relay.flush(output)
			return j.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
