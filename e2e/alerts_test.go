//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/admin/alerts/alertstest"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

const quickFindings = "findings: {log_after: 1ms}\n"

// withDeadLetters is an account in which each named queue holds a dead letter.
func withDeadLetters(t *testing.T, names ...string) *awstest.Server {
	account := awstest.Start(t)
	for _, name := range names {
		account.CreateQueue(name, nil)
		account.CreateQueue(name+"-source", map[string]string{"RedrivePolicy": awstest.RedrivePolicy(name, 3)})
		account.Put(name, awstest.Message{Body: "a private body"})
	}
	return account
}

func (r *serveRig) kill() {
	r.check(r.server.Process.Kill())
	_ = r.server.Wait()
}

// fill makes the finding local/queue-full/NAME, which purging the queue ends.
func (r *serveRig) fill(name string) {
	r.run("queue", "create", name, "--max-depth", "1")
	r.run("queue", "put", name, "a private body")
}

func TestNoAlertIsMissedThroughFailuresStallsAndAKill(t *testing.T) {
	pager, chat := alertstest.Start(t), alertstest.Start(t)
	r := newServeRig(t, quickFindings+fmt.Sprintf("alerts: [{webhook: %q, name: pager}, {webhook: %q}]", pager.URL, chat.URL))
	const full = "local/queue-full/"
	var story []string
	// The webhook that is well shows how far the server has come, and that the other delays it in nothing.
	then := func(what, queue string) {
		t.Helper()
		story = append(story, what+" "+full+queue)
		chat.Expect(full, story...)
	}
	r.serve()
	r.fill("lasting")
	then("start", "lasting")
	pager.Expect(full, story...)

	pager.Behave(alertstest.Refuse(http.StatusInternalServerError))
	r.fill("brief")
	then("start", "brief")
	r.run("queue", "purge", "brief", "--yes")
	then("resolved", "brief")
	const failing = "local/trouble/local/webhook-pager"
	chat.Expect(failing, "start "+failing)
	checked, _ := r.qdesk("check").CombinedOutput() // it exits 8
	r.expect(string(checked), "alerts do not reach pager: 500 Internal Server Error")
	r.fill("mended")
	then("start", "mended")

	pager.Behave(alertstest.Stall)
	before := len(pager.Requests())
	r.reload(r.read("config.yaml")) // it cuts the back-off short
	backendtest.Eventually(t, "a stalled request", func() bool { return len(pager.Requests()) > before })
	stalled := pager.Requests()[before]
	r.kill()
	said := r.read("serve.out")
	r.run("queue", "purge", "mended", "--yes")
	pager.Behave(nil)
	r.serve()
	then("resolved", "mended")
	pager.Expect(full, story...)
	chat.Expect(failing, "start "+failing, "resolved "+failing)

	// A second server stays silent, and takes over when the first dies.
	second := r.spawn(r.qdesk("serve"), "second.out")
	r.await("second.out", "another process sends the alerts")
	r.run("mute", full+"lasting", "--for", "1h")
	then("muted", "lasting")
	pager.Expect(full, story...)
	r.terminate()
	r.server = second
	r.run("unmute", full+"lasting")
	then("start", "lasting")
	pager.Expect(full, story...)
	r.terminate()

	for _, request := range pager.Requests() {
		if request.Finding.ID == stalled.Finding.ID && request.Kind == stalled.Kind && request.ID != stalled.ID {
			t.Errorf("a repeat has another id: %s", request.Body)
		}
		if strings.Contains(request.Body, "private body") || strings.Contains(request.Body, alertstest.Token) {
			t.Errorf("an alert tells too much: %s", request.Body)
		}
	}
	r.expectNoToken(said + string(checked) + r.run("log", "-o", "json"))
}

// expectNoToken looks in some output, and in all that was stored.
func (r *serveRig) expectNoToken(output string) {
	r.check(filepath.WalkDir(r.paths.State, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() && path != r.paths.Settings {
			content, _ := os.ReadFile(path) // the engine's files come and go
			output += string(content)
		}
		return nil
	}))
	if strings.Contains(output, alertstest.Token) {
		r.t.Error("the webhook's URL has leaked")
	}
}

func TestAlertsGoOutWithoutAnEngineAndFollowReloads(t *testing.T) {
	account, first, second := withDeadLetters(t, "dead"), alertstest.Start(t), alertstest.Start(t)
	prod := "contexts: {prod: " + account.SettingsYAML() + "}\n"
	alertsTo := func(to *alertstest.Receiver) string {
		return quickFindings + fmt.Sprintf("alerts: [{webhook: %q}]\n", to.URL)
	}
	r := newServeRig(t, prod+alertsTo(first))
	r.check(os.WriteFile(r.paths.Engine(), nil, 0o600)) // no engine can start in a file
	defer os.Remove(r.paths.Engine())
	r.server = r.spawn(r.qdesk("serve"), "serve.out")
	const dead, away = "prod/dead-letters/dead", "prod/unreachable/prod"
	first.Expect("local/", "start local/unreachable/local")
	first.Expect(dead, "start "+dead)
	r.await("serve.out", "serving as process")

	// After a restart nothing is known of a context that refuses, and its finding goes on.
	r.terminate()
	account.Inject(awstest.Always(awstest.AnyOp, awstest.Fail(http.StatusForbidden, "AccessDenied")))
	r.server = r.spawn(r.qdesk("serve"), "serve.out")
	first.Expect(away, "start "+away)
	account.Heal()
	first.Expect(away, "start "+away, "resolved "+away)

	r.await("serve.out", "serving as process")
	r.reload(prod + alertsTo(second))
	second.Expect(dead, "start "+dead)
	r.reload(alertsTo(second))
	second.Expect(dead, "start "+dead, "unwatched "+dead)
	first.Expect(dead, "start "+dead)
}

func TestAlertTestSaysWhatEachWebhookAnswered(t *testing.T) {
	well, ill := alertstest.Start(t), alertstest.Start(t)
	ill.Behave(alertstest.Refuse(http.StatusNotFound))
	r := newServeRig(t, fmt.Sprintf("alerts: [{webhook: %q, name: chat, format: slack}, {webhook_env: PAGER_URL}, {webhook_env: UNSET_URL}]", well.URL))
	for _, flag := range []string{"--dry-run", "--read-only"} {
		_ = r.qdesk("alert", "test", flag).Run()
	}
	command := r.qdesk("alert", "test", "--log-level", "trace")
	command.Env = append(command.Env, "PAGER_URL="+ill.URL)
	output, _ := command.CombinedOutput()
	words := strings.Join(strings.Fields(string(output)), " ")
	r.expect(words, "chat slack true 200 OK PAGER_URL json false 404 Not Found UNSET_URL json false the environment variable UNSET_URL is not set")
	if code := command.ProcessState.ExitCode(); code != 7 || len(well.Requests()) != 1 || ill.Requests()[0].Kind != "test" {
		t.Errorf("exit code %d after %+v and %+v", code, well.Requests(), ill.Requests())
	}
	r.expectNoToken(words)
}
