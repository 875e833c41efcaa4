package actions

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

const engineStopHelp = "Queues, file ledgers and the log stay in the store. It asks first if nodes or other clients are connected, " +
	"and is refused while a memory ledger holds messages."

func engineActions() admin.Table {
	return admin.Table{{
		Command: "engine status", Summary: "Say whether the engine runs, and how", Global: true,
		Help:     "It never starts the engine.",
		Examples: []string{"engine status", "engine status -o json"},
		Plan:     planEngineStatus,
	}, {
		Command: "engine stop", Summary: "Stop the engine, until the next command needs it", Global: true, LocalOnly: true,
		Help:     engineStopHelp,
		Examples: []string{"engine stop", "engine stop --dry-run"},
		Plan:     planEngineStop,
	}, {
		Command: "engine restart", Summary: "Restart the engine, as after an upgrade or a change of its settings",
		Global: true, LocalOnly: true,
		Help:     engineStopHelp,
		Examples: []string{"engine restart"},
		Plan:     planEngineRestart,
	}}
}

type engineStatus struct {
	Running bool `json:"running"`
	// Cluster is the context that stands in for the embedded engine, of which the rest tells.
	Cluster backend.OptionalText `json:"cluster"`
	PID     backend.Count        `json:"pid"`
	Version backend.OptionalText `json:"version"`
	Uptime  backend.Count        `json:"uptime_seconds"`
	Clients backend.Count        `json:"clients"`
	Fsync   *bool                `json:"fsync"`
	Folder  backend.OptionalText `json:"folder"`
	Bytes   backend.Count        `json:"store_bytes"`
}

// forPeople leaves out what is not known.
func (s engineStatus) forPeople() admin.Result {
	var text strings.Builder
	say := func(known bool, name string, value any) {
		if known {
			fmt.Fprintf(&text, "%-9s%v\n", name, value)
		}
	}
	state := "running"
	if !s.Running {
		state = "not running; the next command that needs it starts it"
	}
	say(true, "state", state)
	say(s.Cluster != "", "cluster", s.Cluster)
	say(s.PID.Known, "pid", s.PID.N)
	say(s.Version != "", "version", s.Version)
	say(s.Uptime.Known, "uptime", time.Duration(s.Uptime.N)*time.Second)
	say(s.Clients.Known, "clients", s.Clients.N)
	say(s.Fsync != nil, "fsync", s.Fsync != nil && *s.Fsync)
	say(s.Folder != "", "folder", s.Folder)
	say(s.Bytes.Known, "size", humanize.IBytes(uint64(s.Bytes.N)))
	return admin.TextPage(text.String())
}

func engineTarget(danger backend.Danger) []admin.Target {
	return []admin.Target{{Context: config.Local, Object: "engine", Danger: danger}}
}

func planEngineStatus(_ context.Context, call *admin.Call) (admin.Plan, error) {
	run := func(ctx context.Context) error {
		status, err := readEngineStatus(ctx, call)
		if err != nil {
			return err
		}
		return call.Show(admin.Retold(admin.Object(status), status.forPeople()))
	}
	return admin.Plan{Targets: engineTarget(backend.Read), Effect: "show the engine's status", Run: run}, nil
}

func readEngineStatus(ctx context.Context, call *admin.Call) (status engineStatus, err error) {
	settings := call.Core.Settings()
	if settings.Engine != "" {
		// A connection may be an old one, so the cluster is asked something.
		conn, err := call.Conn(ctx, config.Local)
		if err == nil {
			_, err = backend.QueueNames(ctx, conn)
		}
		return engineStatus{Running: true, Cluster: backend.OptionalText(settings.Engine)}, err
	}
	size, err := settings.EngineStoreBytes()
	if err != nil {
		return status, err
	}
	status.Bytes = backend.CountOf(size)
	if !call.Caller.Remote {
		status.Folder = backend.OptionalText(settings.Paths.Engine())
	}
	engine, err := settings.InspectEngine(ctx)
	if engine == nil {
		return status, err
	}
	status.Running, status.PID, status.Version = true, backend.CountOf(engine.PID), backend.OptionalText(engine.Version)
	status.Clients, status.Fsync = engine.Clients, engine.Fsync
	if !engine.Started.IsZero() {
		status.Uptime = backend.CountOf(time.Since(engine.Started) / time.Second)
	}
	differs := engine.Version != backend.Version() ||
		engine.Fsync != nil && *engine.Fsync == settings.EngineConfig().NoSync
	if differs && !call.JSON {
		call.Notef(
			"the engine was started by another version of qdesk, or with other settings; qdesk engine restart starts it with these")
	}
	return status, nil
}
