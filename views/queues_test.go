package views

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/ui"
)

func TestInquirePutBrowseAndGet(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.open(standard)
	console.WaitForMatch(`▌local +orders +0`)

	console.Press("d")
	console.WaitFor("queue inquire · local/orders", "max_message_size")
	console.Press("esc", "p")
	console.WaitFor("queue put · local")
	console.Type(`{"id":7}`)
	console.Press("tab")
	console.Type(`region=eu 'note=two words'`)
	console.Press("enter")
	console.WaitFor("Done: put")
	console.WaitForMatch(`▌local +orders +1`)

	console.Press("enter")
	console.WaitFor("Messages of local/orders (1)", `{"id":7}`)
	console.Press("enter")
	console.WaitFor(`"id": 7`, "region", "two words")
	console.Press("c")
	console.WaitUntil("to copy the exact body", func(string) bool {
		return strings.Contains(console.Output(), base64.StdEncoding.EncodeToString([]byte(`{"id":7}`)))
	})
	w.expectBodies("orders", `{"id":7}`)

	console.Press("esc", "esc", "r")
	console.WaitFor("queue get · local")
	console.Press("enter")
	console.WaitFor(`{"id":7}`, "Done: take", ":last")
	w.expectBodies("orders")

	console.Press("esc")
	console.WaitForMatch(`▌local +orders +0`)
	console.Command("last")
	console.WaitFor(`{"id":7}`)
}

func TestPurgeNeedsTheNameAndKeepsItsTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "a", "b")
	console := w.open(standard)
	console.WaitFor("▌local")

	console.Press("X")
	console.WaitFor("2 messages", "orders in context local", "qdesk queue purge orders", "[ Cancel ]", "trash restore")
	console.Press("tab", "enter") // Purge is passed over until the name is typed
	console.WaitFor("Cancelled; nothing was changed")

	console.Press("X")
	console.WaitFor("Type orders to confirm")
	console.Type("order\r")
	console.WaitFor("That is not the name")
	console.Paste("s\r")
	console.WaitFor("[ Purge ]")
	w.expectBodies("orders", "a", "b")

	w.queue("audit", "kept")
	console.WaitFor("Queues (2)")
	console.Press("enter")
	console.WaitFor("Done:")
	w.expectBodies("orders")
	w.expectBodies("audit", "kept")
	console.WaitForMatch(`▌local +orders +0`)
}

func TestPasteIsOnlyEverText(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("▌local")

	console.Paste(":queue put orders stray\rq")
	console.WaitFor("Paste ignored")
	console.Press(":")
	console.Paste("queue put orders stray\r")
	console.WaitFor(":queue put orders stray")
	console.Press("esc", "p")
	console.Paste("one\r\ttwo\r")
	console.WaitForMatch(`body\*? +one +│.*\n.*│ +\\ttwo +│(?s:.*)line 3 of 3, column 1`)
	w.expectBodies("orders")
	console.Press("enter")
	console.WaitFor("Done: put")
	w.expectBodies("orders", "one\n\ttwo\n")
}

func TestRefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.open(standard)
	console.Command("queue put ordres")
	console.WaitFor("queue put · local")
	console.Type("precious\r")
	console.WaitFor("queue put:", "precious")
	console.Press("up", "ctrl+u")
	console.Type("orders\r")
	console.WaitFor("Done: put")
	w.expectBodies("orders", "precious")
}

func TestPublishAndTail(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	watcher, publisher := w.open(standard), w.open(standard)
	watcher.Command("topic tail news.>")
	watcher.WaitFor("Listening on news.>")

	publisher.Press("3", "p")
	publisher.WaitFor("topic publish")
	publisher.Press("ctrl+u")
	publisher.Type("news.today\tfirst\r")
	watcher.WaitForMatch(`news\.today .* first`)

	watcher.Press("s")
	watcher.WaitFor("paused, 0 new")
	publisher.WaitFor("Done: publish")
	publisher.Command(`topic publish news.later "second one"`)
	watcher.WaitFor("paused, 1 new")
	watcher.Press("s")
	watcher.WaitFor("following", "second one")

	watcher.Press("p", "up", "backspace")
	watcher.Type("own\tthird\r")
	watcher.WaitForMatch(`news\.own .* third`)
}

