package demo_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"qdesk/admin"
	"qdesk/admin/demo"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/store"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

type discard struct{}

func (discard) Show(admin.Result) error { return nil }
func (discard) Note(string)             {}
func (discard) Progress(admin.Progress) {}

func TestIncidentRunsAndLeavesNothing(t *testing.T) {
	defer goleak.VerifyNone(t)
	ownHome := filepath.Join(t.TempDir(), "home")
	t.Setenv("QDESK_HOME", ownHome)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	running, err := demo.Start(ctx, nil)
	if err != nil {
		t.Fatal(err)
	}
	core, caller := running.Core(), admin.LocalCaller()
	defer func() {
		cancel()
		if err := running.Close(); err != nil {
			t.Error(err)
		}
		for _, folder := range []string{core.Settings().Paths.State, ownHome} {
			if _, err := os.Stat(folder); !os.IsNotExist(err) {
				t.Errorf("%s is there: %v", folder, err)
			}
		}
	}()

	ledger, nodes := watch.On(core).WatchLedger(ctx, caller, "orders-out"), watch.On(core).WatchNodes(ctx, caller)
	billing := func() certified.ListenerRow {
		for _, row := range ledger.Snapshots()[0].Rows {
			if row.Subject == "ORDERS.NEW" {
				return row.Listeners[0]
			}
		}
		return certified.ListenerRow{}
	}
	backendtest.Eventually(t, "the backlog to grow", func() bool { return billing().Unconfirmed > 88 && !billing().Online })
	backendtest.Eventually(t, "a warning", func() bool { return logged(t, core, "DELIVERY.NO_RESPONSE.BILLING") })
	if logged(t, core, "reviewLedger") {
		t.Error("watching the ledger wrote to the log")
	}

	backendtest.Eventually(t, "a fresh list of nodes", func() bool {
		nodes.Refresh()
		status, _ := core.KnownNode("billing-in")
		return status.State == node.Stopped
	})
	for command, want := range map[string]string{
		"node advisory billing-in":          "the node is stopped",
		"ledger expire-messages prices-out": "this node is not certified",
		"ledger review billing-in":          "this is not an output node",
	} {
		action, rest := core.Actions().Find(strings.Fields(command))
		if err := action.Available(core, "", admin.Args{"node": rest}); err == nil || err.Error() != want {
			t.Errorf("%s is unavailable because %v, want %q", command, err, want)
		}
	}

	action, _ := core.Actions().Find([]string{"node", "start"})
	prepared, err := core.Prepare(ctx, admin.Request{Action: action, Caller: caller, Args: admin.Args{"node": {"billing-in"}}, Output: discard{}})
	if err == nil {
		err = prepared.Run(ctx, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	backendtest.Eventually(t, "BILLING to catch up, in this process", func() bool {
		status, _ := core.KnownNode("billing-in")
		return status.PID == backend.CountOf(os.Getpid()) && billing().LastConfirmed > 120
	})
}

func logged(t *testing.T, core *admin.Core, name string) bool {
	logs, err := admin.EngineAs[store.LogStore](t.Context(), core)
	if err != nil {
		t.Fatal(err)
	}
	for batch := range logs.ReadLog(t.Context(), store.LogQuery{}) {
		for _, entry := range batch.Entries {
			if entry.Name == name {
				return true
			}
		}
	}
	return false
}
