package actions_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/messages/trash"
)

type unwatched struct{}

func (unwatched) Show(admin.Result) error { return nil }
func (unwatched) Note(string)             {}
func (unwatched) Progress(admin.Progress) {}

func coreWith(t *testing.T, text string) *admin.Core {
	t.Helper()
	paths := config.InHome(t.TempDir())
	settings, err := config.Parse(strings.NewReader(text), paths, all.Drivers())
	if err != nil {
		t.Fatal(err)
	}
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers()), HostsNodes: true})
	t.Cleanup(func() {
		_ = core.Close()
		_ = engine.Stop(paths.Engine())
	})
	return core
}

func prepareLine(ctx context.Context, core *admin.Core, caller admin.Caller, line string) (*admin.Prepared, error) {
	action, words := core.Actions().Find(strings.Fields(line))
	args := admin.Args{}
	if err := action.BindWords(words, args); err != nil {
		return nil, err
	}
	return core.Prepare(ctx, admin.Request{Action: action, Caller: caller, Args: args, Output: unwatched{}})
}

func runLine(ctx context.Context, core *admin.Core, line string) error {
	prepared, err := prepareLine(ctx, core, admin.LocalCaller(), line)
	if err != nil {
		return err
	}
	return prepared.Run(ctx, true)
}

func TestTrashFollowsContexts(t *testing.T) {
	core := coreWith(t, `contexts: {private: {type: nats, url: "nats://127.0.0.1:1", trash: false}}`)
	call := &admin.Call{Core: core, Request: admin.Request{Action: &admin.Action{}, Caller: admin.LocalCaller()}}
	if bin, err := call.OpenBin(trash.QueueOrigin("private", "q")); bin != nil || err != nil {
		t.Errorf("a context with trash: false gave %v, %v", bin, err)
	}
	bin, err := call.OpenBin(trash.QueueOrigin(config.Local, "q"))
	if err == nil {
		err = bin.Keep([]backend.Message{{Body: []byte("x")}})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer bin.Close()

	limited := admin.Caller{User: "guest", Role: admin.Admin, Contexts: []string{"private"}}
	if entries, err := core.TrashEntries(limited); len(entries) != 0 || err != nil {
		t.Errorf("a limited caller sees %v, %v", entries, err)
	}
	for _, command := range []string{"trash list ", "trash restore "} {
		if _, err := prepareLine(t.Context(), core, limited, command+bin.ID()); backend.KindOf(err) != backend.NotFound {
			t.Errorf("%sby a limited caller gave %v", command, err)
		}
	}
}

func TestRemovingAListenerOfABusySenderMissesNothing(t *testing.T) {
	core := coreWith(t, `nodes: {out: {kind: output, subject: A, delivery: certified, cm_name: S, add_listeners: [BILLING]}}`)
	if err := runLine(t.Context(), core, "node start out"); err != nil {
		t.Fatal(err)
	}
	removal, err := prepareLine(t.Context(), core, admin.LocalCaller(), "removeListener out BILLING A")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	var sent atomic.Int64
	for range 4 {
		senders.Go(func() {
			for runLine(ctx, core, "node send out x") == nil {
				sent.Add(1)
			}
		})
	}
	backendtest.Eventually(t, "a backlog", func() bool { return sent.Load() >= 20 })
	err = removal.Run(t.Context(), true)
	stop()
	senders.Wait()
	if err != nil {
		t.Fatal(err)
	}

	entries, err := core.TrashEntries(admin.LocalCaller())
	if len(entries) != 1 || err != nil {
		t.Fatalf("the trash has %v, %v", entries, err)
	}
	recorded, err := os.ReadFile(core.Settings().Paths.Audit())
	if want := fmt.Sprintf("; %d freed from the ledger", entries[0].Messages); err != nil || !strings.Contains(string(recorded), want) {
		t.Errorf("the trash has %d messages, which is not what the audit file says were freed (%v)", entries[0].Messages, err)
	}
}
