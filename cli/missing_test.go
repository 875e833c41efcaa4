package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq/rest/resttest"
)

func writeContexts(t *testing.T, file string, contexts ...string) {
	t.Helper()
	check(t, os.WriteFile(file, []byte("contexts:\n  "+strings.Join(contexts, "\n  ")+"\n"), 0o600))
}

func TestAMissingNameIsLookedFor(t *testing.T) {
	file, prod, stage := newHome(t), awstest.Start(t), awstest.Start(t)
	prod.CreateQueue("orders", nil)
	stage.CreateQueue("acme-events-dlq", nil)
	stage.CreateQueue("parked", nil)
	writeContexts(t, file, "prod: "+prod.SettingsYAML("production: true"), "stage: "+stage.SettingsYAML())
	runLocally(t, "topic create news -c prod", 0, "")
	for line, want := range map[string]string{
		"queue inquire odrers -c prod":                                      "did you mean orders?",
		"queue inquire events-dlq -c stage":                                 "did you mean acme-events-dlq?",
		"queue inquire odrers -c stage":                                     "on prod, did you mean orders?",
		"queue put orders x -c stage":                                       "orders is on prod: use -c prod (PRODUCTION)",
		"queue move orders parked -c prod":                                  "parked is on stage: add --to-context stage",
		"queue move orders parkd -c prod --to-context stage":                "did you mean parked?",
		"queue redrive orders --to parked -c prod":                          "parked is on stage, and is needed on this context",
		"queue create e -c prod --dead-letter-queue order --max-receives 3": "did you mean orders?",
		"topic inquire nwes -c prod":                                        "did you mean news?",
		"queue list -c prdo":                                                "did you mean prod? the contexts are: local, prod, stage",
		"queue inquire invoices -c prod":                                    "check the name's case, the region and the account; a missing permission can look the same",
	} {
		runLocally(t, line, 3, "\nhint: "+want+"\n")
	}
	runLocally(t, "queue inquire odrers -c prod -o json", 3, `"hint":"did you mean orders?"}}`)
	runLocally(t, "queue lsit", 2, "did you mean list?")
	runLocally(t, "queue list -o jsn", 2, "did you mean json?")
	runLocally(t, "queue browse orders -c prod --as tibvr", 2, "did you mean tibrv?")

	// A queue that is there is not what is missing.
	stage.CreateQueue("orders", nil)
	if out := runLocally(t, "queue delete-messages orders orders --yes -c prod", 3, ""); strings.Contains(out, "stage") {
		t.Errorf("a missing message got a queue's hint: %s", out)
	}
	// A login that may not list is asked for the one queue.
	stage.Inject(awstest.Always("ListQueues", awstest.Fail(http.StatusForbidden, "AccessDenied")))
	runLocally(t, "queue inquire parked -c prod", 3, "parked is on stage: use -c stage")
}

func TestAHintRisksNothingAndClaimsOnlyWhatItSaw(t *testing.T) {
	file, home, mq := newHome(t), awstest.Start(t), resttest.Start(t)
	folder := filepath.Dir(file)
	mq.Manager.Must(t, "DEFINE QLOCAL(ORDERS)")
	ended := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-ended }))
	defer silent.Close()
	defer close(ended)
	ran, guarded := filepath.Join(folder, "ran"), awstest.Start(t)
	check(t, os.WriteFile(filepath.Join(folder, "aws"), fmt.Appendf(nil, "[profile vault]\ncredential_process = touch %s\n"+
		"[profile key]\naws_access_key_id = test\naws_secret_access_key = test\n"+
		"[profile mfa]\nsource_profile = key\nrole_arn = arn:aws:iam::123456789012:role/r\nmfa_serial = arn:aws:iam::123456789012:mfa/me\n", ran), 0o600))
	const aws = "%s: {type: aws, region: eu-west-1, endpoint: %q, %s}"
	writeContexts(t, file, "home: "+home.SettingsYAML(), "mq: "+mq.Settings(),
		fmt.Sprintf(aws, "hangs", silent.URL, "key_id: test, secret: test"),
		fmt.Sprintf(aws, "vault", guarded.URL, "profile: vault"),
		fmt.Sprintf(aws, "mfa", guarded.URL, "profile: mfa"),
		fmt.Sprintf(aws, "program", guarded.URL, fmt.Sprintf("key_id: test, secret_command: [touch, %q]", ran)))

	out := runLocally(t, "queue inquire ORDERS -c home", 3, "hint: it was not looked for on ")
	if !strings.HasSuffix(out, "; qdesk queue list ORDERS --all-contexts does\n") {
		t.Errorf("the hint does not end with the way to look: %s", out)
	}
	for _, name := range []string{"mq", "hangs", "vault", "mfa", "program"} {
		if _, hint, _ := strings.Cut(out, "hint:"); !strings.Contains(hint, " "+name) {
			t.Errorf("the hint does not own to passing %s over: %s", name, out)
		}
	}
	if n := mq.Requests("", "") + guarded.Requests("AssumeRole") + guarded.Requests("ListQueues"); n > 0 {
		t.Errorf("%d requests were made with a guarded login", n)
	}
	for _, trace := range []string{ran, filepath.Join(folder, "engine")} {
		if _, err := os.Stat(trace); err == nil {
			t.Errorf("a hint made %s", trace)
		}
	}
	// The password has just been accepted for the command itself.
	writeContexts(t, file, "mq: "+mq.Settings())
	runLocally(t, "queue inquire orders -c mq", 3, "did you mean ORDERS?")
}

func TestAHintOverSSHKeepsToTheUsersContexts(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect("viewer", "queue inquire orders", "", 3, "hint: orders is on prod: add -c prod\n")
	h.expect("viewer", "node status wroker", "", 3, "hint: did you mean worker?\n")
	h.expect("viewer", "qeue list", "", 2, "did you mean queue?")
	h.expect("viewer", "queue list -c prdo", "", 4, "hint: did you mean prod?\n")
	h.expect("admin", "topic create news -c prod", "", 0, "")
	h.expect("admin", "node start out", "", 0, "")
	if result := h.dial("admin").Run("ledger remove-send-state out news --yes", ""); result.Code != 3 || strings.Contains(result.Stderr, "prod") {
		t.Errorf("a ledger's subject was taken for a topic: %+v", result)
	}
	h.expect("admin", "queue create private", "", 0, "")
	for _, line := range []string{"queue inquire private", "queue inquire privat", "queue list -c prdo", "node status wroker"} {
		if result := h.dial("outsider").Run(line, ""); result.Code == 0 || strings.Contains(result.Stderr, "mean") || strings.Contains(result.Stderr, " is on") {
			t.Errorf("%s: %+v", line, result)
		}
	}
}
