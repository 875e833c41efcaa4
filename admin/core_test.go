package admin

import (
	"context"
	"os"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
)

type silence struct{}

func (silence) Show(Result) error { return nil }
func (silence) Note(string)       {}
func (silence) Progress(Progress) {}

func newCore(t *testing.T) *Core {
	t.Helper()
	core := New(Options{Settings: &config.Settings{
		Paths:    config.InHome(t.TempDir()),
		Contexts: []config.Context{{Name: config.Local}, {Name: "test"}, {Name: "prod", ReadOnly: true}},
	}})
	t.Cleanup(func() { _ = core.Close() })
	return core
}

// attempt runs an action that touches those targets, and reports whether it ran.
func attempt(t *testing.T, core *Core, caller Caller, args Args, confirmed bool, targets ...Target) (ran bool, err error) {
	t.Helper()
	action := &Action{
		Command: "try it",
		Params:  []Param{{Name: "body", Type: Body}, {Name: "file", Type: InputFile}, {Name: "editor", Type: Program}, {Name: "password", Type: Secret}},
		Plan: func(context.Context, *Call) (Plan, error) {
			return Plan{Targets: targets, Run: func(context.Context) error { ran = true; return nil }}, nil
		},
	}
	prepared, err := core.Prepare(t.Context(), Request{Action: action, Caller: caller, Args: args, Output: silence{}})
	if err == nil {
		err = prepared.Run(t.Context(), confirmed)
	}
	return ran, err
}

func TestGuard(t *testing.T) {
	on := func(context string, danger backend.Danger) Target {
		return Target{Context: context, Object: "q", Danger: danger}
	}
	read, write, destroy := on("test", backend.Read), on("test", backend.Write), on("test", backend.Destroy)
	owner, remote := Caller{Role: Admin}, Caller{Role: Admin, Remote: true}
	for name, c := range map[string]struct {
		caller      Caller
		args        Args
		targets     []Target
		unconfirmed bool
		allowed     bool
	}{
		"viewer reads":             {caller: Caller{Role: Viewer}, targets: []Target{read}, allowed: true},
		"viewer writes":            {caller: Caller{Role: Viewer}, targets: []Target{write}},
		"operator writes":          {caller: Caller{Role: Operator}, targets: []Target{write}, unconfirmed: true, allowed: true},
		"operator destroys":        {caller: Caller{Role: Operator}, targets: []Target{destroy}},
		"no role reads":            {targets: []Target{read}},
		"admin destroys":           {caller: owner, targets: []Target{destroy}, allowed: true},
		"unconfirmed destroy":      {caller: owner, targets: []Target{destroy}, unconfirmed: true},
		"read-only caller":         {caller: Caller{Role: Admin, ReadOnly: true}, targets: []Target{write}},
		"copy out of read-only":    {caller: owner, targets: []Target{on("prod", backend.Read), write}, allowed: true},
		"second target read-only":  {caller: owner, targets: []Target{write, on("prod", backend.Write)}},
		"second target not theirs": {caller: Caller{Role: Admin, Contexts: []string{"test"}}, targets: []Target{read, on("prod", backend.Read)}},
		"remote file":              {caller: remote, args: Args{"file": {"notes.txt"}}},
		"remote program":           {caller: remote, args: Args{"editor": {"vi"}}},
		"remote secret":            {caller: remote, args: Args{"password": {"x"}}},
		"remote standard input":    {caller: remote, args: Args{"file": {Stdio}}, allowed: true},
	} {
		t.Run(name, func(t *testing.T) {
			core := newCore(t)
			ran, err := attempt(t, core, c.caller, c.args, !c.unconfirmed, c.targets...)
			records, _ := os.ReadFile(core.audit.Path)
			refused := backend.KindOf(err) == backend.Denied && strings.Contains(string(records), `"phase":"refused"`)
			if ran != c.allowed || refused == c.allowed {
				t.Errorf("ran %v, error %v, audit %s", ran, err, records)
			}
		})
	}
}

func TestAuditHoldsNoContentOrSecret(t *testing.T) {
	core := newCore(t)
	args := Args{"body": {"hunter2"}, "password": {"hunter2"}, "file": {"it's"}}
	if _, err := attempt(t, core, Caller{Role: Admin}, args, false, Target{Context: "test", Object: "q", Danger: backend.Write}); err != nil {
		t.Fatal(err)
	}
	records, _ := os.ReadFile(core.audit.Path)
	if strings.Count(string(records), `qdesk try it --body … --file 'it'\\''s' --password …`) != 2 || strings.Contains(string(records), "hunter2") {
		t.Errorf("audit: %s", records)
	}
}

func TestNothingRunsUnaudited(t *testing.T) {
	core := newCore(t)
	if err := os.Mkdir(core.audit.Path, 0o700); err != nil {
		t.Fatal(err)
	}
	if ran, err := attempt(t, core, Caller{Role: Admin}, nil, true, Target{Context: "test", Object: "q", Danger: backend.Write}); ran || err == nil {
		t.Errorf("ran %v, error %v", ran, err)
	}
}
