package admin

import (
	"context"
	"log/slog"
	"slices"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
)

type closingConn struct {
	backend.Conn
	closed bool
}

func (c *closingConn) Close() error {
	c.closed = true
	return nil
}

// place is the settings of a driver that, like native MQ, keeps a function among them.
type place struct {
	URL  string
	dial func() backend.Conn
}

func (p *place) Validate() error { return nil }
func (p *place) Address() string { return p.URL }
func (p *place) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	return p.dial(), nil
}

func contextAt(name, url string) config.Context {
	return config.Context{Name: name, Connection: &place{url, func() backend.Conn { return &closingConn{} }}}
}

func TestReloadFollowsContexts(t *testing.T) {
	settings := func(contexts ...config.Context) *config.Settings {
		return &config.Settings{Paths: config.InHome(t.TempDir()), Contexts: contexts}
	}
	core := New(Options{Settings: settings(contextAt(config.Local, "e"), contextAt("same", "a"), contextAt("moved", "b"), contextAt("removed", "c"))})
	defer core.Close()
	caller := LocalCaller()
	open := func(name string) *closingConn {
		conn, err := core.Conn(t.Context(), caller, name)
		if err != nil {
			t.Fatal(err)
		}
		return conn.(*closingConn)
	}
	engine, same, moved, removed := open(config.Local), open("same"), open("moved"), open("removed")

	frozen := contextAt("same", "a")
	frozen.ReadOnly = true
	next := settings(contextAt("cluster", "f"), frozen, contextAt("moved", "d"), contextAt("cluster", "f"))
	next.Engine, next.Contexts[0].Name = "cluster", config.Local
	if waiting := core.Reload(next); !slices.Equal(waiting, []string{"engine"}) || open(config.Local) != engine || engine.closed {
		t.Errorf("the engine was not kept; a restart is needed for %v", waiting)
	}
	if open("same") != same || same.closed {
		t.Error("an unchanged context lost its connection")
	}
	if err := core.Permit(caller, Target{Context: "same", Danger: backend.Write}); backend.KindOf(err) != backend.Denied {
		t.Errorf("a write to a context that became read-only: %v", err)
	}
	if open("moved") == moved || !moved.closed || !removed.closed || open("cluster") == engine {
		t.Error("a changed, added or removed context did not follow")
	}
	if _, err := core.link("removed").open(t.Context()); backend.KindOf(err) != backend.NotFound {
		t.Errorf("a poll of the removed context: %v", err)
	}
}
