package views

import (
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend/aws/awstest"
)

func TestEachHitIsActedOnInItsOwnPlace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// Every first message has the same id.
	w.queue("new", "ORD-7 placed", "other")
	w.queue("paid", "ORD-7 paid")
	w.queue("sent", "ORD-7 sent")
	console := w.open(standard)
	console.Command("queue delete-messages sent --limit 1")
	agree(console)
	console.WaitFor("Done:")
	console.Command("find ord-7")
	console.WaitForMatch(`(?s)Find ord-7 \(3\) +as of.*local/new +ORD-7 placed.*local/paid +ORD-7 paid.*trash of sent +ORD-7 sent`)

	console.Press("g", "space", "space", "ctrl+d")
	console.WaitFor("in several places")
	console.Press("g", "space", "ctrl+d")
	console.WaitFor("from paid")
	agree(console)
	console.WaitFor("Done:", "Find ord-7 (2)", "ORD-7 placed")
	w.expectBodies("paid")
	w.expectBodies("new", "ORD-7 placed", "other")

	console.Press("G")
	console.WaitFor("took it from sent by queue", "r restore")
	console.Press("r", "enter")
	agree(console)
	console.WaitFor("Done: restore")
	w.expectBodies("sent", "ORD-7 sent")
}

func TestNothingFoundIsAnEmptyList(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "one")
	console := w.start(standard)
	console.WaitFor("ctrl+f find a message")
	console.Press("ctrl+f")
	console.Type("two\r")
	console.WaitFor("Find two (0)", "ot found among 1 message in 1 place")
	if screen := console.Screen(); strings.Contains(screen, "╭") {
		t.Fatalf("a dialog is open:\n%s", screen)
	}
}

func TestSkippedQueuesAreSearchedOnlyWithConsent(t *testing.T) {
	t.Parallel()
	in := newIncident(t, 1, 0)
	in.server.Put("orders", awstest.Message{Body: "EURO again"})
	console := in.open(standard)
	console.Command("find EURO")
	console.WaitFor("Find EURO (1)", "as of", "Skipped 1 where a look needs consent: prod/orders")
	console.Press("!")
	console.WaitFor("A look needs consent.")
	console.Press("esc", "A")
	console.WaitFor("[ Cancel ]")
	if count := in.server.Messages("orders")[0].ReceiveCount; count > 0 {
		t.Fatalf("received %d times before the operator agreed", count)
	}
	agree(console)
	console.WaitFor("Find EURO (2)", "EURO again", "as of")
	console.WaitGone("Skipped")
	expectVisible(t, in.server, "orders", 1)
}

func TestHitsShowWhileTheSearchRunsAndLeavingReleasesThem(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.SetMaxWait(20 * time.Millisecond)
	server.CreateQueue("orders", nil)
	server.Put("orders", awstest.Message{Body: "ORD-7"}, awstest.Message{Body: "other"})
	left := make(chan struct{})
	proceed := sync.OnceFunc(func() { close(left) })
	defer proceed()
	server.Inject(func(request awstest.Request) awstest.Fault {
		if strings.HasPrefix(request.Op, "ChangeMessageVisibility") {
			<-left
		}
		return awstest.Fault{}
	})
	console := openSQS(t, server, "orders")
	console.Command("find ORD-7")
	console.WaitFor("Find ORD-7 (1)", "prod/orders", " search")
	console.Press("esc")
	console.WaitFor("Queues (")
	proceed()
	console.WaitUntil("to release the messages", func(string) bool { return server.Counts("orders") == awstest.Counts{Visible: 2} })
}
