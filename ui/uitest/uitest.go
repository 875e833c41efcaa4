// Package uitest runs a real console on an emulated terminal, so that a test can
// press keys and read the screen as a user would.
package uitest

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"qdesk/backend/backendtest"
	"qdesk/ui"
)

// patience is generous because it is only ever spent by a test that fails.
const patience = 30 * time.Second

// Console is a program and the terminal that it runs on.
type Console struct {
	t        testing.TB
	emulator *vt.SafeEmulator
	keys     *io.PipeWriter
	resizes  chan ui.Size
	ended    chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a console until the test ends. environ adds to a 256-colour terminal's.
func Start(t testing.TB, size ui.Size, run func(context.Context, ui.Terminal) error, environ ...string) *Console {
	t.Helper()
	input, keys := io.Pipe()
	c := &Console{
		t: t, emulator: vt.NewSafeEmulator(size.Width, size.Height), keys: keys,
		resizes: make(chan ui.Size, 1), ended: make(chan struct{}),
	}
	// A frame that was drawn before a resize can set a scrolling region past the new bottom.
	// Terminals put up with that, and the emulator would panic.
	c.emulator.RegisterCsiHandler('r', func(params ansi.Params) (ignored bool) {
		bottom, _, _ := params.Param(1, 0)
		return bottom > c.emulator.Emulator.Height() // a handler runs under the emulator's lock
	})
	c.resizes <- size
	go func() {
		// The emulator blocks until its answers to the program's queries are read.
		_, _ = io.Copy(keys, c.emulator)
		_, _ = io.Copy(io.Discard, c.emulator)
	}()
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer close(c.ended)
		defer input.Close()
		terminal := ui.Terminal{Input: input, Output: c, Resizes: c.resizes, Environ: append(environ, "TERM=xterm-256color")}
		if err := run(ctx, terminal); err != nil {
			t.Errorf("the console ended with: %v", err)
		}
	}()
	t.Cleanup(func() {
		stop()
		c.WaitForExit()
		if answers, ok := c.emulator.InputPipe().(io.Closer); ok {
			_ = answers.Close()
		}
	})
	return c
}

// Write takes the program's output, and does a terminal driver's part on newlines.
func (c *Console) Write(data []byte) (int, error) {
	c.mu.Lock()
	c.output.Write(data)
	c.mu.Unlock()
	_, err := c.emulator.Write(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
	return len(data), err
}

// Output is every byte that the program has written.
func (c *Console) Output() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

// Screen is the text on the terminal now.
func (c *Console) Screen() string { return ansi.Strip(c.emulator.Render()) }

// keyCodes has esc in its unambiguous form, so that the next key is not read as alt and that key.
var keyCodes = map[string]string{
	"enter": "\r", "esc": "\x1b[27u", "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "backspace": "\x7f",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
}

// Press sends keys by name, such as "j", "enter" or "ctrl+r".
func (c *Console) Press(keys ...string) {
	c.t.Helper()
	for _, key := range keys {
		if letter, isControl := strings.CutPrefix(key, "ctrl+"); isControl {
			key = string(rune(letter[0] - 'a' + 1))
		} else if code, isNamed := keyCodes[key]; isNamed {
			key = code
		}
		c.Type(key)
	}
}

// Type sends text as keys.
func (c *Console) Type(text string) {
	c.t.Helper()
	if _, err := io.WriteString(c.keys, text); err != nil {
		c.t.Fatalf("type %q: %v", text, err)
	}
}

// Command runs a line at the `:` prompt.
func (c *Console) Command(line string) { c.Type(":" + line + "\r") }

// Paste sends a bracketed paste.
func (c *Console) Paste(text string) {
	c.Type(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

// Resize changes the terminal's size. Late is output for the old size that was still on its way.
func (c *Console) Resize(size ui.Size, late ...string) {
	c.emulator.Resize(size.Width, size.Height)
	_, _ = c.Write([]byte(strings.Join(late, "")))
	c.resizes <- size
}

// WaitFor waits until the screen shows all the texts at once.
func (c *Console) WaitFor(texts ...string) {
	c.t.Helper()
	c.WaitUntil("to show "+strings.Join(texts, " and "), func(screen string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

// WaitForMatch waits until the screen matches a regular expression, and returns the submatches.
func (c *Console) WaitForMatch(pattern string) (matches []string) {
	c.t.Helper()
	expression := regexp.MustCompile(pattern)
	c.WaitUntil("to match "+pattern, func(screen string) bool {
		matches = expression.FindStringSubmatch(screen)
		return matches != nil
	})
	return matches
}

// WaitGone waits until the screen no longer shows a text.
func (c *Console) WaitGone(text string) {
	c.t.Helper()
	c.WaitUntil("to lose "+text, func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitUntil waits for a condition, and fails the test with the screen if it never holds.
func (c *Console) WaitUntil(what string, holds func(screen string) bool) {
	c.t.Helper()
	if !backendtest.Within(patience, func() bool { return holds(c.Screen()) }) {
		c.t.Fatalf("waited for the screen %s:\n%s", what, c.Screen())
	}
}

// WaitForExit waits until the program has ended.
func (c *Console) WaitForExit() {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(patience):
		c.t.Fatalf("the console did not end:\n%s", c.Screen())
	}
}
