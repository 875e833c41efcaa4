// Package e2e holds the tests and benchmarks of the whole program.
package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/admin/config"
	"qdesk/backend/all"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/cli"
)

// qdesk is the program, as main.go starts it.
func qdesk() { os.Exit(cli.Main(all.Drivers())) }

func TestMain(m *testing.M) {
	engine.MainIfSpawned()
	testscript.Main(m, map[string]func(){"qdesk": qdesk, "qdesk-with-peak": mainWithPeak})
}

// TestTranscripts runs the real program through testdata/script. Besides
// testscript's own commands, a transcript has:
//
//	exits CODE PROGRAM ARG...          run it, and expect that exit code
//	eventually REGEXP PROGRAM ARG...   run it until its output matches
//	await REGEXP FILE                  wait until the file matches
//	capture NAME REGEXP                set $NAME to the first group in stdout
func TestTranscripts(t *testing.T) {
	testscript.Run(t, scriptParams("testdata/script"))
}

// TestTranscriptsUnderACap holds those in which a process meets its cap on memory, which the race detector's own does not fit.
func TestTranscriptsUnderACap(t *testing.T) { testscript.Run(t, scriptParams("testdata/capped")) }

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup:               setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "eventually": eventually, "await": await, "capture": capture,
		},
	}
}

func setUpScript(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Setenv("QDESK_HOME", home)
	env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Defer(func() { _ = engine.Stop(config.InHome(home).Engine()) })
	env.Defer(func() { stopNodes(config.InHome(home)) })
	return nil
}

// setUpScriptWith also gives the transcript a default context, and these settings in the file CONTEXT.yaml.
func setUpScriptWith(env *testscript.Env, context, settings string) error {
	path := filepath.Join(env.WorkDir, context+".yaml")
	env.Setenv("QDESK_CONFIG", path)
	env.Setenv("QDESK_CONTEXT", context)
	return errors.Join(os.WriteFile(path, []byte(settings), 0o600), setUpScript(env))
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

func eventually(ts *testscript.TestScript, _ bool, args []string) {
	waitForMatch(ts, args[0], func() string {
		_ = ts.Exec(args[1], args[2:]...) // it may fail until the condition holds
		return ts.ReadFile("stdout")
	})
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	waitForMatch(ts, args[0], func() string {
		content, _ := os.ReadFile(ts.MkAbs(args[1])) // it may not exist yet
		return string(content)
	})
}

func waitForMatch(ts *testscript.TestScript, pattern string, read func() string) {
	wanted := regexp.MustCompile("(?m)" + pattern)
	if !backendtest.Within(time.Minute, func() bool { return wanted.MatchString(read()) }) {
		ts.Fatalf("never saw %s", pattern)
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("stdout does not match %s", args[1])
	}
	ts.Setenv(args[0], strings.TrimSpace(match[1]))
}

func must(tb testing.TB, errs ...error) {
	tb.Helper()
	for _, err := range errs {
		if err != nil {
			tb.Fatal(err)
		}
	}
}
