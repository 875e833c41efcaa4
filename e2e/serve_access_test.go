//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	gossh "golang.org/x/crypto/ssh"

	"qdesk/backend/backendtest"
	"qdesk/ui/sshd/sshtest"
)

func (r *serveRig) serveAs(command *exec.Cmd) {
	r.server = r.spawn(command, "serve.out")
	r.await("serve.out", "serving as process")
}

func (r *serveRig) expectNo(got, unwanted string) {
	r.t.Helper()
	if strings.Contains(got, unwanted) {
		r.t.Fatalf("%q is in:\n%s", unwanted, got)
	}
}

func TestProgramsGetNoSecretsAndLeakNone(t *testing.T) {
	const nodes = `nodes:
  worker:
    kind: receive
    from: {queue: work}
    to: {exec: [sh, -c, 'env > seen; cat >&2; exit 65'], pass_env: [ASKED, AWS_PROFILE]}
    failure: {queue: failed}
`
	r := newServeRig(t, sshSettings(sshtest.NewKey(t).Line)+`contexts:
  a: {type: nats, url: "nats://127.0.0.1:1", user: u, password_env: FIRST}
  b: {type: nats, url: "nats://127.0.0.1:1", user: u, password_env: ASKED}
`)
	command := r.qdesk("serve")
	command.Env = append(command.Env, "FIRST=hush", "AWS_SECRET_ACCESS_KEY=hush", "AZURE_CLIENT_SECRET=hush",
		"ASKED=given", "AWS_PROFILE=given", "AWS_REGION=given")
	r.serveAs(command)
	r.run("queue", "create", "work")
	r.reload(nodes) // the passwords outlast their contexts
	r.run("queue", "put", "work", "card-4111")
	backendtest.Eventually(t, "the failure", func() bool { return strings.Contains(r.run("log", "-o", "jsonl"), "DESTINATION.FAILURE") })

	r.expectNo(r.read("seen"), "hush")
	for _, name := range []string{"ASKED", "AWS_PROFILE", "AWS_REGION"} {
		r.expect(r.read("seen"), name+"=given")
	}
	shared := r.run("log", "-o", "jsonl") + r.run("node", "status", "worker") + r.read("serve.out")
	r.expectNo(shared, "card-4111")
	r.expect(shared, "exit status 65 (its standard error is in "+r.path("nodes/worker.stderr"))
	r.expect(r.read("nodes/worker.stderr"), "card-4111")
	info, err := os.Stat(r.path("nodes/worker.stderr"))
	r.check(err)
	r.expect(info.Mode().String(), "-rw-------")
}

func TestASecretsCommandGetsOnlyCloudCredentials(t *testing.T) {
	r := newServeRig(t, `contexts:
  a: {type: nats, url: "nats://127.0.0.1:1", user: u, password_env: FIRST}
  b: {type: nats, url: "nats://127.0.0.1:1", user: u, password_command: [sh, -c, 'env > "$QDESK_HOME/seen"; echo hush >&2; exit 1']}
`)
	command := r.qdesk("queue", "list", "-c", "b")
	command.Env = append(command.Env, "FIRST=hush", "AWS_PROFILE=given")
	output, _ := command.CombinedOutput()
	r.expect(string(output), "exit status 1")
	r.expect(r.read("seen"), "AWS_PROFILE=given")
	r.expectNo(string(output)+r.read("seen"), "hush")
}

func TestADeletedKeysFileCountsWhenTheSettingsAreBrokenToo(t *testing.T) {
	kept, gone := sshtest.NewKey(t), sshtest.NewKey(t)
	good := sshSettings(kept.Line) + "    - {name: leaver, role: admin, contexts: ['*'], keys_file: leaver.pub}\n"
	r := newServeRig(t, good)
	r.check(os.WriteFile(r.path("leaver.pub"), []byte(gone.Line), 0o600))
	r.serve()
	r.check(os.Remove(r.path("leaver.pub")))
	for _, settings := range []string{"version: hush\n", good} {
		r.expect(r.reload(settings), "leaver.pub")
		_, err := sshtest.Try(t, r.address(), gossh.PublicKeys(gone))
		r.expect(fmt.Sprint(err), "unable to authenticate")
		client := sshtest.Dial(t, r.address(), kept)
		backendtest.Eventually(t, "the entry", func() bool { return strings.Contains(client.Run("log -o jsonl", "").Stdout, "RELOAD_FAILED") })
		r.expectNo(client.Run("log -o jsonl", "").Stdout, "hush")
	}
}

func TestServeSurvivesAGreedyExpression(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux caps a process's data")
	}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector's own memory does not fit under the cap")
	}
	key := sshtest.NewKey(t)
	r := newServeRig(t, strings.Replace(sshSettings(key.Line), "role: admin", "role: viewer", 1))
	r.run("queue", "create", "orders")
	r.run("queue", "put", "orders", `{"id":7}`)
	r.serveAs(commandIn(r.paths.State, "sh", "-c", "ulimit -d 1000000 && exec qdesk serve"))
	client := sshtest.Dial(t, r.address(), key)
	r.expectNo(client.Run(`queue browse orders --jq '"x"*1500000000' -o jsonl`, "").Stdout, `"body"`)
	r.expect(client.Run(`queue browse orders --jq '.id * 2 == 14' -o jsonl`, "").Stdout, `"body"`)
	r.terminate()
}
