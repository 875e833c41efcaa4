package config

import (
	"context"
	"log/slog"
	"time"

	"qdesk/backend"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
)

// Embedded tunes the embedded engine. A change counts from its next start.
type Embedded struct {
	// Fsync is on unless set to false, which is faster and loses the last sends in a power cut.
	Fsync *bool `yaml:"fsync"`
	// IdleExit is how long the engine stays after its last client has gone.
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
	return running
}

// embeddedConnection is the settings of the local context.
type embeddedConnection struct{ config engine.Config }

func (embeddedConnection) Validate() error { return nil }

func (embeddedConnection) Address() string { return "embedded engine" }

func (e embeddedConnection) Open(ctx context.Context, log *slog.Logger) (backend.Conn, error) {
	return nats.OpenLocal(ctx, e.config, true, log)
}
