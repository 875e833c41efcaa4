package views

import (
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/backend"
)

func fullQueue(name string) backend.Queue {
	return backend.Queue{Name: name, Depth: backend.CountOf(5000), MaxDepth: backend.CountOf(5000)}
}

func TestIncidentIsMendedFromTheFirstScreenInThreeKeys(t *testing.T) {
	t.Parallel()
	w := newDemo(t)
	console := w.start(standard)
	console.WaitForMatch(`SUMMARY *\n▌.*BILLING`)
	console.WaitFor("qdesk node start billing-in")
	before, billing := w.listener("BILLING")
	if billing.Unconfirmed == 0 {
		t.Fatalf("nothing is held for %+v", billing)
	}

	console.Press("f")
	console.WaitFor("node start · local/billing-in", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitUntil("to see the backlog delivered", func(string) bool {
		_, billing := w.listener("BILLING")
		return billing.Online && billing.LastConfirmed >= before.SeqnoLastSent
	})
	console.WaitGone("qdesk node start billing-in")
}

func TestAFindingOnANodeLeadsToItsLedger(t *testing.T) {
	t.Parallel()
	console := newDemo(t).start(standard)
	console.WaitForMatch(`▌.*BILLING`)
	console.Press("enter")
	console.WaitFor("Ledger of orders-out", "ORDERS.NEW")
}

func TestAFindingLeadsToItsQueue(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{{Name: "audit"}, fullQueue("payments"), fullQueue("refunds")}}
	console := newWorld(t, prod.as("prod")).start(standard)
	console.WaitForMatch(`▌critical +prod +payments`)
	console.Press("enter")
	console.WaitFor("Queues (3)")
	console.WaitForMatch(`▌prod +payments`)
	console.Press("esc")
	console.WaitForMatch(`▌critical +prod +payments`)
}

func TestOverviewWaitsForNoContext(t *testing.T) {
	t.Parallel()
	down := &remote{err: backend.Errorf(backend.Unreachable, "connection refused")}
	w := newWorld(t, down.as("live"), (&remote{hangs: true}).as("silent"), func(options *admin.Options) {
		options.Settings.Contexts[1].Production = true
	})
	console := w.start(standard)
	console.WaitForMatch(`local +reachable +\d+s ago +0 *\n live +PROD +unreachable.*\n silent +waiting`)
	if strings.Contains(console.Screen(), "Nothing is wrong") {
		t.Errorf("all is called well:\n%s", console.Screen())
	}
	console.Press("!")
	console.WaitFor("Errors", "connection refused")
}

func TestCalmOverviewSaysWhatToDoNext(t *testing.T) {
	t.Parallel()
	newWorld(t).start(standard).WaitFor("No systems are set up yet", ":context add", "qdesk demo")
	newWorld(t, (&remote{}).as("prod")).start(standard).WaitFor("Nothing is wrong", "qdesk check")
}

func TestAMutedFindingGoesLast(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{fullQueue("payments"), fullQueue("refunds")}}
	console := newWorld(t, prod.as("prod")).start(standard)
	console.WaitForMatch(`▌critical +prod +payments`)
	console.Press("M")
	console.WaitFor("mute · prod")
	console.Press("enter")
	console.WaitForMatch(`critical +prod +refunds.*\n▌muted +prod +payments`)
	console.WaitGone("mute · prod")
	console.Press("U")
	console.WaitForMatch(`▌critical +prod +payments.*\n critical +prod +refunds`)
}
