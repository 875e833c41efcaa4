package admin

import (
	"context"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
)

func TestAJobEndsWithItsOwnersRights(t *testing.T) {
	for want, c := range map[string]struct {
		now      Caller
		readOnly bool
	}{
		"access of ann has ended": {},
		"role viewer may not":     {now: Caller{Role: Viewer}},
		"lost the use":            {now: Caller{Role: Admin, Contexts: []string{"other"}}},
		"is read-only":            {now: Caller{Role: Admin}, readOnly: true},
	} {
		t.Run(want, func(t *testing.T) {
			core, granted := jobCore(t), Caller{Role: Operator}
			core.Settings().Contexts[0].Connection = noConnection{}
			core.link(config.Local).settings.Connection = noConnection{}
			owner := Caller{User: "ann", Role: Admin, Standing: func() (Caller, bool) { return granted, granted.Role != "" }}
			prepare := func(queue string) *Prepared {
				target := Target{Context: config.Local, Object: queue, Danger: backend.Write}
				action := &Action{Command: "queue move", Streams: true, Plan: func(context.Context, *Call) (Plan, error) {
					run := func(ctx context.Context) error { return untilCancelled(ctx, nil) }
					return Plan{Source: &target, Targets: []Target{target}, Run: run}, nil
				}}
				prepared, err := core.Prepare(t.Context(), Request{Action: action, Caller: owner})
				if err != nil {
					t.Fatal(err)
				}
				return prepared
			}
			job, err := prepare("orders").Start(true)
			if err != nil {
				t.Fatal(err)
			}
			unconfirmed := prepare("invoices")
			core.StopForbiddenJobs()
			if job.Info().State != JobRunning {
				t.Fatal("a job that its owner may still run was stopped")
			}

			granted = c.now
			next := *core.Settings()
			next.Contexts = []config.Context{{Name: config.Local, ReadOnly: c.readOnly, Connection: noConnection{}}}
			core.Reload(&next)
			if info := job.Info(); info.State != JobCancelled || !strings.Contains(string(info.Error), want) {
				t.Errorf("the job is %s: %s", info.State, info.Error)
			}
			if _, err := unconfirmed.Start(true); backend.KindOf(err) != backend.Denied {
				t.Errorf("a job planned before the reload got %v", err)
			}
		})
	}
}

// noConnection is the settings of a context that is never opened.
type noConnection struct{ backend.Settings }