func TestUnreachableContextMarksOnlyItsOwnRows(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{{Name: "payments", Depth: backend.CountOf(1204)}}}
	w := newWorld(t, prod.as("prod"), (&remote{hangs: true}).as("silent"))
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("orders", "waiting for silent")
	console.WaitForMatch(`payments +1,204 +–`)

	prod.fail(backend.Errorf(backend.Unreachable, "connection refused").WithHint("check the VPN"))
	w.queue("orders", "new")
	console.Press("ctrl+r")
	console.WaitForMatch(`! prod is stale \d+s: connection refused; check the VPN`)
	console.WaitForMatch(`payments +1,204 .* stale \d+s`)
	if row := console.WaitForMatch(`local +orders +1.*`)[0]; strings.Contains(row, "stale") {
		t.Errorf("a healthy row is marked: %s", row)
	}

	console.Press("g", "p")
	console.WaitFor("Not now: this kind of context cannot put messages")
	prod.fail(nil)
	console.Press("ctrl+r")
	console.WaitGone("stale")
	console.Command("ctx prod")
	console.WaitFor("context prod", "Queues (1)", "payments")
}

func TestReadOnlyConsoleChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "a")
	w.caller.ReadOnly = true
	console := w.open(standard)
	console.WaitFor("▌local", "read-only")
	console.Press("X")
	console.WaitFor("Not allowed", "--read-only")
	w.expectBodies("orders", "a")
}

// A new action gets its key, hint, dialog, progress and cancelling from its declaration alone.
func TestDeclaredActionShowsProgressAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	drain := &admin.Action{
		Command: "queue drain", Label: "drain", Key: "Z", On: []admin.ObjectKind{admin.OnQueue},
		Params: []admin.Param{{Name: "queue", Role: admin.Names(admin.OnQueue), Positional: true, Required: true}},
		Plan: func(_ context.Context, call *admin.Call) (admin.Plan, error) {
			run := func(ctx context.Context) error {
				call.Output.Progress(admin.Progress{Done: 40, Total: backend.CountOf(1000), Text: "40 drained"})
				<-ctx.Done()
				return ctx.Err()
			}
			return admin.Plan{Targets: call.Target(call.Args.Text("queue"), backend.Write), Effect: "drain it", Run: run}, nil
		},
	}
	w := newWorld(t, func(options *admin.Options) { options.Actions = append(options.Actions, drain) })
	w.queue("orders")
	console := w.open(ui.Size{Width: 120, Height: 24}) // a queue has more actions than 80 columns have room to hint at
	console.WaitFor("Z drain")
	console.Press("Z")
	console.WaitFor("[ Cancel ]", "qdesk queue drain orders")
	console.Press("tab", "enter")
	console.WaitFor("40 drained", "40 of 1,000")
	console.Press("esc")
	console.WaitFor("Cancelled while running")
}

func TestADeadLetterQueueIsMarkedAndFoundByItsName(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{
		{Name: "payments-settlement-requests-eu-west-1", Depth: backend.CountOf(1), DeadLetterQueue: "rejects"},
		{Name: "rejects", Depth: backend.CountOf(3)},
	}}
	console := newWorld(t, prod.as("prod")).open(standard)
	console.WaitForMatch(`rejects +3 .*dead letters\s+prod +payments-settlement-requests-eu-west-1 `)
	console.WaitForMatch(`\n enter messages `)
	console.Type("/rejects\r")
	console.WaitFor("1 match")
}

func TestAFormAsksOnlyWhatTheChosenContextTakes(t *testing.T) {
	t.Parallel()
	console := newWorld(t, withContext(t, "sqs", awstest.Start(t).SettingsYAML())).open(ui.Size{Width: 80, Height: 50})
	console.WaitFor("No queues yet")
	console.Press("a", "tab")
	console.WaitFor("‹ local ›", "max-depth")
	console.Press("shift+tab", "shift+tab", "space")
	console.WaitFor("‹ sqs ›", "kms-key")
	console.WaitGone("max-depth")
}
