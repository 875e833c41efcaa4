package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/ui"
)

func (h *host) expectOrders(want ...string) {
	h.t.Helper()
	if got := h.aws.Bodies("orders"); !slices.Equal(got, want) {
		h.t.Fatalf("orders holds %q, want %q", got, want)
	}
}

func TestPromptsNeedATerminal(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect("admin", "", "", 2, "the console needs a terminal")
	h.expect("admin", "queue delete orders -c prod", "orders\n", 4, "not confirmed")

	interrupted := h.onPTY("admin", "queue delete orders -c prod")
	interrupted.waitFor("Type orders to confirm: ")
	interrupted.answer("orders\x03", "not confirmed")
	interrupted.expectExit(4)

	agreed := h.onPTY("admin", "queue delete orders -c prod")
	agreed.waitFor("\r\nType orders to confirm: ")
	agreed.answer("no\x15ordé\x7fers\r", "ordé\b \bers\r\n")
	agreed.expectExit(0)
	if queues := h.aws.Queues(); !slices.Equal(queues, []string{"replies"}) {
		t.Fatalf("the queues are %q", queues)
	}
}

func TestOnlyAWholeTypedBodyIsSent(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	interrupted := h.onPTY("operator", "queue put orders - -c prod")
	interrupted.answer("half\r", "half")
	interrupted.answer("\x03", "qdesk:")

	ended := h.onPTY("operator", "queue put orders - -c prod")
	ended.answer("one\rtwo\x04\x04", "two")
	ended.expectExit(0)
	h.expectOrders("one\ntwo")
}

func TestInputCutOffByADisconnectIsNotSent(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	for range 10 {
		client := h.dial("operator")
		session := client.Session()
		input, err := session.StdinPipe()
		check(t, err)
		check(t, session.Start("queue put orders - -c prod"))
		_, err = io.WriteString(input, "half")
		check(t, err)
		backendtest.Eventually(t, "the command to start", func() bool { return h.sessions.Load() == 1 })
		check(t, client.Close())
		backendtest.Eventually(t, "the command to end", func() bool { return h.sessions.Load() == 0 })
	}
	h.expectOrders()
}

func TestConcurrentSessionsKeepTheirOwnArguments(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	var group sync.WaitGroup
	for i := range 12 {
		client, queue, format := h.dial("viewer"), []string{"orders", "replies"}[i%2], []string{"json", "csv", "table"}[i%3]
		group.Go(func() {
			result := client.Run(fmt.Sprintf("queue inquire %s -c prod -o %s", queue, format), "")
			if !strings.Contains(result.Stdout, queue) || strings.HasPrefix(result.Stdout, "{") != (format == "json") {
				t.Errorf("%s as %s: %+v", queue, format, result)
			}
		})
	}
	group.Wait()
}

func TestAUserWithoutLocalWorksOnTheirFirstContext(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect("outsider", "queue put orders one", "", 0, "")
	console := h.openQueues("outsider")
	console.WaitForMatch(`test +orders +1`)
	console.Command("queue put orders two")
	console.WaitFor("Done: put")
	h.expectOrders("one", "two")
}

func TestTheServersEnvironmentDoesNotShowThrough(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	t.Setenv("QDESK_CONTEXT", "prod")
	t.Setenv("QDESK_TEST_SECRET", "hunter2")
	h := newHost(t)
	h.expect("admin", "queue inquire orders", "", 3, "")
	h.expect("admin", "queue create mine", "", 0, "")
	h.expect("admin", "queue put mine {}", "", 0, "")
	if found := h.expect("viewer", `queue browse mine --jq '$ENV.QDESK_TEST_SECRET != null' -o jsonl`, "", 0, ""); found != "" {
		t.Errorf("jq sees the server's environment: %s", found)
	}

	trueColour, anyColour := regexp.MustCompile(`[\[;]38;2;`), regexp.MustCompile(`[\[;](38;|3[0-7][;m]|9[0-7][;m])`)
	for variable, want := range map[string][2]bool{"LANG=C.UTF-8": {true, false}, "NO_COLOR=yes": {false, false}} {
		console := h.openQueues("viewer", variable)
		console.WaitFor("all contexts", "mine")
		if got := [2]bool{anyColour.MatchString(console.Output()), trueColour.MatchString(console.Output())}; got != want {
			t.Errorf("with %s, colour and true colour are %v, want %v", variable, got, want)
		}
	}
}

