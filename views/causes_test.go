package views

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/ui/uitest"
)

// incident is a queue of orders whose dead letters failed for two causes.
type incident struct {
	world
	server *awstest.Server
}

func newIncident(t *testing.T, badCurrency, timedOut int) incident {
	t.Helper()
	server := awstest.Start(t)
	server.SetMaxWait(20 * time.Millisecond)
	server.CreateQueue("dlq", map[string]string{"MessageRetentionPeriod": "1209600"})
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dlq", 3)})
	server.SeedFunc("dlq", badCurrency+timedOut, func(i int) awstest.Message {
		body := fmt.Sprintf(`{"order":%d,"app":"9.4.1","currency":"EURO","error":"unknown currency in order %d"}`, i, 7000+i)
		if i >= badCurrency {
			body = fmt.Sprintf(`{"order":%d,"app":"9.3.0","currency":"EUR","error":"gateway timed out after %d ms"}`, i, 3000+i)
		}
		return awstest.Message{Body: body, DeadLetterSource: awstest.QueueARN("orders")}
	})
	return incident{newWorld(t, withContext(t, "prod", server.SettingsYAML())), server}
}

// overview opens a console with the cursor on the finding.
func (in incident) overview() *uitest.Console {
	console := in.start(standard)
	console.WaitForMatch(`▌warning +prod +dlq .*dead letters`)
	return console
}

func (in incident) causes() *uitest.Console {
	console := in.overview()
	console.Press("enter")
	console.WaitFor("[ Triage ]")
	console.Press("enter")
	console.WaitFor("Causes of prod/dlq (2)")
	return console
}

// read is the application: it takes orders until the test ends, and gives up those for which handle names a failure.
func (in incident) read(handle func(body string) (failure string)) {
	conn, err := in.core.Conn(in.t.Context(), in.caller, "prod")
	check(in.t, err)
	receiver, err := backend.As[backend.Receiver](conn, "receive")
	check(in.t, err)
	ctx, stop := context.WithCancel(in.t.Context())
	var reader sync.WaitGroup
	in.t.Cleanup(func() { stop(); reader.Wait() })
	reader.Go(func() {
		for ctx.Err() == nil {
			messages, _ := receiver.Receive(ctx, "orders", backend.ReceiveOptions{Max: 10, Wait: time.Second}) // it tries again
			for _, message := range messages {
				if failure := handle(string(message.Body)); failure != "" {
					in.server.Put("dlq", awstest.Message{Body: string(message.Body), Attributes: map[string]awstest.Attribute{
						"ErrorMessage": {DataType: "String", StringValue: failure},
					}})
				}
				receiver.Confirm(ctx, "orders", []string{message.Receipt})
			}
		}
	})
}

func (in incident) audit() string {
	data, err := os.ReadFile(in.core.Settings().Paths.Audit())
	check(in.t, err)
	return string(data)
}

func TestFromTheOverviewToAProvenRepairInSixKeys(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 120, 30)
	var mu sync.Mutex
	mended := map[string]bool{}
	in.read(func(body string) string {
		if !strings.Contains(body, `"currency":"EUR"`) {
			return "unknown currency"
		}
		mu.Lock()
		defer mu.Unlock()
		mended[body] = true
		return ""
	})
	handled := func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(mended)
	}
	console, keys := in.overview(), 0
	press := func(key string, shows ...string) {
		t.Helper()
		keys++
		console.Press(key)
		console.WaitFor(shows...)
	}

	press("enter", "receive count", "[ Triage ]")
	press("enter", "Causes of prod/dlq (2)", "150 messages", "unknown currency in order <", "100% have app 9.4.1, against 0% of the rest")
	if keys > 2 {
		t.Fatalf("%d keys to the cause", keys)
	}
	press("w", "120 messages")
	console.WaitForMatch(`canary +3`)
	console.Type(`.currency = "EUR"`)
	console.WaitFor("120 would change")
	press("enter", "[ Cancel ]")
	press("tab", "[ Redrive ]")
	press("enter", "atching 3 canaries on orders")
	backendtest.Eventually(t, "the canaries to be read", func() bool { return handled() == 3 })
	console.WaitFor("Done:", "readers took 3 canaries off orders", "120 moved", "· 30 messages")
	backendtest.Eventually(t, "every order to be read", func() bool { return handled() == 120 })
	expectVisible(t, in.server, "dlq", 30)
	if keys > 6 {
		t.Fatalf("%d keys to the repair", keys)
	}
}

func TestACanaryThatFailsShowsItsNewCause(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 10, 2)
	in.read(func(string) string { return "the ledger is closed" })
	console := in.causes()
	console.Press("R")
	console.WaitForMatch(`canary +3`)
	console.Press("enter")
	agree(console)
	console.WaitFor("Partly done", "failed again", "the ledger is closed")
	console.Press("esc")
	console.WaitFor("9 messages", "Any canary that came back")
	if audit := in.audit(); strings.Contains(audit, "ledger is closed") || !strings.Contains(audit, "failed again") {
		t.Errorf("the audit holds:\n%s", audit)
	}
}

func TestCancellingTheWatchLeavesTheRest(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 10, 2)
	console := in.causes()
	console.Press("R", "enter")
	agree(console)
	console.WaitFor("atching 3 canaries", "esc cancel")
	console.Press("esc")
	console.WaitFor("the rest were not sent")
	expectVisible(t, in.server, "orders", 3)
	expectVisible(t, in.server, "dlq", 9)
}

