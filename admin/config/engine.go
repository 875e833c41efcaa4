package config

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
)

// Embedded tunes the embedded engine. A change counts from its next start.
type Embedded struct {
	// Fsync puts each send on disk before it is answered. Without it sends are faster, and a power cut loses the last.
	// Default: `true`
	Fsync *bool `yaml:"fsync" safety:"true"`
	// IdleExit is how long the engine stays after its last client has gone.
	// Default: `5m`
	IdleExit time.Duration `yaml:"idle_exit"`
}

// EngineConfig describes the embedded engine.
func (s *Settings) EngineConfig() engine.Config {
	return engine.Config{
		Dir:    s.Paths.Engine(),
		NoSync: s.Embedded.Fsync != nil && !*s.Embedded.Fsync,
		Idle:   s.Embedded.IdleExit,
	}
}

// EngineMayBeRunning reports whether the engine can be reached without starting it.
func (s *Settings) EngineMayBeRunning() bool {
	_, running := engine.PID(s.Paths.Engine())
	return running || s.Engine != ""
}

// InspectEngine asks the embedded engine about itself, and returns nil if it does not run.
func (s *Settings) InspectEngine(ctx context.Context) (*engine.Status, error) {
	return engine.Inspect(ctx, s.Paths.Engine())
}

// EngineStoreBytes is the size of the embedded engine's store.
func (s *Settings) EngineStoreBytes() (int64, error) { return engine.StoreBytes(s.Paths.Engine()) }

// StopEngine returns once the embedded engine has closed its store.
func (s *Settings) StopEngine() error { return engine.Stop(s.Paths.Engine()) }

// StartEngine returns once the embedded engine answers.
func (s *Settings) StartEngine(ctx context.Context) error {
	socket, err := engine.Dial(ctx, s.EngineConfig())
	if err != nil {
		return err
	}
	return socket.Close()
}

// hasEngineStore reports whether the embedded engine may have run here. A folder that cannot be read counts.
func (s *Settings) hasEngineStore() bool {
	entries, err := os.ReadDir(s.Paths.Engine())
	return len(entries) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist))
}

// DrawReserve frees room for one removal and its audit records, if the disk is full and the engine has some in reserve.
func (s *Settings) DrawReserve() { engine.DrawReserve(s.Paths.Engine()) }

// EngineIsInUse holds after a reboot too, when nothing runs.
func (s *Settings) EngineIsInUse() bool {
	return len(s.Nodes) > 0 || s.EngineMayBeRunning() || s.hasEngineStore()
}

// Canonical gives one name to the engine's context, which has two when it is a cluster.
func (s *Settings) Canonical(context string) string {
	if s.Engine != "" && context == s.Engine {
		return Local
	}
	return context
}

// moveEngine makes the local context a second name of the one that `engine` names.
func (d *decoder) moveEngine(settings *Settings, top []entry) error {
	if settings.Engine == "" || settings.Engine == Local {
		settings.Engine = ""
		return nil
	}
	key, _ := find(top, "engine")
	hint := "add a context of type nats, or remove engine to use the embedded one"
	var clusters []string
	for _, context := range settings.Contexts[1:] {
		if context.Type == nats.Driver.Type {
			clusters = append(clusters, context.Name)
			hint = "the contexts of type nats are: " + strings.Join(clusters, ", ")
		}
	}
	i := slices.IndexFunc(settings.Contexts, func(context Context) bool { return context.Name == settings.Engine })
	if i < 0 {
		return d.errorAt(key.at, "engine names the context %q, and there is none", settings.Engine).WithHint("%s", hint)
	}
	local := settings.Contexts[i]
	if local.Type != nats.Driver.Type {
		return d.errorAt(key.at, "engine needs a context of type nats, and %s is of type %s", local.Name, local.Type).
			WithHint("%s", hint)
	}
	local.Name = Local
	settings.Contexts[0] = local
	return nil
}

// embeddedConnection is the settings of the local context.
type embeddedConnection struct{ config engine.Config }

func (embeddedConnection) Validate() error { return nil }

func (embeddedConnection) Address() string { return "embedded engine" }

func (embeddedConnection) Features() backend.Features { return new(nats.Settings).Features() }

func (e embeddedConnection) OpensQuietly(context.Context) bool {
	_, running := engine.PID(e.config.Dir)
	return running
}

func (e embeddedConnection) Open(ctx context.Context, log *slog.Logger) (backend.Conn, error) {
	return nats.OpenLocal(ctx, e.config, true, log)
}
