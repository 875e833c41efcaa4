package views

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/backend/aws/awstest"
)

func TestAChangeToProductionShowsItsPlanAfterTheForm(t *testing.T) {
	t.Parallel()
	_, server, console := twoContexts(t, func(o *admin.Options) { o.Settings.Contexts[1].Production = true })
	server.CreateQueue("dlq", nil)
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dlq", 3)})
	dead := awstest.Message{Body: "late", DeadLetterSource: awstest.QueueARN("orders")}
	server.Put("dlq", dead, dead)
	console.Press("ctrl+r")
	console.Type("/dlq\r")
	console.WaitForMatch(`▌cloud +PROD +dlq`)

	console.Press("R", "enter")
	console.WaitFor("PRODUCTION: cloud", "Redrive 2 messages from dlq on cloud to orders", "[ Cancel ]")
	console.Press("enter")
	console.WaitFor("Cancelled; nothing was changed")
	console.Type("phello\r")
	console.WaitFor("PRODUCTION: cloud", "[ Cancel ]")
	console.Press("enter")
	console.WaitGone("[ Cancel ]")
	expectVisible(t, server, "dlq", 2)

	console.Press("R", "enter")
	agree(console)
	console.WaitFor("Done:")
	expectVisible(t, server, "orders", 2)
}

func TestABulkTransferShowsItsCountAndDestination(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("from", "a", "b")
	w.queue("to")
	dump := filepath.Join(t.TempDir(), "d")
	check(t, os.WriteFile(dump, []byte(`{"body":"c"}`), 0o600))
	console := w.open(standard)
	for line, effect := range map[string]string{
		"queue move from to":    "Move 2 messages from from to to",
		"queue copy from to":    "Copy 2 messages from from to to",
		"queue load to " + dump: "Load 1 message from",
	} {
		console.Command(line)
		console.WaitFor(effect, "[ Cancel ]")
		console.Press("enter")
		console.WaitGone("[ Cancel ]")
	}
	w.expectBodies("from", "a", "b")
	w.expectBodies("to")
}

func TestALongPlanCanBeReadWholeAndOpensOnCancel(t *testing.T) {
	t.Parallel()
	action := &admin.Action{Command: "ponder", Plan: func(context.Context, *admin.Call) (admin.Plan, error) {
		return admin.Plan{
			Ask: true, Effect: strings.Repeat("effect ", 30) + "first-end", Warnings: []string{strings.Repeat("warning ", 220) + "last-end"},
			Run: func(context.Context) error { t.Error("it ran"); return nil },
		}, nil
	}}
	console := newWorld(t, func(o *admin.Options) { o.Actions = append(o.Actions, action) }).open(standard)
	console.Command("ponder")
	console.WaitFor("first-end", "more lines", "[ Cancel ]")
	console.Press("pgdown")
	console.WaitFor("last-end", "[ Cancel ]")
	console.Press("enter")
	console.WaitFor("Cancelled; nothing was changed")
}

func TestTypingReplacesASuggestion(t *testing.T) {
	t.Parallel()
	_, console := openIncident(t)
	for want, edit := range map[string]func(){
		`7`:    func() { console.Type("7") },
		`8`:    func() { console.Paste("8") },
		`\d+x`: func() { console.Press("right", "x") },
		`\d+y`: func() { console.Press("backspace", "y") },
	} {
		console.Press("e")
		console.WaitForMatch(`seqno\* +\d\d+ `)
		edit()
		console.WaitForMatch(`seqno\* +` + want + ` `)
		console.Press("esc")
		console.WaitGone("seqno*")
	}
}
