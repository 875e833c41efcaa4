// Package probe connects to a context one step at a time, to say which step fails.
package probe

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"time"

	"qdesk/backend"
)

// Outcome is how a step went.
type Outcome string

// The outcomes. A step is skipped when it does not apply, and not tried when one before it failed.
// The step of a right has its [backend.Verdict] instead.
const (
	OK       Outcome = "ok"
	Failed   Outcome = "failed"
	Skipped  Outcome = "skipped"
	NotTried Outcome = "not_tried"
)

var stepNames = []string{"settings", "name", "tcp", "tls", "login", "permission"}

const (
	networkTimeout = 5 * time.Second
	requestTimeout = 20 * time.Second
)

// Step is one line of a test's result.
type Step struct {
	Name    string  `json:"step"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
	// Commands are those that a right's verdict is about.
	Commands []string `json:"commands,omitempty"`
}

// Prober tests contexts.
type Prober struct {
	// Lookup resolves a host's name, as [net.Resolver.LookupHost] does.
	Lookup func(ctx context.Context, host string) ([]string, error)
	Log    *slog.Logger
	// Queue is the one to try the login's rights on. Without it the driver chooses.
	Queue string
}

// New returns a prober that uses this machine's resolver.
func New(log *slog.Logger) Prober { return Prober{Lookup: net.DefaultResolver.LookupHost, Log: log} }

// trail is the steps that have been passed, in the order of stepNames.
type trail []Step

func (t *trail) add(outcome Outcome, detail string) {
	*t = append(*t, Step{Name: stepNames[len(*t)], Outcome: outcome, Detail: detail})
}

// Run returns every step, then the rights that were tried, and the failure of the step that failed.
// It changes nothing on the system.
func (p Prober) Run(ctx context.Context, settings backend.Settings) ([]Step, error) {
	var steps trail
	rights, err := p.walk(ctx, settings, &steps)
	if err == nil {
		return append(steps, rights...), nil
	}
	failure := backend.Describe(err)
	steps.add(Failed, failure.Message)
	failure.Message = "the " + steps[len(steps)-1].Name + " step failed: " + failure.Message
	failure.Hint = cmp.Or(failure.Hint, "check the context's keys in the settings; --log-level debug says more")
	for len(steps) < len(stepNames) {
		steps.add(NotTried, "")
	}
	return append(steps, rights...), failure
}

func (p Prober) walk(ctx context.Context, settings backend.Settings, steps *trail) (rights []Step, err error) {
	route := backend.Route{Indirect: "it runs on this machine", Unguarded: true}
	if router, ok := settings.(backend.Router); ok {
		if route, err = router.Route(ctx); err != nil {
			return nil, err
		}
	}
	steps.add(OK, settings.Address())
	if err := p.reachAny(ctx, route, steps); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	conn, err := settings.Open(ctx, p.Log)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if route.Unguarded {
		steps.add(OK, "connected; it asks for no login")
		steps.add(Skipped, "it has no permissions")
		return nil, nil
	}
	grants, err := tryRights(ctx, conn, p.Queue)
	if err != nil && route.GotPastLogin != nil && backend.KindOf(err) != backend.NotFound &&
		!route.GotPastLogin(backend.Describe(err)) {
		return nil, err
	}
	steps.add(OK, "accepted")
	if err != nil {
		return nil, err
	}
	rights, summary, err := judge(grants)
	if err == nil {
		steps.add(OK, summary)
	}
	return rights, err
}

func tryRights(ctx context.Context, conn backend.Conn, queue string) ([]backend.Grant, error) {
	if tester, ok := conn.(backend.RightsTester); ok {
		return tester.TryRights(ctx, queue)
	}
	_, err := backend.QueueNames(ctx, conn)
	return []backend.Grant{{
		Right: backend.MayList, Verdict: backend.Allowed, Detail: "may list the queues; nothing else was tried",
	}}, err
}
