//go:build unix

package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
)

func (r *serveRig) get(url string) (status int, body string) {
	reply, err := http.Get(url)
	r.check(err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	r.check(err)
	return reply.StatusCode, string(content)
}

func (r *serveRig) metricsURL() string {
	all := regexp.MustCompile(`offering metrics at (\S+)`).FindAllStringSubmatch(r.read("serve.out"), -1)
	return all[len(all)-1][1]
}

func (r *serveRig) awaitMetric(line string) (page string) {
	r.t.Helper()
	backendtest.Eventually(r.t, line, func() bool {
		_, page = r.get(r.metricsURL())
		return strings.Contains(page, line+"\n")
	})
	r.lint(page)
	return page
}

func (r *serveRig) lint(page string) {
	r.t.Helper()
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		r.t.Errorf("promlint: %v %v", problems, err)
	}
}

func TestMetricsComeFromTheSharedPolling(t *testing.T) {
	account := withDeadLetters(t, "dead")
	settings := "contexts: {prod: " + account.SettingsYAML() + "}\nnodes: {out: {kind: output, subject: A, delivery: certified, cm_name: OUT}}\n"
	r := newServeRig(t, settings+"metrics: {listen: '127.0.0.1:0'}")
	r.serve()
	const depth = `qdesk_queue_messages{context="prod",queue="dead"} 1`
	r.awaitMetric(depth)
	r.awaitHost("out", r.server)
	r.run("ledger", "add-listener", "out", "BILLING", "A")
	r.run("node", "send", "out", "hello")
	r.awaitMetric(`qdesk_node_sent_total{context="local",node="out"} 1`)
	r.awaitMetric(`qdesk_ledger_unconfirmed_messages{context="local",node="out",listener="BILLING"} 1`)

	// The pollers ask now and then by themselves, so any run of scrapes without a request proves it.
	backendtest.Eventually(t, "twenty scrapes that cost nothing", func() bool {
		before := account.Requests(awstest.AnyOp)
		for range 20 {
			r.get(r.metricsURL())
		}
		return account.Requests(awstest.AnyOp) == before
	})
	for _, path := range []string{"/", "/metrics/more", "/debug/pprof/"} {
		if status, _ := r.get(strings.TrimSuffix(r.metricsURL(), "/metrics") + path); status != http.StatusNotFound {
			t.Errorf("%s answers %d", path, status)
		}
	}

	check := r.qdesk("check", "-o", "prometheus")
	page, _ := check.Output()
	r.lint(string(page))
	r.expect(string(page), depth)
	r.expect(string(page), `qdesk_findings{context="prod",rule="dead-letters",severity="warning",muted="false"} 1`)
	if code := check.ProcessState.ExitCode(); code != 8 {
		t.Errorf("check exits %d", code)
	}

	account.Inject(awstest.Always(awstest.AnyOp, awstest.Fail(http.StatusForbidden, "AccessDenied")))
	if page := r.awaitMetric(`qdesk_context_up{context="prod"} 0`); strings.Contains(page, `queue="dead"`) {
		t.Errorf("old figures are still given:\n%s", page)
	}

	// An address that is taken leaves the metrics on, and settings without any turn them off.
	r.expect(r.reload(settings+"metrics: {listen: '"+strings.TrimPrefix(account.URL, "http://")+"'}"), "the old settings stay: metrics.listen")
	r.awaitMetric(`qdesk_context_up{context="local"} 1`)
	r.expect(r.reload(settings), "settings reloaded")
	if reply, err := http.Get(r.metricsURL()); err == nil {
		reply.Body.Close()
		t.Error("metrics are still offered")
	}
	r.terminate()
}
