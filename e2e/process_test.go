package e2e

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend/all"
	"qdesk/backend/nats"
	"qdesk/backend/nats/engine"
	"qdesk/cli"
	"qdesk/nodes/node"
	"qdesk/ui"
	"qdesk/ui/uitest"
	"qdesk/views"
)

// commandIn is a program of TestMain, as a real process that knows only a home of the test's.
func commandIn(home, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(),
		"QDESK_HOME="+home, "QDESK_CONFIG=", "QDESK_CONTEXT=", "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0")
	return command
}

// consoleIn opens a home's console on an emulated terminal, in this process.
func consoleIn(tb testing.TB, paths config.Paths) (_ *uitest.Console, quit func()) {
	settings, err := config.Load(paths, all.Drivers())
	must(tb, err)
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers())})
	console := uitest.Start(tb, ui.Size{Width: 160, Height: 50}, func(ctx context.Context, t ui.Terminal) error {
		return views.Run(ctx, views.Options{
			Core: core, Caller: admin.LocalCaller(), Environ: t.Environ, Input: t.Input, Output: t.Output, Resizes: t.Resizes,
		})
	})
	console.WaitFor("Overview")
	return console, func() {
		console.Press("ctrl+c")
		console.WaitForExit()
		must(tb, core.Close())
	}
}

// mainWithPeak is the program, which then prints the most memory that it took from the system.
func mainWithPeak() {
	code := cli.Main(append(all.Drivers(), discardDriver))
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println(stats.Sys)
	os.Exit(code)
}

// peakMemory runs a command of qdesk-with-peak.
func peakMemory(b *testing.B, cmd *exec.Cmd) float64 {
	output, err := cmd.Output()
	must(b, err)
	words := strings.Fields(string(output))
	peak, err := strconv.ParseFloat(words[len(words)-1], 64)
	must(b, err)
	return peak
}

// attachToNodes connects to a home's engine, if it runs, until ctx ends.
func attachToNodes(ctx context.Context, paths config.Paths) (*node.Client, bool) {
	conn, err := nats.OpenLocal(ctx, engine.Config{Dir: paths.Engine()}, false, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, false
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	nodes, err := node.NewClient(conn, nil)
	return nodes, err == nil
}

// stopNodes ends the nodes that a transcript left running, which would start the engine again.
func stopNodes(paths config.Paths) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if nodes, running := attachToNodes(ctx, paths); running {
		statuses, _ := nodes.List(ctx)
		for _, status := range statuses {
			_ = nodes.Stop(ctx, status.Name, "the test")
		}
	}
}

func envNumber(t *testing.T, name string, standard uint64) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), strconv.FormatUint(standard, 10)), 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}
