package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend/all"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/ui"
	"qdesk/views"
)

// compareMedians measures in turns, so that a change in the machine's load falls on both.
func compareMedians(b *testing.B, name string, rounds int, measure, baseline func() time.Duration) {
	var measured, base []time.Duration
	for range rounds {
		measured, base = append(measured, measure()), append(base, baseline())
	}
	slices.Sort(measured)
	slices.Sort(base)
	b.ReportMetric(measured[rounds/2].Seconds()*1000, name+"-ms")
	b.ReportMetric(float64(measured[rounds/2])/float64(base[rounds/2]), name+"-ratio")
}

// timeProgram builds the source as `make build` does, and returns a function that times one run.
func timeProgram(b *testing.B, source string, args ...string) func() time.Duration {
	program := filepath.Join(b.TempDir(), "program.exe")
	build := exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-o", program, source)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	must(b, build.Run())
	return func() time.Duration {
		start := time.Now()
		must(b, exec.CommandContext(b.Context(), program, args...).Run())
		return time.Since(start)
	}
}

func BenchmarkVersionOverEmptyProgram(b *testing.B) {
	b.Setenv("QDESK_HOME", b.TempDir())
	empty := filepath.Join(b.TempDir(), "empty.go")
	must(b, os.WriteFile(empty, []byte("package main\n\nfunc main() {}\n"), 0o600))
	compareMedians(b, "version", 101, timeProgram(b, "..", "version"), timeProgram(b, empty))
}

const benchGreeting = "greetings"

// firstFrame is a terminal that keeps nothing, and only notices the greeting.
type firstFrame struct{ drawn func() }

func (f firstFrame) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte(benchGreeting)) {
		f.drawn()
	}
	return len(data), nil
}

// openConsole returns once the first frame is drawn.
func openConsole(b *testing.B, core *admin.Core) (quit func()) {
	ctx, stop := context.WithCancel(b.Context())
	input, keys := io.Pipe()
	resizes := make(chan ui.Size, 1)
	resizes <- ui.Size{Width: 120, Height: 40}
	drawn, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- views.Run(ctx, views.Options{
			Core: core, Caller: admin.LocalCaller(), Greeting: benchGreeting, Environ: []string{"TERM=xterm-256color"},
			Input: input, Output: firstFrame{sync.OnceFunc(func() { close(drawn) })}, Resizes: resizes,
		})
	}()
	select {
	case <-drawn:
	case err := <-ended:
		b.Fatalf("the console ended before its first frame: %v", err)
	case <-time.After(time.Minute):
		b.Fatal("the console drew no first frame")
	}
	return func() {
		stop()
		must(b, keys.Close(), <-ended)
	}
}

func BenchmarkFirstFrameWithASilentContextOverNone(b *testing.B) {
	// The system completes connections to it, and nobody ever reads them.
	silent, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	must(b, err)
	defer silent.Close()
	paths := config.InHome(natstest.Dir(b))
	server, err := engine.Start(engine.Config{Dir: paths.Engine(), NoSync: true})
	must(b, err)
	defer func() { must(b, server.Close()) }()

	with := func(text string) func() time.Duration {
		return func() time.Duration {
			start := time.Now()
			settings, err := config.Parse(strings.NewReader(text), paths, all.Drivers())
			must(b, err)
			core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers())})
			quit := openConsole(b, core)
			took := time.Since(start)
			quit()
			must(b, core.Close())
			return took
		}
	}
	const oneContext = `contexts: {silent: {type: aws, region: us-east-1, endpoint: "http://%s", key_id: test, secret: test}}`
	compareMedians(b, "first-frame", 11, with(fmt.Sprintf(oneContext, silent.Addr())), with(""))
}
