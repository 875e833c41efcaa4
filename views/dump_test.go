package views

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/nats/natstest"
	"qdesk/ui"
	"qdesk/ui/uitest"
)

func writeDump(t *testing.T, messages int, lastLine string) string {
	t.Helper()
	var text strings.Builder
	for i := range messages {
		fmt.Fprintf(&text, `{"id":"m%d","body":"{\"error\":\"no stock for item %d\"}"}`+"\n", i, i)
	}
	path := filepath.Join(t.TempDir(), "dead.jsonl")
	check(t, os.WriteFile(path, []byte(text.String()+lastLine), 0o600))
	return path
}

func TestADumpOpensWithNoConnection(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	var requests atomic.Int32
	server.Inject(func(awstest.Request) awstest.Fault { requests.Add(1); return awstest.Fault{} })
	settings, err := config.Parse(strings.NewReader("contexts: {prod: "+server.SettingsYAML()+"}"), config.InHome(natstest.Dir(t)), all.Drivers())
	check(t, err)
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers())})
	open := func(ctx context.Context, path string, terminal ui.Terminal) error {
		return Run(ctx, Options{
			Core: core, Caller: admin.LocalCaller(), Context: "prod", Dump: path,
			Input: terminal.Input, Output: terminal.Output, Environ: terminal.Environ, Resizes: terminal.Resizes,
		})
	}

	for bad, cause := range map[string]string{"missing": "no such file", writeDump(t, 500, "{broken\n"): "line 501", t.TempDir(): "directory"} {
		if err := open(t.Context(), bad, ui.Terminal{}); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", bad, err)
		}
	}

	path := writeDump(t, 500, `{"id":"odd","body":"plain"}`+"\n")
	console := uitest.Start(t, standard, func(ctx context.Context, terminal ui.Terminal) error { return open(ctx, path, terminal) })
	console.WaitFor("Messages of dead.jsonl (501)", "not connected")
	console.Press("2", "tab", "ctrl+r", "ctrl+f", "R", "T")
	console.WaitFor("Causes of dead.jsonl (2)", "no stock for item <")
	console.Press("esc", "b", "enter")
	console.WaitFor("Groups by source queue (1)")
	console.Press("esc")
	console.Type("f.error | test(\"item 49.\")\t\r")
	console.WaitFor("(10)")
	console.Type(":queue l\t\r")
	console.WaitFor("There is no command")
	console.Press("ctrl+c")
	console.WaitForExit()
	check(t, core.Close())
	if files, _ := os.ReadDir(settings.Paths.Engine()); requests.Load() > 0 || len(files) > 0 { // a folder that is not there is empty
		t.Errorf("%d requests, and the engine's folder holds %v", requests.Load(), files)
	}
}

func TestOnlyALocalUserOpensADumpAtThePrompt(t *testing.T) {
	t.Parallel()
	w, path := newWorld(t), writeDump(t, 150, "")
	console := w.open(standard)
	console.Command("open " + path)
	console.WaitFor("Messages of dead.jsonl (150)")
	w.caller.Remote = true
	console = w.open(standard)
	console.Command("open " + path)
	console.WaitFor("only on the server's own terminal")
}
