package cli

import (
	"strings"
	"testing"

	"qdesk/backend/aws/awstest"
	"qdesk/ui/uitest"
)

func TestAUserFindsNothingOutsideTheirContexts(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect("admin", "queue create held -c local", "", 0, "")
	h.expect("admin", "queue put held - --lines -c local", "ORD-7 trashed\nORD-7 queued\n", 0, "")
	h.expect("admin", "queue delete-messages held --limit 1 -c local --yes", "", 0, "")
	h.expect("admin", "node start out", "", 0, "")
	h.expect("admin", "node send out ORD-7-ledgered", "", 0, "")
	// The outsider's own context is the same server as prod, so prod's message is one that has left it.
	h.aws.Put("orders", awstest.Message{Body: "ORD-7 of prod"})
	h.expect("admin", "queue delete-messages orders --limit 1 -c prod --yes", "", 0, "")

	found := h.expect("admin", "find ORD-7 --all-contexts", "", 0, "")
	for _, body := range []string{"trashed", "queued", "ledgered", "of prod"} {
		if !strings.Contains(found, body) {
			t.Fatalf("the admin does not find %q:\n%s", body, found)
		}
	}
	for _, line := range []string{"find ORD-7", "find ORD-7 --all-contexts --yes", "find ORD-7 --all-contexts --queues local/held"} {
		if found := h.expect("outsider", line, "", 3, "not found among 0 messages"); found != "" {
			t.Errorf("%s shows:\n%s", line, found)
		}
	}
	h.expect("outsider", "find ORD-7 -c local", "", 4, "may not use the context")
	console := h.openQueues("outsider")
	for _, line := range []string{"find ORD-7", "find ORD-7 --all-contexts"} {
		console.Command(line)
		console.WaitFor("Find ORD-7 (0)", "ot found among 0 messages")
		console.Press("esc")
		console.WaitFor("Queues (")
	}
}

func TestNoCauseTraitOrSearchIsShared(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.aws.CreateQueue("guarded", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("replies", 100)})
	h.aws.SeedFunc("guarded", 40, func(i int) awstest.Message {
		if i < 30 {
			return awstest.Message{Body: `{"plan":"zebratrait","error":"zebracause broke"}`}
		}
		return awstest.Message{Body: `{"plan":"other","error":"timed out"}`}
	})
	agree := func(console *uitest.Console, shows ...string) {
		console.WaitFor("[ Cancel ]")
		console.Press("tab", "enter")
		console.WaitFor(shows...)
	}
	// A look that needs consent is audited.
	console := h.openQueues("admin")
	console.Command("find zebrasearch -c prod --receive-all")
	agree(console, "ot found among 40 messages")
	console.Command("queue triage guarded -c prod")
	agree(console, "zebracause broke", "100% have plan zebratrait")
	console.Type("morders\r")
	agree(console, "Done:")
	h.expect("admin", "queue move orders replies -c prod --cause 'zebracause broke' --yes", "", 0, "")

	for line, holds := range map[string]string{"log": "queue.triage", "audit": "qdesk find", "job list": "30 ids"} {
		if shared := h.expect("viewer", line+" -o json", "", 0, ""); strings.Contains(shared, "zebra") || !strings.Contains(shared, holds) {
			t.Errorf("%s should hold %q and no content:\n%s", line, holds, shared)
		}
	}
}

func TestOpenNeedsATerminal(t *testing.T) {
	var stderr strings.Builder
	in := &invocation{terminal: terminal{stdout: &stderr, stderr: &stderr}}
	if code := in.execute(t.Context(), []string{"open", "dead.jsonl"}); code != 2 || !strings.Contains(stderr.String(), "queue browse --from-file") {
		t.Errorf("exit %d with %q", code, stderr.String())
	}
}
