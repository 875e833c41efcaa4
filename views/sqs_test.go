package views

import (
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/backend/aws/awstest"
	"qdesk/ui/uitest"
)

// openSQS opens the console with the cursor on a queue of the server.
func openSQS(t *testing.T, server *awstest.Server, queue string) *uitest.Console {
	t.Helper()
	server.SetMaxWait(20 * time.Millisecond)
	console := newWorld(t, withContext(t, "prod", server.SettingsYAML())).open(standard)
	console.WaitForMatch(`▌prod +` + queue + ` +\d`)
	return console
}

func agree(console *uitest.Console) {
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
}

func expectVisible(t *testing.T, server *awstest.Server, queue string, want int) {
	t.Helper()
	if got := server.Counts(queue); got != (awstest.Counts{Visible: want}) {
		t.Fatalf("%s has %+v, want %d visible", queue, got, want)
	}
}

func TestBrowseThreeMessagesThenQuit(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	server.Seed("orders", 3)
	console := openSQS(t, server, "orders")
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/orders (3)", "time left 3d")
	receives := server.Requests("ReceiveMessage")
	console.Press("j", "j", "k", "enter", "esc")
	console.WaitFor("Messages of prod/orders (3)")
	console.Press("ctrl+r")
	console.WaitFor("[ Cancel ]")
	console.Press("ctrl+c")
	console.WaitForExit()
	expectVisible(t, server, "orders", 3)
	if now := server.Requests("ReceiveMessage"); now != receives {
		t.Fatalf("%d receives after the look", now-receives)
	}
}

func TestALookUnderARedrivePolicyWarnsFirst(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders-dlq", nil)
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("orders-dlq", 3)})
	server.Seed("orders", 1)
	console := openSQS(t, server, "orders")
	console.Press("enter")
	console.WaitForMatch(`(?s)! .*orders-dlq.*\[ Cancel \]`)
	console.Press("enter")
	console.WaitFor("Cancelled; nothing was changed")
	if receives := server.Requests("ReceiveMessage"); receives > 0 {
		t.Fatalf("%d receives before the operator agreed", receives)
	}
	console.Press("enter")
	agree(console)
	console.WaitFor("receives 1 of 3")
}

func TestLeavingDuringALookWaitsForTheRelease(t *testing.T) {
	t.Parallel()
	for key, wait := range map[string]func(*uitest.Console){
		"ctrl+c": (*uitest.Console).WaitForExit,
		"esc":    func(console *uitest.Console) { console.WaitGone("queue browse") },
	} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			server := awstest.Start(t)
			server.CreateQueue("orders", nil)
			server.Seed("orders", 3)
			// The release is held up, so that the look cannot end before the key is pressed.
			pressed := make(chan struct{})
			proceed := sync.OnceFunc(func() { close(pressed) })
			defer proceed()
			server.Inject(func(request awstest.Request) awstest.Fault {
				if strings.HasPrefix(request.Op, "ChangeMessageVisibility") {
					<-pressed
				}
				return awstest.Fault{}
			})
			console := openSQS(t, server, "orders")
			console.Press("enter")
			agree(console)
			console.WaitFor("█", "3 of 3", "esc cancel")
			console.Press(key)
			if key == "esc" {
				console.WaitFor("Cancelling…")
			} else {
				console.WaitGone("queue browse")
			}
			proceed()
			wait(console)
			expectVisible(t, server, "orders", 3)
		})
	}
}

func TestAPartialLookStaysMarked(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders.fifo", nil)
	server.SeedFunc("orders.fifo", 12, func(i int) awstest.Message {
		return awstest.Message{Body: "order", GroupID: "one", DedupID: strings.Repeat("d", i+1)}
	})
	console := openSQS(t, server, "orders.fifo")
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/orders.fifo (10)", "Partial:")
	console.Type("jb\r")
	console.WaitFor("Groups by source queue", "Partial:")
}

func TestARedriveWithNoSourceOffersTheQueueThatFeedsItFirst(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("dlq", nil)
	server.CreateQueue("audit", nil)
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dlq", 3)})
	server.Put("dlq", awstest.Message{Body: "of nobody"})
	console := openSQS(t, server, "dlq")
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/dlq (1)")
	console.Press("R")
	console.WaitForMatch(`› to\*.*\n.* orders .*\n.* audit `)
}

func TestRedriveOneSourceOfADeadLetterQueue(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("dlq", nil)
	for _, source := range []string{"orders", "refunds"} {
		server.CreateQueue(source, map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dlq", 3)})
		server.Put("dlq", awstest.Message{Body: "of " + source, DeadLetterSource: awstest.QueueARN(source)})
	}
	console := openSQS(t, server, "dlq")
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/dlq (2)")
	console.Type("b\r")
	console.WaitForMatch(`▌ +1  orders\s+1  refunds`)
	console.Press("enter")
	console.WaitFor("dead letter from orders")
	console.Press("space", "R", "enter")
	agree(console)
	console.WaitFor("Done:", "1 moved", "= orders (0)")
	expectVisible(t, server, "orders", 1)
	expectVisible(t, server, "dlq", 1)
}

func TestEditShowsItsDiffWithoutAReceive(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	server.Put("orders", awstest.Message{Body: "qty 1"})
	console := openSQS(t, server, "orders")
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/orders (1)")
	receives := server.Requests("ReceiveMessage")
	console.Type("e0\r")
	console.WaitFor("-qty 1", "+qty 10")
	if now := server.Requests("ReceiveMessage"); now != receives {
		t.Fatalf("%d receives before the operator agreed", now-receives)
	}
	agree(console)
	console.WaitFor("Done: replaced", "Messages of prod/orders (0)")
	if bodies := server.Bodies("orders"); len(bodies) != 1 || bodies[0] != "qty 10" {
		t.Fatalf("orders holds %q", bodies)
	}
}

func TestCancellingAMoveLosesNothingAndSaysHowFarItGot(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	server.CreateQueue("parked", nil)
	server.Seed("orders", 300)
	console := openSQS(t, server, "orders")
	console.Command("queue move orders parked -c prod --rate 10")
	agree(console)
	console.WaitForMatch(`█.* of 300`)
	console.Press("esc")
	console.WaitForMatch(`(?s)(Cancelled while|Partly done).*\d+ (moved|sent)`)
	moved := server.Counts("parked").Visible
	if moved == 300 {
		t.Fatal("the move ran to its end")
	}
	expectVisible(t, server, "orders", 300-moved)
}

func TestWhereNoCopyIsKeptTheDialogOffersADrain(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	server.CreateQueue("orders", nil)
	server.Seed("orders", 3)
	console := openSQS(t, server, "orders")
	for _, key := range []string{"X", "ctrl+d"} {
		console.Press(key)
		console.WaitFor("cannot be taken back", "[ Cancel ]")
		console.Press("tab") // the action itself is passed over until the name is typed
		console.WaitFor("[ Drain instead ]")
		console.Press("enter")
		console.WaitFor("Drain 3 messages from orders on prod to the trash")
		console.Press("esc")
		console.WaitFor("Cancelled; nothing was changed")
	}
	expectVisible(t, server, "orders", 3)
}
