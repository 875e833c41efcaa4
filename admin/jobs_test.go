package admin

import (
	"context"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
)

// stalled is a front end that takes nothing until its channel is closed.
type stalled chan struct{}

func (s stalled) Show(Result) error { <-s; return nil }
func (s stalled) Note(string)       { <-s }
func (s stalled) Progress(Progress) { <-s }

func jobCore(t *testing.T) *Core {
	core := New(Options{Jobs: true, Settings: &config.Settings{Paths: config.InHome(t.TempDir()), Contexts: []config.Context{{Name: config.Local}}}})
	t.Cleanup(func() { _ = core.Close() })
	return core
}

func prepareJob(t *testing.T, core *Core, output Output, run func(context.Context, *Call) error) *Prepared {
	t.Helper()
	action := &Action{Command: "queue move", Streams: true, Plan: func(_ context.Context, call *Call) (Plan, error) {
		return Plan{Source: &Target{Context: config.Local, Object: "orders"}, Run: func(ctx context.Context) error { return run(ctx, call) }}, nil
	}}
	prepared, err := core.Prepare(t.Context(), Request{Action: action, Caller: Caller{User: "ann", Role: Admin}, Output: output})
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}

func untilCancelled(ctx context.Context, _ *Call) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAStalledConsoleDoesNotHoldUpAJob(t *testing.T) {
	console := make(stalled)
	defer close(console)
	job, err := prepareJob(t, jobCore(t), console, func(_ context.Context, call *Call) error {
		for i := range int64(1000) {
			call.Notef("note")
			call.Output.Progress(Progress{Done: i + 1})
		}
		return call.Done("orders", "moved")
	}).Start(true)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = job.Follow(t.Context()) }()
	<-job.Done()
	if info := job.Info(); info.State != JobDone || info.Read != 1000 {
		t.Fatalf("the job ended as %+v", info)
	}
}

func TestAJobThatStartsDuringTheQuestionRefusesTheOther(t *testing.T) {
	core := jobCore(t)
	first, second := prepareJob(t, core, nil, untilCancelled), prepareJob(t, core, nil, untilCancelled)
	if _, err := first.Start(false); err != nil {
		t.Fatal(err)
	}
	if _, err := second.Start(true); err == nil || !strings.Contains(err.Error(), "ann has just started job") {
		t.Fatalf("the second job got %v", err)
	}
	if _, err := prepareJob(t, core, nil, untilCancelled).Start(false); backend.KindOf(err) != backend.Denied {
		t.Fatalf("an unconfirmed second job got %v", err)
	}
}

func TestACommandsJobIsListedAndEndsWithItsConnection(t *testing.T) {
	core := jobCore(t)
	connection, drop := context.WithCancel(t.Context())
	defer drop()
	var during []JobInfo
	err := prepareJob(t, core, nil, func(ctx context.Context, call *Call) error {
		during = core.Jobs(Caller{}, "")
		drop()
		return untilCancelled(ctx, call)
	}).Run(connection, false)
	if after := core.Jobs(Caller{}, ""); err == nil || len(during) != 1 || during[0].State != JobRunning || after[0].State != JobCancelled {
		t.Fatalf("got %v; listed %+v, then %+v", err, during, after)
	}
}

func TestFinishedJobsAreBounded(t *testing.T) {
	core := jobCore(t)
	for range keptJobs + 20 {
		if err := prepareJob(t, core, nil, func(context.Context, *Call) error { return nil }).Run(t.Context(), false); err != nil {
			t.Fatal(err)
		}
	}
	listed := core.Jobs(Caller{}, "")
	if len(listed) != keptJobs {
		t.Fatalf("%d jobs are listed", len(listed))
	}
	*listed[0].Ended = listed[0].Ended.Add(-2 * keepJobsFor)
	if now := core.Jobs(Caller{}, ""); now[0].ID == listed[0].ID {
		t.Fatal("an old job is still listed")
	}
}

func TestAJobOnTheEngineIsListedUnderBothItsNames(t *testing.T) {
	core := jobCore(t)
	core.Settings().Engine = "cluster"
	if err := prepareJob(t, core, nil, func(context.Context, *Call) error { return nil }).Run(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	for scope, want := range map[string]int{config.Local: 1, "cluster": 1, "other": 0} {
		if listed := core.Jobs(Caller{}, scope); len(listed) != want {
			t.Errorf("%s has %d jobs, want %d", scope, len(listed), want)
		}
	}
}
