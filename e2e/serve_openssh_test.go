//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"qdesk/ui"
	"qdesk/ui/uitest"
)

// keygen makes a key in the home, and returns its public line.
func (r *serveRig) keygen(name string) string {
	r.check(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", r.path(name)).Run())
	return strings.TrimSpace(r.read(name + ".pub"))
}

// ssh is the OpenSSH client, with none of the user's settings, keys, agent or known hosts.
func (r *serveRig) ssh(ctx context.Context, key string, words ...string) *exec.Cmd {
	host, port, err := net.SplitHostPort(r.address())
	r.check(err)
	args := []string{"-F", "none", "-i", r.path(key), "-p", port}
	for _, option := range []string{
		"UserKnownHostsFile=" + r.path("known_hosts"), "GlobalKnownHostsFile=" + os.DevNull, "StrictHostKeyChecking=accept-new",
		"IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes",
	} {
		args = append(args, "-o", option)
	}
	command := exec.CommandContext(ctx, "ssh", append(append(args, host), words...)...)
	command.Env = append(os.Environ(), "TERM=xterm-256color")
	return command
}

func (r *serveRig) sshExits(code int, key, line, stdin string) (stdout, stderr string) {
	r.t.Helper()
	var out, errs strings.Builder
	command := r.ssh(r.t.Context(), key, line)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &out, &errs
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		r.t.Fatalf("ssh %s: want exit code %d, got %v\n%s", line, code, err, &errs)
	}
	return out.String(), errs.String()
}

func (r *serveRig) sshConsole(key string) *uitest.Console {
	console := uitest.Start(r.t, ui.Size{Width: 100, Height: 30}, func(ctx context.Context, terminal ui.Terminal) error {
		command := r.ssh(ctx, key)
		screen, err := pty.StartWithSize(command, &pty.Winsize{Cols: 100, Rows: 30})
		if err != nil {
			return err
		}
		defer screen.Close()
		go func() { _, _ = io.Copy(screen, terminal.Input) }()
		_, _ = io.Copy(terminal.Output, screen) // a pty ends with an error
		_ = command.Wait()                      // the test ends this connection by force
		return nil
	})
	console.WaitFor("Overview")
	console.Press("2")
	return console
}

func TestServeWithOpenSSH(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("the OpenSSH client is not installed")
	}
	r := newServeRig(t, "")
	staying, leaving := r.keygen("staying"), r.keygen("leaving")
	r.keygen("stranger")
	r.write(sshSettings(staying, leaving))
	r.serve()

	r.sshExits(0, "staying", "queue create orders", "")
	r.sshExits(0, "staying", "queue put orders --file -", "from standard input")
	r.expect(r.run("queue", "browse", "orders", "-o", "jsonl"), "from standard input")
	listed, _ := r.sshExits(0, "staying", "queue list -o json", "")
	if !json.Valid([]byte(listed)) || !strings.Contains(listed, `"orders"`) {
		t.Errorf("queue list printed:\n%s", listed)
	}
	missing := r.qdesk("queue", "browse", "missing")
	if missing.Run() == nil {
		t.Fatal("a missing queue was browsed")
	}
	r.sshExits(missing.ProcessState.ExitCode(), "staying", "queue browse missing", "")
	_, refusal := r.sshExits(255, "stranger", "queue list", "")
	r.expect(refusal, "Permission denied (publickey)")

	kept, ended := r.sshConsole("staying"), r.sshConsole("leaving")
	kept.WaitFor("orders")
	ended.WaitFor("orders")
	r.expect(r.reload(sshSettings(staying)), "settings reloaded")
	ended.WaitForExit()
	r.sshExits(255, "leaving", "queue list", "")
	r.run("queue", "create", "invoices")
	kept.WaitFor("invoices")

	r.terminate()
	kept.WaitForExit()
}
