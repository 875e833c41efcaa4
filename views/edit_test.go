package views

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"qdesk/ui"
	"qdesk/ui/uitest"
)

func TestEditAndReplayADeadLetterInsideItsWrappers(t *testing.T) {
	t.Parallel()
	server, console := browseDeadLetters(t, zipped(t, `{"qty":1,"price":1.10}`))
	console.Press("e")
	console.WaitFor(`"qty": 1,`, "line 1 of 4", "Edit and replay", "came from orders")
	console.Press("down", "ctrl+e", "backspace", "7", "enter")
	console.WaitFor("cannot be stored", "line 3", `"qty": 17`)
	console.Press(",", "enter")
	console.WaitFor(`-  "qty": 1,`, `+  "qty": 17,`, "[ Cancel ]")
	console.Press("esc")
	console.WaitFor(`"qty": 17,`, "line 2 of 4")
	console.Press("enter")
	agree(console)
	console.WaitFor("Done: replaced", "Messages of prod/dlq (0)")
	if got := unzipped(t, server.Bodies("orders")); !slices.Equal(got, []string{`{"qty":17,"price":1.10}`}) {
		t.Fatalf("orders holds %q", got)
	}
}

func TestEditInAFormatAndAsStored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, backwards("orders", func() {}))
	w.queue("orders", "@adA", "@boB")
	console := w.browse(2)
	console.Press("e")
	console.WaitFor(`"name": "Ada"`)
	console.Press("down", "ctrl+e", "left", "m", "enter")
	agree(console)
	console.WaitFor("Messages of local/orders (1)")
	console.Press("x", "e")
	console.WaitFor("line 1 of 1")
	console.Press("ctrl+u", "-", "enter") // on the command line, a dash is standard input
	agree(console)
	console.WaitFor("Messages of local/orders (0)")
	w.expectBodies("orders", "@madA", "-")
}

// browseWithEditor has a script as $VISUAL, which changes a .json file and leaves a trace.
// The keys come through a file, as a terminal's do, since no other reader can be suspended.
func (w world) browseWithEditor() (console *uitest.Console, trace string) {
	if runtime.GOOS == "windows" {
		w.t.Skip("the editor is a shell script")
	}
	script := filepath.Join(w.t.TempDir(), "editor")
	check(w.t, os.WriteFile(script, []byte(`echo "$1" >"$0.ran"; case $1 in *.json) echo '{"qty": 5}' >"$1";; esac`), 0o600))
	console = uitest.Start(w.t, standard, func(ctx context.Context, terminal ui.Terminal) error {
		input, keys, err := os.Pipe()
		if err != nil {
			return err
		}
		defer input.Close()
		go func() {
			defer keys.Close()
			_, _ = io.Copy(keys, terminal.Input)
		}()
		return Run(ctx, Options{Core: w.core, Caller: w.caller, Input: input, Output: terminal.Output, Environ: terminal.Environ, Resizes: terminal.Resizes})
	}, "VISUAL=sh "+script, "EDITOR=false")
	console.Command("queue browse orders")
	console.WaitFor("Messages of local/orders (1)")
	console.Press("e")
	console.WaitFor(`"qty": 1`)
	return console, script + ".ran"
}

func TestEditInTheOperatorsOwnEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `{"qty":1}`)
	console, trace := w.browseWithEditor()
	console.Press("ctrl+o")
	console.WaitFor(`{"qty": 5}`, "line 1 of 1")
	console.Press("enter")
	agree(console)
	console.WaitFor("Done: replaced")
	w.expectBodies("orders", `{"qty":5}`)
	file, err := os.ReadFile(trace)
	check(t, err)
	if _, err := os.Stat(strings.TrimSpace(string(file))); !os.IsNotExist(err) {
		t.Errorf("the body was left in %s: %v", file, err)
	}
}

func TestARemoteUserNeverReachesTheServersEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `{"qty":1}`)
	w.caller.Remote = true
	console, trace := w.browseWithEditor()
	console.Press("ctrl+o", "down")
	console.WaitFor("line 2 of 3")
	if _, err := os.Stat(trace); !os.IsNotExist(err) || strings.Contains(console.Screen(), "EDITOR") {
		t.Errorf("the editor ran (%v), or is offered:\n%s", err, console.Screen())
	}
}
