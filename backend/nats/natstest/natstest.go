// Package natstest gives tests a real engine, hosted in the test's process.
package natstest

import (
	"log/slog"
	"os"
	"testing"

	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
)

// Engine is a throwaway engine that does not wait for the disk. It ends with the test.
type Engine struct {
	// Config lets other processes, or the code under test, reach it.
	Config engine.Config

	t      testing.TB
	server *engine.Server
}

// Start returns a connection to a new engine.
func Start(t testing.TB) *nats.Conn {
	t.Helper()
	return NewEngine(t).Connect()
}

// NewEngine starts an engine, for a test that needs several connections or a restart.
func NewEngine(t testing.TB) *Engine {
	t.Helper()
	e := &Engine{Config: engine.Config{Dir: Dir(t), NoSync: true}, t: t}
	e.start()
	t.Cleanup(e.Stop)
	return e
}

// Dir is a temporary folder with a path short enough for a socket. When the
// test ends, any engine in it is stopped and the folder is removed.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "qd") // t.TempDir holds the test's name, and is too long.
	backendtest.Must(t, err)
	t.Cleanup(func() {
		if err := engine.Stop(dir); err != nil {
			t.Error(err)
		}
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Connect opens one more connection, which is closed when the test ends.
func (e *Engine) Connect() *nats.Conn {
	e.t.Helper()
	conn, err := nats.OpenLocal(e.t.Context(), e.Config, false, slog.New(slog.DiscardHandler))
	backendtest.Must(e.t, err)
	e.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Stop ends the engine and keeps its store.
func (e *Engine) Stop() {
	if err := e.server.Close(); err != nil {
		e.t.Error(err)
	}
}

// Restart stops the engine, if it runs, and starts it on the same store. Connections come back by themselves.
func (e *Engine) Restart() {
	e.t.Helper()
	e.Stop()
	e.start()
}

func (e *Engine) start() {
	e.t.Helper()
	server, err := engine.Start(e.Config)
	backendtest.Must(e.t, err)
	e.server = server
}
