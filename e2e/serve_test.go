//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/nodes/node"
	"qdesk/ui/sshd/sshtest"
)

// serveRig is a home, and `qdesk serve` as a real process in it.
type serveRig struct {
	t      *testing.T
	paths  config.Paths
	server *exec.Cmd
	nodes  *node.Client
}

func newServeRig(t *testing.T, settings string) *serveRig {
	t.Parallel()
	r := &serveRig{t: t, paths: config.InHome(natstest.Dir(t))}
	t.Cleanup(func() {
		r.check(engine.Stop(r.paths.Engine()))
		t.Logf("the server said:\n%s", r.read("serve.out"))
	})
	r.write(settings)
	return r
}

func (r *serveRig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *serveRig) path(name string) string { return filepath.Join(r.paths.State, name) }

func (r *serveRig) read(name string) string {
	content, _ := os.ReadFile(r.path(name)) // it may not be there yet
	return string(content)
}

func (r *serveRig) write(settings string) {
	r.check(os.WriteFile(r.paths.Settings, []byte(settings), 0o600))
}

func (r *serveRig) qdesk(args ...string) *exec.Cmd {
	return commandIn(r.paths.State, "qdesk", args...)
}

func (r *serveRig) run(args ...string) string {
	r.t.Helper()
	output, err := r.qdesk(args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("qdesk %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// spawn starts a process whose output goes to a file of the home.
func (r *serveRig) spawn(command *exec.Cmd, output string) *exec.Cmd {
	file, err := os.Create(r.path(output))
	r.check(err)
	defer file.Close()
	command.Stdout, command.Stderr = file, file
	r.check(command.Start())
	r.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	return command
}

func (r *serveRig) await(output, text string) {
	r.t.Helper()
	backendtest.Eventually(r.t, text+" in "+output, func() bool { return strings.Contains(r.read(output), text) })
}

func (r *serveRig) serve() {
	r.server = r.spawn(r.qdesk("serve"), "serve.out")
	r.await("serve.out", "serving as process")
	backendtest.Eventually(r.t, "the engine", func() (running bool) {
		r.nodes, running = attachToNodes(r.t.Context(), r.paths)
		return running
	})
}

func (r *serveRig) address() string {
	return regexp.MustCompile(`listening for SSH on (\S+)`).FindStringSubmatch(r.read("serve.out"))[1]
}

var reloadVerdict = regexp.MustCompile(`(?m)^(settings reloaded|the old settings stay).*\n`)

// reload returns what the server made of the settings.
func (r *serveRig) reload(settings string) string {
	verdicts := func() []string { return reloadVerdict.FindAllString(r.read("serve.out"), -1) }
	before := len(verdicts())
	r.write(settings)
	r.check(r.server.Process.Signal(syscall.SIGHUP))
	backendtest.Eventually(r.t, "the reload", func() bool { return len(verdicts()) > before })
	return strings.TrimSpace(verdicts()[before])
}

func (r *serveRig) terminate() {
	r.t.Helper()
	r.check(r.server.Process.Signal(syscall.SIGTERM))
	r.check(r.server.Wait())
}

func (r *serveRig) status(name string) node.Status {
	status, _ := r.nodes.Status(r.t.Context(), name) // the zero status matches no expectation
	return status
}

func (r *serveRig) awaitHost(name string, host *exec.Cmd) (status node.Status) {
	r.t.Helper()
	backendtest.Eventually(r.t, name+" to run", func() bool {
		status = r.status(name)
		return status.State == node.Running && int(status.PID.N) == host.Process.Pid
	})
	return status
}

func (r *serveRig) expect(got, want string) {
	r.t.Helper()
	if !strings.Contains(got, want) {
		r.t.Fatalf("want %q in:\n%s", want, got)
	}
}

func sshSettings(keys ...string) string {
	list, _ := json.Marshal(keys) // strings always encode
	return fmt.Sprintf("ssh:\n  listen: 127.0.0.1:0\n  users:\n    - {name: oncall, role: admin, contexts: ['*'], keys: %s}\n", list)
}

func TestServeSupervisesNodes(t *testing.T) {
	key := sshtest.NewKey(t)
	r := newServeRig(t, sshSettings(key.Line)+`
nodes:
  elsewhere: {kind: output, subject: A}
  paused: {kind: output, subject: B}
  broken: {kind: input, subject: C, to: {file: later/out.jsonl}}
`)
	r.check(os.WriteFile(r.path("later"), nil, 0o600)) // a file where the node needs a folder
	other := r.spawn(r.qdesk("node", "run", "elsewhere"), "other.out")
	backendtest.Eventually(t, "the other host", func() bool { return strings.Contains(r.run("node", "status", "elsewhere"), "running") })
	r.serve()
	r.awaitHost("paused", r.server)
	r.awaitHost("elsewhere", other)
	r.run("node", "stop", "paused", "--yes")

	r.await("serve.out", "node=broken retry_in=2s")
	r.check(errors.Join(os.Remove(r.path("later")), os.Mkdir(r.path("later"), 0o700)))
	r.awaitHost("broken", r.server)

	r.check(other.Process.Kill())
	r.awaitHost("elsewhere", r.server)

	pid, _ := engine.PID(r.paths.Engine())
	r.check(syscall.Kill(pid, syscall.SIGKILL))
	backendtest.Eventually(t, "a new engine", func() bool {
		next, running := engine.PID(r.paths.Engine())
		return running && next != pid
	})
	r.awaitHost("elsewhere", r.server)

	if status := r.status("paused"); status.State != node.Stopped {
		t.Fatalf("the node that an operator stopped is %q", status.State)
	}
	if result := sshtest.Dial(t, r.address(), key).Run("node start paused", ""); result.Code != 0 {
		t.Fatalf("node start: %+v", result)
	}
	r.awaitHost("paused", r.server)
}

func TestServeReloads(t *testing.T) {
	const steady = "nodes:\n  steady: {kind: output, subject: A}\n"
	key := sshtest.NewKey(t)
	r := newServeRig(t, sshSettings(key.Line)+steady+"  changed: {kind: output, subject: OLD}\n  removed: {kind: output, subject: B}\n")
	r.serve()
	startedAt := func() string { return r.awaitHost("steady", r.server).Details.Get("started_at").String() }
	before := startedAt()
	r.awaitHost("changed", r.server)
	r.awaitHost("removed", r.server)

	r.expect(r.reload("nodez: {}\n"), "the old settings stay: "+r.paths.Settings+":1")
	backendtest.Eventually(t, "the log to say so", func() bool {
		return strings.Contains(r.run("log", "--config", os.DevNull, "-o", "jsonl"), "RELOAD_FAILED")
	})
	r.awaitHost("removed", r.server)

	next := strings.Replace(sshSettings(key.Line), "127.0.0.1:0", "127.0.0.1:2", 1) + "embedded_engine: {idle_exit: 1h}\n" +
		steady + "  changed: {kind: output, subject: NEW}\n  added: {kind: output, subject: C}\n"
	r.expect(r.reload(next), "settings reloaded; a restart is needed for ssh.listen, embedded_engine")
	r.expect(r.awaitHost("changed", r.server).Subject, "NEW")
	r.awaitHost("added", r.server)
	if state := r.status("removed").State; state != node.Stopped {
		t.Errorf("the removed node is %q", state)
	}
	if after := startedAt(); after != before {
		t.Errorf("the unchanged node started at %s, and again at %s", before, after)
	}
}

func TestServeReleasesMessagesOnTerm(t *testing.T) {
	key := sshtest.NewKey(t)
	r := newServeRig(t, sshSettings(key.Line)+"nodes:\n  out: {kind: output, subject: A}\n")
	r.serve()
	r.awaitHost("out", r.server)
	r.run("queue", "create", "jobs")
	r.run("queue", "put", "jobs", "precious")

	session := sshtest.Dial(t, r.address(), key).Session()
	output, err := session.StdoutPipe()
	r.check(err)
	r.check(session.Start("queue receive jobs --manual --hold 1h -o jsonl"))
	_, err = io.ReadFull(output, make([]byte, 1))
	r.check(err)

	r.terminate()
	r.expect(r.run("queue", "get", "jobs", "--yes"), "precious")
	if status := r.status("out"); status.State != node.Stopped || status.Details.Get("stopped_by").Known() {
		t.Errorf("the node was left as %+v", status)
	}
}
