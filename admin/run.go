package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/messages/content"
)

// DefaultTimeout bounds an action that does not stream.
const DefaultTimeout = time.Minute

// Prepared is a request that has been checked, planned and let through by the guard.
type Prepared struct {
	Plan
	call  *Call
	asked time.Time
	// relay is nil where no jobs are kept. Rivals are the jobs that the plan warns of.
	relay  *relay
	rivals []*Job
}

// Prepare plans a request. It changes nothing, and audits a refusal.
func (c *Core) Prepare(ctx context.Context, request Request) (*Prepared, error) {
	asked := time.Now()
	ctx = retry.Asked(ctx, asked) // an operator's request may try a refused login once more
	call := &Call{Request: request, Core: c, AllContexts: request.Context == "", lifetime: ctx}
	call.Context = cmp.Or(call.Context, request.Caller.DefaultContext())
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(request.Timeout, DefaultTimeout))
	defer cancel()

	prepared := &Prepared{call: call, asked: asked}
	if c.KeepsJobs() {
		prepared.relay = &relay{output: request.Output}
		call.Output = prepared.relay
	}
	call.gate = &gate{Output: call.Output}
	call.Output = call.gate
	planned := make(chan Plan, 1)
	err := call.within(ctx, func(ctx context.Context) error {
		plan, err := c.plan(ctx, call)
		planned <- plan
		return err
	})
	if errors.Is(err, errAbandoned) {
		// A plan changes nothing, but it may yet write to the call.
		request.Context = call.Context
		return nil, (&Call{Request: request, Core: c}).failure(fmt.Errorf("nothing was changed: %w", ctx.Err()), nil)
	}
	plan := <-planned
	if backend.KindOf(err) == backend.Denied {
		newRecorder(call, plan).refuse(err)
	}
	if err != nil {
		return nil, call.failure(err, nil)
	}
	prepared.Plan = plan
	if prepared.IsJob() {
		prepared.warnOfRivals()
	}
	return prepared, nil
}

func (c *Core) plan(ctx context.Context, call *Call) (Plan, error) {
	if err := guardRequest(call.Request); err != nil {
		return Plan{}, err
	}
	settings, err := c.Context(call.Caller, call.Context)
	if err != nil && !call.AllContexts {
		return Plan{}, err
	}
	args, err := call.Action.check(call.Args, settings.Type)
	if err != nil {
		return Plan{}, err
	}
	call.Args = args
	if err := call.chooseReader(); err != nil {
		return Plan{}, err
	}
	plan, err := call.Action.Plan(ctx, call)
	if err != nil {
		return Plan{}, err
	}
	return plan, c.guardPlan(call.Caller, plan)
}

// Reach is the contexts of the plan's targets and, if it is about a node, those of the node.
func (p *Prepared) Reach() []string {
	if p.Node == "" {
		return p.Contexts()
	}
	return append(p.Contexts(), p.call.Core.Settings().NodeContexts(p.Node)...)
}

// Production names the production contexts that the plan reaches.
func (p *Prepared) Production() []string {
	return p.call.Core.Settings().ProductionAmong(p.Reach()...)
}

// Reader is how the action reads bodies.
func (p *Prepared) Reader() content.Reader { return p.call.Reader }

// CommandLine is the shell command that does the same.
func (p *Prepared) CommandLine() string { return p.call.commandLine(mostIDsRecorded) }

// BriefCommandLine is CommandLine for a small screen.
func (p *Prepared) BriefCommandLine() string { return p.call.commandLine(mostIDsInBrief) }

// Run carries out the plan, once. Confirmed says that the operator has seen the
// plan and agreed; without it a plan that needs confirmation is refused.
// A job is listed while it runs, and ends with ctx.
func (p *Prepared) Run(ctx context.Context, confirmed bool) error {
	if err := p.checkConfirmed(confirmed); err != nil {
		return err
	}
	if !p.IsJob() {
		return p.run(ctx)
	}
	job, err := p.call.Core.jobs.admit(ctx, p)
	if err != nil {
		return p.failure(err)
	}
	p.runJob(job)
	return job.err
}

func (p *Prepared) checkConfirmed(confirmed bool) error {
	if confirmed || !p.NeedsConfirmation() {
		return nil
	}
	err := errNotConfirmed(p.Plan)
	newRecorder(p.call, p.Plan).refuse(err)
	return p.failure(err)
}

func (p *Prepared) run(ctx context.Context) error {
	call := p.call
	recorder := newRecorder(call, p.Plan)
	// A reload may have come while the operator read the plan.
	if err := call.Core.guardPlan(call.Caller, p.Plan); err != nil {
		recorder.refuse(err)
		return p.failure(err)
	}
	ctx = retry.Asked(ctx, p.asked)
	if err := recorder.begin(ctx); err != nil {
		return p.failure(err)
	}
	if timeout := call.runTimeout(); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	call.lifetime = ctx
	log := call.Core.Logger("admin").With("command", p.CommandLine())
	log.Debug("start", "effect", p.Effect)
	err := call.within(ctx, p.Plan.Run)
	if cause := context.Cause(ctx); p.IsJob() && err != nil && cause != nil && !errors.Is(cause, ctx.Err()) {
		err = fmt.Errorf("%s: %w", cause.Error(), err)
	}
	log.Debug("end", slog.Any("error", err))

	recorder.end(err)
	if p.Danger() > backend.Read {
		call.Core.feeds.PollNow(p.Contexts()...)
	}
	return p.failure(err)
}

func (c *Call) runTimeout() time.Duration {
	if c.Timeout > 0 || c.Action.Streams {
		return c.Timeout
	}
	return DefaultTimeout
}

func (p *Prepared) failure(err error) error { return p.call.failure(err, p.Contexts()) }
