package actions

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/nodes/node"
)

// engineStop is the end of one engine process.
type engineStop struct {
	call *admin.Call
	// pid is 0 if none runs.
	pid int
	// stays says that this process was a client before, as a console is, and others that any client at all is left.
	stays, others bool
	plan          admin.Plan
}

func newEngineStop(ctx context.Context, call *admin.Call, verb string) (*engineStop, error) {
	settings := call.Core.Settings()
	if settings.Engine != "" {
		return nil, backend.Errorf(backend.Unsupported,
			"the engine is the cluster %s, which qdesk does not run", settings.Engine).
			WithHint("%s its servers with the cluster's own tools", verb)
	}
	s := &engineStop{call: call, stays: call.Core.CurrentConn(config.Local) != nil}
	s.plan.Targets = engineTarget(backend.Write)
	engine, err := settings.InspectEngine(ctx)
	switch {
	case engine == nil:
		return s, err
	case engine.PID == os.Getpid():
		return nil, backend.Errorf(backend.Unsupported, "this engine is part of this process, and ends with it")
	}
	s.pid, s.plan.Effect = engine.PID, fmt.Sprintf("%s the engine (process %d)", verb, engine.PID)
	nodes, err := s.runningNodes(ctx)
	if len(nodes) > 0 {
		s.warn("These nodes pause until it is back: %s. A listener misses what is published without certification meanwhile.",
			strings.Join(nodes, ", "))
	}
	s.others = len(nodes) > 0 || engine.Clients.N > 0
	switch {
	case engine.Clients.N > 0:
		s.warn("It has %s (consoles, nodes, commands or qdesk serve). A request under way may end as unknown, "+
			"and the first to reconnect starts the engine again, with its own settings.",
			admin.Plural(engine.Clients.N, "client"))
	case !engine.Clients.Known:
		s.warn("This engine does not say who is connected. Any client that is starts it again.")
	}
	return s, err
}

func (s *engineStop) warn(format string, args ...any) {
	s.plan.Warnings, s.plan.Ask = append(s.plan.Warnings, fmt.Sprintf(format, args...)), true
}

// runningNodes names them, or refuses to go on while one holds messages that would end with the engine.
func (s *engineStop) runningNodes(ctx context.Context) (names []string, err error) {
	client, err := s.call.Core.Nodes(ctx, s.call.Caller)
	if err != nil {
		return nil, err
	}
	statuses, err := client.List(ctx)
	for _, status := range statuses {
		held := status.Counter(node.CounterHeld)
		switch {
		case status.LedgerEndsWithNode() && (held.N > 0 || !held.Known):
			return nil, backend.Errorf(backend.Denied, "the memory ledger of %s would be lost (unconfirmed messages: %s)",
				status.Name, admin.CountCell(held)).
				WithHint("wait for its listeners, or save them with qdesk ledger messages %[1]s --file FILE and then qdesk node stop %[1]s",
					status.Name)
		case status.LedgerEndsWithNode():
			names = append(names, status.Name+" (whose memory ledger is empty, and ends with the engine)")
		case status.PID.Known:
			names = append(names, status.Name)
		}
	}
	return names, err
}

func (s *engineStop) run(ctx context.Context) error {
	if s.pid == 0 {
		return nil
	}
	// A ledger may have filled while the operator read the plan.
	if _, err := s.runningNodes(ctx); err != nil {
		return err
	}
	if !s.stays {
		s.call.Core.LeaveEngine()
	}
	return s.call.Core.Settings().StopEngine()
}

func planEngineStop(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	stop, err := newEngineStop(ctx, call, "stop")
	if err != nil {
		return admin.Plan{}, err
	}
	plan := stop.plan
	plan.Effect = cmp.Or(plan.Effect, "stop nothing, since the engine is not running")
	plan.Undo = "the next command that needs it starts it"
	plan.Run = func(ctx context.Context) error {
		switch err := stop.run(ctx); {
		case err != nil:
			return err
		case stop.pid == 0:
			return call.DoneOn(config.Local, "engine", "the engine is not running")
		case stop.others:
			return call.DoneOn(config.Local, "engine", "stopped the engine (process %d); its clients start another", stop.pid)
		}
		return call.DoneOn(config.Local, "engine", "stopped the engine (process %d)", stop.pid)
	}
	return plan, nil
}

func planEngineRestart(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	stop, err := newEngineStop(ctx, call, "restart")
	if err != nil {
		return admin.Plan{}, err
	}
	plan := stop.plan
	plan.Effect = cmp.Or(plan.Effect, "start the engine, which is not running")
	plan.Run = func(ctx context.Context) error {
		if err := stop.run(ctx); err != nil {
			return err
		}
		if err := call.Core.Settings().StartEngine(ctx); err != nil {
			return err
		}
		status, err := readEngineStatus(ctx, call)
		if err != nil {
			return err
		}
		return call.DoneOn(config.Local, "engine", "the engine is running, as process %s", admin.CountCell(status.PID))
	}
	return plan, nil
}
