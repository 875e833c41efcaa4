package views

import (
	"slices"
	"strconv"
	"testing"

	"qdesk/admin"
	"qdesk/admin/demo"
	"qdesk/backend/all"
	"qdesk/nodes/certified"
	"qdesk/ui/uitest"
)

func newDemo(t *testing.T) world {
	t.Helper()
	running, err := demo.Start(t.Context(), all.Drivers())
	check(t, err)
	t.Cleanup(func() { check(t, running.Close()) })
	return world{t, running.Core(), admin.LocalCaller()}
}

// openIncident goes from the demo's queues to the ledger with the backlog.
func openIncident(t *testing.T) (world, *uitest.Console) {
	t.Helper()
	w := newDemo(t)
	console := w.open(standard)
	console.WaitFor("shipping")
	console.Press("4")
	console.WaitForMatch(`billing-in +input +(stopped|failed)`)
	console.Press("enter")
	console.WaitFor("billing-in has no ledger")
	console.Type("/orders-out\r\r")
	console.WaitFor("Ledger of orders-out", "ORDERS.NEW")
	console.Type("/NEW\r")
	console.WaitFor("▌ORDERS.NEW")
	console.WaitForMatch(`BILLING .* offline`)
	return w, console
}

// listener asks the engine for a listener's agreement on ORDERS.NEW.
func (w world) listener(name string) (certified.LedgerRow, *certified.ListenerRow) {
	w.t.Helper()
	client, err := w.core.Nodes(w.t.Context(), w.caller)
	check(w.t, err)
	ledger, err := client.Review(w.t.Context(), "orders-out", "ORDERS.NEW")
	check(w.t, err)
	row := ledger.Rows[0]
	if at := slices.IndexFunc(row.Listeners, func(l certified.ListenerRow) bool { return l.Name == name }); at >= 0 {
		return row, &row.Listeners[at]
	}
	return row, nil
}

func TestIncidentEndsByExpiringAndRemovingTheListener(t *testing.T) {
	t.Parallel()
	w, console := openIncident(t)
	console.Press("enter")
	console.WaitFor("Messages of local/orders-out ORDERS.NEW")
	console.Press("esc", "e")
	seqno := console.WaitForMatch(`seqno\* +(\d+)`)[1]
	console.Press("enter")
	console.WaitFor("unconfirmed by", "[ Cancel ]", "qdesk ledger expire-messages orders-out ORDERS.NEW "+seqno)
	before, _ := w.listener("BILLING")
	console.Type("ORDERS.NEW\r")
	console.WaitFor("Done: ORDERS.NEW ≤ " + seqno)
	console.WaitForMatch(`(?s)Activity.*ORDERS.NEW ≤ \d+: \d+ expired`)
	expired, err := strconv.ParseUint(seqno, 10, 64)
	check(t, err)
	oldest := func(row certified.LedgerRow) uint64 { return row.SeqnoLastSent - row.TotalMsgs + 1 }
	if after, _ := w.listener("BILLING"); oldest(before) > expired || oldest(after) != expired+1 {
		t.Fatalf("the oldest message held went from %d to %d; %d was expired", oldest(before), oldest(after), expired)
	}

	console.Press("j", "r")
	console.WaitFor("Remove BILLING from ORDERS.NEW", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("Done: removed BILLING")
	console.WaitGone("├ BILLING")
	console.WaitForMatch(`ORDERS\.NEW +[\d,]+ +0 +0 B`)
	if _, billing := w.listener("BILLING"); billing != nil {
		t.Errorf("the engine still has %+v", billing)
	}
	console.Press("5")
	console.Type("/source:admin removeListener\r")
	console.WaitFor("removed BILLING")
}

func TestIncidentEndsByStartingTheListener(t *testing.T) {
	t.Parallel()
	w, console := openIncident(t)
	before, _ := w.listener("BILLING")
	console.Press("esc", "esc", "esc", "g", "s")
	console.WaitFor("node start · local/billing-in", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitForMatch(`billing-in +input +running`)
	console.WaitUntil("to see the backlog delivered", func(string) bool {
		_, billing := w.listener("BILLING")
		return billing.LastConfirmed >= before.SeqnoLastSent
	})
}

func TestRemovingALiveListenerOffersDisallow(t *testing.T) {
	t.Parallel()
	w, console := openIncident(t)
	console.Command("removeListener orders-out SHIPPING ORDERS.NEW")
	console.WaitFor("will register again", "Disallow instead")
	console.Press("tab", "tab", "enter")
	console.WaitFor("qdesk ledger disallow-listener orders-out SHIPPING", "[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("Done: disallowed SHIPPING")
	if _, shipping := w.listener("SHIPPING"); shipping != nil {
		t.Errorf("the engine still has %+v", shipping)
	}
}

func TestStoppedNodeSaysWhyItsLedgerCannotChange(t *testing.T) {
	t.Parallel()
	_, console := openIncident(t)
	console.Command("node stop orders-out")
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("orders-out is not running", "Done: stop")
	console.Press("e")
	console.WaitForMatch(`Not now: .*stopped`)
}

func TestLedgerShowsBansAndSweeps(t *testing.T) {
	t.Parallel()
	_, console := openIncident(t)
	console.Press("esc")
	console.Command("ledger disallow-listener orders-out SPY")
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitForMatch(`✗ SPY +0 +disallowed`)
	console.Press("G", "u")
	console.WaitFor("qdesk ledger allow-listener orders-out SPY")
	console.Press("tab", "enter")
	console.WaitFor("Done: allowed SPY")
	console.WaitGone("✗ SPY")
	console.Press("W")
	console.WaitFor("only the subjects that match")
	console.Type("REPLY.>\r")
	console.WaitForMatch(`no subject to sweep|forgot 0 spent subjects`)
}

func TestAGrowingLedgerShowsInTheTrendOfItsNode(t *testing.T) {
	t.Parallel()
	console := newDemo(t).start(standard)
	console.Press("4")
	console.WaitForMatch(`orders-out +output +running .*█ ↑`)
}

// The steps are those of the README.
func TestTheDemosDeadLettersAreMendedAndItsOrderFound(t *testing.T) {
	t.Parallel()
	console := newDemo(t).start(standard)
	console.Type("/orders-dlq\r")
	console.WaitForMatch(`▌.*orders-dlq.*60`)
	console.Press("enter")
	console.WaitForMatch(`(?s)▌ *41 .*no currency.*\n +14 .*429.*\n +5 .*unknown product`)
	console.WaitFor("9.4.1")

	console.Command("find ORD-4711")
	console.WaitForMatch(`orders-dlq .*ORD-4711`)
	console.Command(`queue redrive orders-dlq --grep 'no currency' --canary 3`)
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("came back")
	console.Press("esc")
	console.Command(`queue redrive orders-dlq --grep 'no currency' --rewrite '.currency = "EUR"' --canary 3 --watch 2s`)
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("41 moved")
	console.Press("enter", "2")
	console.WaitForMatch(`orders-dlq +(local +)?19 `)
}
