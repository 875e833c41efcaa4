package watch

import (
	"context"
	"log/slog"
	"slices"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/rv/rvtest"
	"qdesk/backend/store"
)

// sharedEngine is the local context of cores that stand for separate processes.
type sharedEngine struct {
	engine *natstest.Engine
}

func (sharedEngine) Validate() error { return nil }
func (sharedEngine) Address() string { return "shared engine" }
func (s sharedEngine) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	return s.engine.Connect(), nil
}

func TestEventsAreCopiedOnceAndTakenOver(t *testing.T) {
	daemon, engine := rvtest.Start(t), natstest.NewEngine(t)
	observer := engine.Connect()
	process := func() *admin.Core {
		core := admin.New(admin.Options{Settings: &config.Settings{Paths: config.InHome(t.TempDir()), Contexts: []config.Context{
			{Name: config.Local, Connection: sharedEngine{engine}}, {Name: "floor", Type: "rv", Connection: daemon.Settings()},
		}}})
		t.Cleanup(func() { _ = core.Close() })
		return core
	}
	follow := func(core *admin.Core) (leave func()) {
		ctx, leave := context.WithCancel(t.Context())
		go func() {
			for range On(core).ReadLog(ctx, admin.Caller{}, store.LogQuery{Follow: true}) { //nolint:revive // following is all it does
			}
		}()
		backendtest.Eventually(t, "a connection to the daemon", func() bool { return core.CurrentConn("floor") != nil })
		return leave
	}
	logged := func(name string) (count int) {
		for batch := range observer.ReadLog(t.Context(), store.LogQuery{}) {
			count += len(slices.DeleteFunc(batch.Entries, func(e backend.Entry) bool { return e.Name != name || e.Context != "floor" }))
		}
		return count
	}
	await := func(name string, count int) {
		t.Helper()
		backendtest.Eventually(t, name, func() bool { return logged(name) == count })
	}
	const advisories = "_RV.*.SYSTEM.>"

	first, second := process(), process()
	leaveOne, leaveOther := follow(first), follow(first)
	await("RVD.CONNECTED", 1)
	leaveLast := follow(second)
	leaveOne()
	daemon.Advise(backend.ClassWarn, "BEFORE")
	await("BEFORE", 1)

	leaveOther()
	await("RVD.CONNECTED", 2)
	daemon.Advise(backend.ClassWarn, "AFTER")
	await("AFTER", 1)

	leaveLast()
	backendtest.Eventually(t, "the listen to end", func() bool { return daemon.Listens(advisories) == 0 })
	_, _ = first.Close(), second.Close()
	if nodes, err := observer.NodeRecords(t.Context()); len(nodes) > 0 || err != nil || logged("BEFORE") != 1 || logged("AFTER") != 1 {
		t.Errorf("nodes %v, %v; logged %d and %d times", nodes, err, logged("BEFORE"), logged("AFTER"))
	}
}
