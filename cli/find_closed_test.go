package cli

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend"
)

// brittleToy's connections close for good once they have listed the queues.
type brittleToy struct {
	*toy
	closed atomic.Bool
}

func (b *brittleToy) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	return &brittleToy{toy: b.toy}, nil
}

func (b *brittleToy) Closed() bool { return b.closed.Load() }

func (b *brittleToy) ListQueues(ctx context.Context) ([]backend.Queue, error) {
	defer b.closed.Store(true)
	return b.toy.ListQueues(ctx)
}

func TestFindSearchesTheQueuesOfAConnectionThatClosedAfterListingThem(t *testing.T) {
	check(t, os.WriteFile(newHome(t), []byte("contexts:\n  play: {type: toy}\n"), 0o600))
	queue := &toyQueue{messages: []backend.Message{{ID: "1", Body: []byte("kite")}}}
	drivers := []backend.Driver{{Type: "toy", NewSettings: func() backend.Settings {
		return &brittleToy{toy: &toy{Crate: "bricks", toyQueue: queue}}
	}}}
	var out strings.Builder
	in := &invocation{
		terminal: terminal{stdout: &out, stderr: &out},
		drivers:  drivers, actions: actions.Table(drivers), caller: admin.LocalCaller(),
	}
	if code := in.execute(t.Context(), []string{"find", "kite", "-c", "play"}); code != 0 {
		t.Errorf("exit %d:\n%s", code, &out)
	}
}