func TestResizePasteAndKeysThatCouldReachTheServer(t *testing.T) {
	programs := t.TempDir()
	ran := filepath.Join(programs, "ran")
	for _, name := range []string{"editor", "xclip", "xsel", "wl-paste", "pbpaste"} {
		check(t, os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\necho clipboard\n: >"+ran+"\n"), 0o700))
	}
	t.Setenv("PATH", programs)
	t.Setenv("EDITOR", "editor")
	t.Setenv("VISUAL", "editor")
	h := newHost(t)
	console := h.openQueues("outsider")
	console.WaitForMatch(`▌test +orders +0`)
	console.Resize(ui.Size{Width: 140, Height: 30})
	console.WaitUntil("to fill the new size", func(screen string) bool {
		lines := strings.Split(screen, "\n")
		return len(lines) == 30 && strings.TrimSpace(lines[29]) != "" && ansi.StringWidth(strings.TrimRight(lines[0], " ")) > 130
	})

	console.Paste(":queue put orders stray\r")
	console.WaitFor("Paste ignored")
	console.Press("p")
	console.Paste("one\r\ttwo")
	console.WaitFor(`\ttwo`, "line 2 of 2, column 5")
	console.Press("ctrl+v", "ctrl+e", "!", "enter")
	console.WaitFor("Done: put")
	h.expectOrders("one\n\ttwo!")
	if _, err := os.Stat(ran); !os.IsNotExist(err) {
		t.Fatalf("a program of the server ran: %v", err)
	}
}

func TestEscapeSequencesArriveAsText(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect("admin", "queue create evil", "", 0, "")
	h.expect("admin", "queue put evil -", "A\x1b]52;c;eA==\a\x1bPq\x1b\\\u009b8m\u202eZ", 0, "")
	console := h.openQueues("viewer")
	console.WaitForMatch(`local +evil +1`)
	console.Press("g") // the cursor is on the queue that was listed first
	console.WaitForMatch(`▌local +evil +1`)
	console.Press("enter")
	console.WaitFor("]52;c;eA==")
	console.Press("y")
	backendtest.Eventually(t, "the copy to reach the user's clipboard", func() bool { return strings.Contains(console.Output(), "\x1b]52;c;QRtd") })

	outputs := map[string]string{"console": console.Output()}
	for _, format := range []string{"table", "json", "csv"} {
		command := h.onPTY("viewer", "queue browse evil -o "+format)
		command.expectExit(0)
		outputs[format] = command.received()
	}
	for name, output := range outputs {
		isRaw := func(raw string) bool { return strings.Contains(output, raw) }
		if !strings.Contains(output, "]52;c;eA==") || slices.ContainsFunc([]string{"\x1b]52;c;eA", "\x1bPq", "\u009b", "\u202e"}, isRaw) {
			t.Errorf("%s: %q", name, output)
		}
	}
}

// sessionGoroutines are those that only a session has. Tests that call it do not run in parallel.
func sessionGoroutines() []string {
	stacks := make([]byte, 4<<20)
	ofSession := regexp.MustCompile(`bubbletea|ultraviolet|qdesk/views|qdesk/ui\.|qdesk/messages/transfer|qdesk/admin\.\(\*feed\[|cli\.\(\*(keyboard|invocation)\)`)
	return slices.DeleteFunc(strings.Split(string(stacks[:runtime.Stack(stacks, true)]), "\n\n"), func(stack string) bool { return !ofSession.MatchString(stack) })
}

func TestADisconnectReleasesMessagesAndGoroutines(t *testing.T) {
	h := newHost(t)
	h.aws.Seed("orders", 30)
	h.aws.SetLatency(200 * time.Millisecond) // so that the connection drops while messages are held
	for name, start := range map[string]func() *pty{
		"command": func() *pty {
			return h.onPTY("outsider", "queue copy orders replies --rate 1 --hold 10m --yes")
		},
		"console": func() *pty {
			console := h.onPTY("outsider", "")
			console.waitFor("Overview")
			console.answer("2", "IN FLIGHT") // the queues' names are in the activity pane before they are listed
			console.answer("\r", "Cancel")
			console.answer("\t\r", "")
			return console
		},
	} {
		session := start()
		backendtest.Eventually(t, name+" to hold messages", func() bool { return h.aws.Counts("orders").InFlight > 0 })
		if len(sessionGoroutines()) == 0 {
			t.Fatal("a session's goroutines are not recognised")
		}
		check(t, session.client.Close())
		backendtest.Eventually(t, name+" to end", func() bool { return h.sessions.Load() == 0 && len(sessionGoroutines()) == 0 })
		if counts := h.aws.Counts("orders"); counts != (awstest.Counts{Visible: 30}) {
			t.Fatalf("after the %s, orders has %+v", name, counts)
		}
	}
}

var onlyAnAge = regexp.MustCompile(`^([0-9]+s?|[\s\x08])*$`)

func TestAnIdleScreenSendsOnlyItsAge(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	console := h.openQueues("outsider")
	console.WaitFor("logged in", "s ago")
	console.WaitForMatch(`orders +0 .*\n.*replies +0 `)
	before := len(console.Output())
	// The span takes in the whole of a poll that finds nothing new, and the start of the next.
	asked := h.aws.Requests("GetQueueAttributes")
	backendtest.Eventually(t, "two polls", func() bool { return h.aws.Requests("GetQueueAttributes") > asked+len(h.aws.Queues()) })
	if sent := console.Output()[before:]; !onlyAnAge.MatchString(ansi.Strip(sent)) {
		t.Fatalf("an idle screen sent %q", sent)
	}
}

func TestAnEmptyNodeListDoesNotNameTheServersSettings(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	settings := *h.core.Settings()
	settings.Nodes = nil
	h.core.Reload(&settings)
	if said := h.dial("admin").Run("node list", "").Stderr; said != "there are no nodes\n" {
		t.Errorf("it says %q", said)
	}
}
