package views

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"charm.land/bubbles/v2/textinput"
)

func TestPasteArrivesByteForByte(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("▌local")
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"a", " ", "漢", "e\u0301", "\t", "\n", "\r\n", "\x00", "\x03", "\x1b", "\x1b[31m", "\x1b]0;", "\x1b[200~",
		"\u009b", "\u202e", "\xff", "\ufffd",
	}
	var bodies []string
	for i, length := range []int{1, 30, 300, 3000, 30, 100_000} {
		var body strings.Builder
		for range length {
			body.WriteString(pieces[random.IntN(len(pieces))])
		}
		bodies = append(bodies, body.String())
		if i%2 == 0 {
			console.Type(":queue put orders '")
			console.Paste(body.String())
			console.Type("'")
			console.Paste("\r")
		} else {
			console.Press("p")
			console.Paste(body.String())
		}
		console.WaitGone("Done: put")
		console.Press("enter")
		console.WaitFor("Done: put")
	}
	w.expectBodies("orders", bodies...)
}

// The clipboard library looks for its programs as the process starts, so the test runs in one that can find them.
func TestNoKeyReadsTheMachinesClipboard(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the clipboard is not read by a program here")
	}
	ran := os.Getenv("CLIPBOARD_RAN")
	if ran == "" {
		programs := t.TempDir()
		for _, name := range []string{"xclip", "xsel", "wl-paste", "wl-copy", "pbpaste"} {
			check(t, os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\necho secret\n: >\"$CLIPBOARD_RAN\"\n"), 0o700))
		}
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "PATH="+programs, "CLIPBOARD_RAN="+filepath.Join(programs, "ran"))
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}

	w := newWorld(t)
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("▌local")
	for _, opening := range [][]string{{":"}, {"/"}, {"p"}, {"p", "tab"}} {
		console.Press(opening...)
		console.Press("<", "ctrl+v", ">")
		console.WaitFor("<>")
		console.Press("esc")
		console.WaitGone("<>")
	}
	if _, err := os.Stat(ran); !os.IsNotExist(err) {
		t.Fatalf("the clipboard was read: %v", err)
	}
	textinput.Paste()
	if _, err := os.Stat(ran); err != nil {
		t.Fatalf("Bubbles cannot reach the fake clipboard, so the test shows nothing: %v", err)
	}
}
