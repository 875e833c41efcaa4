package sshd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/ui"
)

func TestCommandHasWordsStreamsAndExitCode(t *testing.T) {
	client := serve(t, config.SSHLimits{}).dial()
	contains(t, client.Run(`show 'a b' "$HOME" ';'`, ""), "{[\"a b\" \"$HOME\" \";\"] []\n warning 7}")
	if body := strings.Repeat("line\n\x00", 100_000); client.Run("cat", body).Stdout != body {
		t.Error("stdin did not come back unchanged")
	}
	contains(t, client.Run(`show 'a`, ""), "inside quotes or after a backslash\n 2}")
}

func TestInputIsLimited(t *testing.T) {
	f := serve(t, config.SSHLimits{CommandBytes: 10, StdinBytes: 5})
	client := f.dial()
	contains(t, client.Run("show 123456", ""), "limit of 10 bytes")
	client.Run("cat", "12345")
	backendtest.Must(t, receive(t, f.ended))
	client.Run("cat", "123456")
	contains(t, receive(t, f.ended), "limit of 5 bytes")
}

func TestEnvironmentIsTheClientsAndOnlyAboutItsTerminal(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	session := serve(t, config.SSHLimits{}).dial().Session()
	for name, value := range map[string]string{"QDESK_HOME": "home", "LANG": strings.Repeat("x", 257), "TERM": "../x"} {
		contains(t, session.Setenv(name, value), "failed")
	}
	backendtest.Must(t, errors.Join(session.Setenv("COLORTERM", "truecolor"), session.RequestPty("xterm", 24, 80, nil)))
	output, _ := session.Output("show")
	contains(t, string(output), "[] [\"COLORTERM=truecolor\" \"TERM=xterm\"]\r\n")
}

func TestNothingIsForwarded(t *testing.T) {
	f := serve(t, config.SSHLimits{})
	client := f.dial()
	_, err := client.Dial("tcp", f.Addr().String())
	contains(t, err, "unsupported channel type")
	_, err = client.Dial("unix", t.TempDir()+"/socket")
	contains(t, err, "unsupported channel type")
	_, err = client.Listen("tcp", "127.0.0.1:0")
	contains(t, err, "denied")
	session := client.Session()
	contains(t, session.RequestSubsystem("sftp"), "failed")
	for _, request := range []string{"auth-agent-req@openssh.com", "x11-req"} {
		if granted, err := session.SendRequest(request, true, nil); granted || err != nil {
			t.Errorf("%s: granted %v, %v", request, granted, err)
		}
	}
}

func TestEveryResizeArrivesWithinTheLimits(t *testing.T) {
	session := serve(t, config.SSHLimits{}).dial().Session()
	stdout, err := session.StdoutPipe()
	backendtest.Must(t, errors.Join(err, session.RequestPty("xterm", 0, 0, nil), session.Shell()))
	want := []string{"80x24"}
	for i := 1; i <= 100; i++ {
		backendtest.Must(t, session.WindowChange(i, i+1))
		want = append(want, fmt.Sprintf("%dx%d", i+1, i))
	}
	backendtest.Must(t, session.WindowChange(1<<30, 1<<30))
	lines := bufio.NewScanner(stdout)
	for _, size := range append(want, "1000x500") {
		lines.Scan()
		if lines.Text() != size {
			t.Fatalf("got %q, want %s", lines.Text(), size)
		}
	}
}

func TestConsoleOnAnEmulatedTerminal(t *testing.T) {
	console := serve(t, config.SSHLimits{}).dial().Console(ui.Size{Width: 90, Height: 20})
	console.WaitFor("90x20")
	console.Resize(ui.Size{Width: 100, Height: 30})
	console.WaitFor("100x30")
}

func TestSessionEndsWithItsChannelOnASharedConnection(t *testing.T) {
	f := serve(t, config.SSHLimits{})
	client := f.dial()
	for _, terminal := range []bool{false, true} {
		session := client.Session()
		if terminal {
			backendtest.Must(t, session.RequestPty("xterm", 24, 80, nil))
		}
		f.begin(session, "wait")
		for range 2 * resizeBacklog {
			backendtest.Must(t, session.WindowChange(30, 100))
		}
		backendtest.Must(t, session.Close())
		contains(t, receive(t, f.ended), errGone.Error())
	}
	contains(t, client.Run("who", ""), "ann")
}

func TestLostConnectionIsNotTheEndOfInput(t *testing.T) {
	f := serve(t, config.SSHLimits{})
	for range 10 {
		client := f.dial()
		_, err := io.WriteString(f.begin(client.Session(), "cat"), "half a mess")
		backendtest.Must(t, errors.Join(err, client.Close()))
		contains(t, receive(t, f.ended), errGone.Error())
	}
}

func TestClientThatStopsReadingLosesThatSession(t *testing.T) {
	f := serve(t, config.SSHLimits{Stall: 2 * time.Second})
	client := f.dial()
	session := client.Session()
	_, err := session.StdoutPipe()
	backendtest.Must(t, errors.Join(err, session.Start("flood")))
	contains(t, receive(t, f.ended), errGone.Error())
	contains(t, client.Run("who", ""), "ann")
}

func TestPanicEndsOneSession(t *testing.T) {
	client := serve(t, config.SSHLimits{}).dial()
	contains(t, client.Run("panic", ""), "internal error; the server's log has it\n 1}")
	contains(t, client.Run("who", ""), "ann")
}