func TestOneLookServesEveryVisit(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 120, 30)
	console := in.causes()
	receives := in.server.Requests("ReceiveMessage")
	console.Press("j", "enter")
	console.WaitFor("Messages of prod/dlq (30)", "Cause  gateway timed out after <")
	console.Press("space", "space")
	console.Command("log")
	console.WaitFor(" Log (")
	console.Press("1")
	console.WaitFor("enter causes")
	console.Press("enter")
	console.WaitFor("Causes of prod/dlq (2)", "This is the look of", "ctrl+r looks again")
	console.Press("j", "enter")
	console.WaitFor("(30)", "2 marked")
	console.Command("queues")
	console.WaitForMatch(`▌prod +dlq`)
	console.Press("enter")
	console.WaitFor("Messages of prod/dlq (150)", "2 marked", "looked ")
	console.Press("ctrl+r")
	console.WaitFor("[ Cancel ]")
	console.Press("esc")
	console.WaitFor("Cancelled", "Messages of prod/dlq (150)")
	if now := in.server.Requests("ReceiveMessage"); now != receives {
		t.Fatalf("%d receives after the look", now-receives)
	}
	for _, message := range in.server.Messages("dlq") {
		if message.ReceiveCount != 1 {
			t.Fatalf("a message was received %d times", message.ReceiveCount)
		}
	}

	console.Press("ctrl+d")
	agree(console)
	console.WaitFor("Done:", "Messages of prod/dlq (148)")
	console.Press("esc", "T")
	console.WaitFor("This is the look of", "148 messages")
	in.server.Put("dlq", awstest.Message{Body: "new"})
	console.Press("ctrl+r")
	console.WaitFor("[ Triage ]")
	console.Press("enter")
	console.WaitFor("Causes of prod/dlq (3)", "149 messages")
	console.Press("esc")
	console.WaitFor("Queues (")
}

func TestALookIsNotKeptPastWhatItShows(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 120, 30)
	console := in.open(standard)
	console.WaitForMatch(`▌prod +dlq +150`)
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/dlq (100)")
	console.Press("esc", "enter")
	console.WaitFor("This is the look of")
	// The first hundred are not the queue's causes.
	console.Press("esc", "T")
	console.WaitFor("[ Triage ]")
	console.Press("enter")
	console.WaitFor("150 messages")
	console.Press("esc")
	console.Command("queue put dlq more -c prod")
	console.WaitFor("Done: put")
	console.Press("T")
	console.WaitFor("[ Triage ]")
}

func TestATriageThatNeedsConsentOpensOnCancel(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 0, 0)
	in.server.Seed("orders", 1)
	console := in.open(standard)
	console.Command("queue triage orders -c prod")
	console.WaitFor("[ Cancel ]")
}

func TestTheCausesOfAPartSaySo(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders.fifo", nil)
	server.SeedFunc("orders.fifo", 12, func(i int) awstest.Message {
		return awstest.Message{Body: "order", GroupID: "one", DedupID: fmt.Sprint(i)}
	})
	console := openSQS(t, server, "orders.fifo")
	console.Press("T")
	agree(console)
	console.WaitFor("causes of a part: only 10 messages", "Partial:")
}

func TestTriageTakesTheFailureFromWhereItIsTold(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("dead", `{"status":401}`, `{"status":429}`, `{"status":429}`)
	console := w.open(standard)
	console.Command("queue triage dead --by .status")
	console.WaitForMatch(`▌ +2 .* 429\s+1 .* 401`)
}

func TestACauseThatNamesNoSourceAsksWhereToGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	w.queue("dead", slices.Repeat([]string{`{"error":"no stock"}`}, 5)...)
	console := w.open(standard)
	console.Command("queue triage dead")
	console.WaitFor("Causes of local/dead (1)")
	console.Type("wdel(.error)\r")
	console.WaitFor("they do not say where they came from")
	console.Type("orders\r")
	console.WaitFor("from dead to orders, rewritten; 3 first")
}

func TestACauseIsDumpedDeletedAndFoundInTheTrash(t *testing.T) {
	t.Parallel()
	w, path := newWorld(t), filepath.Join(t.TempDir(), "cause.jsonl")
	w.queue("dead", `{"error":"no stock for item 1"}`, `{"error":"timed out"}`, `{"error":"no stock for item 2"}`)
	console := w.open(standard)
	console.Command("queue triage dead")
	console.WaitFor("Causes of local/dead (2)")
	console.Type("D" + path + "\r")
	console.WaitFor("Done: dump 2 chosen")
	console.Press("ctrl+d")
	agree(console)
	console.WaitFor("None of its messages is left")
	w.expectBodies("dead", `{"error":"timed out"}`)

	console.Command("open " + path)
	console.WaitFor("Messages of cause.jsonl (2)")
	console.Command("trash")
	console.WaitFor("Trash (1)")
	console.Press("enter")
	console.WaitFor("T causes")
	console.Press("T")
	console.WaitForMatch(`▌ +2 .* no stock for item <n>`)
}

func TestACauseOfTenThousandIsMovedWithoutItsIDsOrText(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 10_000, 5)
	console := in.causes()
	console.Press("m")
	console.WaitFor("10,000 messages")
	console.Type("orders\r")
	console.WaitFor("10,000 chosen messages", "… 10,000 ids")
	agree(console)
	console.WaitFor("Done:", "None of its messages is left")
	expectVisible(t, in.server, "orders", 10_000)
	expectVisible(t, in.server, "dlq", 5)
	if audit := in.audit(); len(audit) > 4<<10 || strings.Contains(audit, "currency") {
		t.Errorf("the audit holds:\n%.5000s", audit)
	}
}

func TestADialogCountsTheIDsOfACause(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("dead", slices.Repeat([]string{`{"error":"no stock"}`}, 5)...)
	console := w.open(standard)
	console.Command("queue triage dead")
	console.WaitFor("Causes of local/dead (1)")
	console.Press("ctrl+d")
	console.WaitFor("[ Cancel ]", "… 5 ids")
}
