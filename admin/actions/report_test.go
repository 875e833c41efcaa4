package actions_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/audit"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

// shift is one user at a command line.
type shift struct {
	t      *testing.T
	core   *admin.Core
	caller admin.Caller
	result admin.Result
	notes  []string
}

func newShift(t *testing.T, settings string) *shift {
	caller := admin.Caller{User: "ana", Origin: "local", Role: admin.Admin}
	return &shift{t: t, core: newDesk(t, natstest.Dir(t), "", settings).core, caller: caller}
}

func (s *shift) as(user string, role admin.Role, contexts ...string) *shift {
	return &shift{t: s.t, core: s.core, caller: admin.Caller{User: user, Origin: "local", Role: role, Contexts: contexts}}
}

func (s *shift) Show(result admin.Result) error { s.result = result; return nil }

func (s *shift) Note(text string) { s.notes = append(s.notes, text) }

func (*shift) Progress(admin.Progress) {}

func (s *shift) run(want backend.Kind, line string) {
	s.t.Helper()
	words, err := admin.SplitWords(line)
	backendtest.Must(s.t, err)
	request := admin.Request{Caller: s.caller, Args: admin.Args{}, Output: s, Stdout: io.Discard}
	request.Action, words = s.core.Actions().Find(words)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVarP(&request.Context, "context", "c", "", "")
	flags.BoolVar(&request.JSON, "json", false, "")
	request.Action.BindFlags(flags, request.Args)
	backendtest.Must(s.t, flags.Parse(words))
	backendtest.Must(s.t, request.Action.BindWords(flags.Args(), request.Args))
	request.Tabular, s.result, s.notes = !request.JSON, nil, nil
	prepared, err := s.core.Prepare(s.t.Context(), request)
	if err == nil {
		err = prepared.Run(s.t.Context(), true)
	}
	if backend.KindOf(err) != want {
		s.t.Fatalf("%s: got %v, want %q; it showed %+v", line, err, want, s.result)
	}
}

func shownBy[T any](s *shift, want backend.Kind, line string) []T {
	s.t.Helper()
	s.run(want, line)
	items, ok := admin.Items[T](s.result)
	if !ok {
		s.t.Fatalf("%s showed %+v", line, s.result)
	}
	return items
}

// page runs a command whose text must match each pattern, and none that starts with !.
func (s *shift) page(want backend.Kind, line string, patterns ...string) {
	s.t.Helper()
	text := shownBy[admin.Page](s, want, line)[0].Text
	for _, pattern := range patterns {
		pattern, absent := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(strings.ReplaceAll(pattern, "'", "`")).MatchString(text) == absent {
			s.t.Errorf("%s: a match of %s is %t in:\n%s", line, pattern, absent, text)
		}
	}
}

func withDeadLetters(t *testing.T) *awstest.Server {
	aws := awstest.Start(t)
	aws.CreateQueue("dead", map[string]string{"MessageRetentionPeriod": "1209600"})
	aws.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dead", 3)})
	aws.Seed("dead", 2)
	return aws
}

func TestAReportHasTheShiftAndKeepsToTheUsersContexts(t *testing.T) {
	t.Parallel()
	s := newShift(t, "contexts:\n  prod: "+withDeadLetters(t).SettingsYAML()+"\n  test: "+awstest.Start(t).SettingsYAML())
	s.page("", "report", "Nobody here was watching 'prod', 'test' in this period", "log is empty", "Nothing is in the audit")
	if s.core.Settings().EngineMayBeRunning() {
		t.Error("a report started the engine")
	}
	s.run("", "queue create jobs")
	s.run("", "queue put jobs card-4111")
	s.run("", "queue put jobs card-4222")
	s.run("", "queue delete-messages jobs --grep card-4111")
	s.run("", "mute prod/dead-letters/dead --reason '[x](y) <img> a|b `c`\n# d'")
	s.as("bo", admin.Viewer).run(backend.Denied, "queue purge jobs")
	killed := audit.Record{ID: "K", Phase: audit.Intent, User: "cy", Command: "qdesk queue move a b", Targets: []audit.Target{{Context: "prod"}}}
	backendtest.Must(t, (&audit.File{Path: s.core.Settings().Paths.Audit()}).Append(killed))

	s.page("", "report", `\*\*warning\*\* 'prod/dead-letters/dead'.*muted until`, "!card-4", "reaches back only to",
		"'ana': 'qdesk queue create jobs', done", `'bo': 'qdesk queue purge jobs', \*\*refused`, `'cy': .*no end recorded`,
		`owner 'ana', reason ''\[x\]\(y\) <img> a\|b 'c'\\n# d''`, `!(?m)^# d`,
		"1 message from 'jobs' on 'local'.*'qdesk trash restore [-0-9a-f]+' until")
	report := shownBy[actions.Report](s, "", "report --json")[0]
	if len(report.Actions) != 7 || len(report.Undo) != 1 {
		t.Fatalf("the report is %+v", report)
	}
	if kept := report.Undo[0].Lapses.Sub(report.Undo[0].Time); kept.Round(time.Hour) != s.core.Settings().Trash.OrDefaults().MaxAge {
		t.Errorf("the entry lapses after %s", kept)
	}
	s.as("di", admin.Viewer, "test").page("", "report", "for 'test'", "!prod", "!jobs", "!'ana'")
	s.page("", "report -c prod", "'cy'", "!jobs")
	s.run("", strings.TrimPrefix(report.Undo[0].Command, "qdesk "))
	s.page("", "report --since 1ns", "Nothing in the trash", "Nothing is in the audit")
}

func TestAReportHasWhatEndedWhileSomebodyWatched(t *testing.T) {
	t.Parallel()
	s := newShift(t, "findings: {log_after: 1ms}")
	s.run("", "queue create jobs --max-depth 1")
	s.run("", "queue put jobs one")
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { defer close(done); watch.On(s.core).LogFindings(ctx, s.caller) }()
	defer func() { stop(); <-done }()
	logged := func(ended bool) func() bool {
		return func() bool {
			past, _ := watch.On(s.core).PastFindings(ctx, s.caller)
			return slices.ContainsFunc(past.Episodes, func(e watch.Episode) bool {
				return e.ID == "local/queue-full/jobs" && e.Ended.IsZero() != ended
			})
		}
	}
	backendtest.Eventually(t, "the start", logged(false))
	s.page("", "report", "None is logged")
	s.run("", "queue purge jobs")
	backendtest.Eventually(t, "the end", logged(true))
	s.page("", "report", `- From [-\d :]+ to [-\d :]+, 'local/queue-full/jobs': 'jobs: full`, "was watching 'local' from")
	s.page("", "report --since 1ns", "!queue-full", "!reaches back")
}

func TestAReportSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	aws := withDeadLetters(t)
	s := newShift(t, "contexts:\n  prod: "+aws.SettingsYAML())
	aws.Inject(awstest.Always(awstest.AnyOp, awstest.ExpiredToken()))
	s.page(backend.Partial, "report", `Open findings\s+\*\*Could not be read:\*\* 'prod/unreachable`)
	aws.Heal()
	paths := s.core.Settings().Paths
	backendtest.Must(t, os.MkdirAll(paths.State, 0o700))
	for _, path := range []string{paths.Mutes(), paths.Audit(), paths.Watched(), paths.Trash()} {
		backendtest.Must(t, os.WriteFile(path, []byte(`{"version":99}`+"\n"), 0o600))
	}
	s.page(backend.Partial, "report", `Ended findings\s+\*\*Could not`, `did what\s+\*\*Could not`, `Mutes\s+\*\*Could not`,
		`undone\s+\*\*Could not`, "!None", "!Nothing")
}

func TestAMuteHasAnOwnerAndMustMatch(t *testing.T) {
	t.Parallel()
	aws := withDeadLetters(t)
	s := newShift(t, "contexts:\n  prod: "+aws.SettingsYAML("read_only: true"))
	s.run(backend.NotFound, "mute prod/dead-letters/other")
	s.run(backend.Invalid, "mute prod/dead-letters/dead --reason "+strings.Repeat("x", 1001))
	s.run("", "mute prod/dead-letters/dead --reason 'fix at 9'")
	s.as("bo", admin.Operator).run("", "mute prod/dead-letters/dead --for 2h")
	aws.Inject(awstest.Always(awstest.AnyOp, awstest.ExpiredToken()))
	s.run(backend.Unreachable, "mute prod/queue-full/later")
	s.run("", "mute prod/queue-full/later --planned --owner network")
	mutes := shownBy[findings.Mute](s, "", "mutes")
	if len(mutes) != 2 || mutes[0].Owner != "network" || mutes[0].Reason != "" || mutes[1].Owner != "bo" || mutes[1].Reason != "fix at 9" {
		t.Errorf("the mutes are %+v", mutes)
	}
	if seen := shownBy[findings.Mute](s.as("di", admin.Viewer, "local"), "", "mutes"); len(seen) > 0 {
		t.Errorf("an outsider sees %+v", seen)
	}
	s.run("", "unmute prod/dead-letters/dead")
	var audited []string
	for _, record := range shownBy[audit.Record](s, "", "audit --grep result") {
		audited = append(audited, record.User+" "+record.Action+" "+record.Outcome)
	}
	if !slices.Equal(audited, []string{"ana mute done", "bo mute done", "ana mute done", "ana unmute done"}) {
		t.Errorf("the audit has %q", audited)
	}
}

func TestAFindingThatOnlyAWatcherSeesCanBeMuted(t *testing.T) {
	t.Parallel()
	s := newShift(t, "")
	const id = "local/queue-growing/jobs"
	s.run("", "queue create jobs")
	s.run(backend.NotFound, "mute "+id)
	logs, err := admin.EngineAs[store.LogStore](t.Context(), s.core)
	backendtest.Must(t, err)
	backendtest.Must(t, logs.AppendLog(t.Context(), []backend.Entry{{
		Time: time.Now(), Source: backend.SourceSystem, Name: "FINDING.START", Summary: "jobs: growing",
		Fields: backend.Fields{{Name: "finding", Value: backend.Text(id)}},
	}}))
	s.run("", "mute "+id)
	s.page("", "report", `Open findings\s+- Logged at .* with no end, and not seen by this check, '`+id)
	backendtest.Eventually(t, "the mute in the log", func() bool {
		return len(shownBy[backend.Entry](s, "", "log --source ADMIN --grep muted.until")) > 0
	})
}

func TestMutesOfVersion1OpenWhole(t *testing.T) {
	t.Parallel()
	s := newShift(t, "contexts:\n  prod: "+withDeadLetters(t).SettingsYAML())
	path := s.core.Settings().Paths.Mutes()
	const stored = `{"version":1,"muted_until":{"prod/dead-letters/dead":"2126-01-02T03:04:05Z","prod/unread/topics":"2127-01-01T00:00:00Z"}}`
	backendtest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	backendtest.Must(t, os.WriteFile(path, []byte(stored), 0o600))
	s.run("", "check")
	s.run("", "mute prod/queue-full/later --planned")
	mutes := shownBy[findings.Mute](s, "", "mutes")
	if len(mutes) != 3 || mutes[1] != (findings.Mute{Finding: "prod/dead-letters/dead", Until: time.Date(2126, 1, 2, 3, 4, 5, 0, time.UTC)}) {
		t.Errorf("the mutes are %+v", mutes)
	}
}
