package views

import (
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/ibmmq/rest/resttest"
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
	console := newWorld(t).start(standard)
	console.WaitFor("No systems are set up yet", ":context add", "qdesk demo")
	if screen := console.Screen(); strings.Count(screen, ":context add") > 1 {
		t.Errorf("the advice is repeated:\n%s", screen)
	}
	newWorld(t, (&remote{}).as("prod")).start(standard).WaitFor("Nothing is wrong", "qdesk check")
}

func TestAMutedFindingGoesLast(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{fullQueue("payments"), fullQueue("refunds")}}
	console := newWorld(t, prod.as("prod")).start(standard)
	console.WaitForMatch(`▌critical +prod +payments`)
	if screen := console.Screen(); strings.Contains(screen, "U unmute") {
		t.Errorf("a finding that is not muted offers to be unmuted:\n%s", screen)
	}
	console.Press("M")
	console.WaitFor("mute · prod")
	console.Press("enter")
	console.WaitForMatch(`critical +prod +refunds.*\n▌muted +prod +payments`)
	console.WaitGone("mute · prod")
	console.WaitFor("U unmute")
	console.Press("U")
	console.WaitForMatch(`▌critical +prod +payments.*\n critical +prod +refunds`)
}

func TestFindingsAreCountedAndNamesKnownWhileAnotherViewIsOpen(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{fullQueue("payments"), fullQueue("refunds")}}
	console := newWorld(t, prod.as("prod")).start(standard)
	console.WaitForMatch(`▌critical +prod +payments`)
	console.Press("5")
	console.WaitFor("1 Overview (2)")
	console.Type(":queue inquire ref\t")
	console.WaitFor(":queue inquire refunds")
	prod.hold("payments", "refunds")
	console.WaitGone("Overview (2)")
}

func TestFindingsLeadToTopicsChannelsAndContexts(t *testing.T) {
	t.Parallel()
	server := resttest.Start(t)
	server.Manager.Must(t, "DEFINE CHANNEL(A.FIRST) CHLTYPE(SVRCONN)", "DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(QM2)",
		"DEFINE TOPIC(NEWS) TOPICSTR('news')", "DEFINE TOPIC(PRICES) TOPICSTR('prices')")
	server.Manager.SetChannelStatus(t, "TO.QM2", "RETRYING")
	down := &remote{err: backend.Errorf(backend.Unreachable, "connection refused")}
	console := newWorld(t, down.as("far"), withContext(t, "qm1", server.Settings())).start(standard)
	console.WaitFor("Findings (4)")

	console.Press("enter")
	console.WaitFor("› far: unreachable", "connection refused")
	console.Press("f")
	console.WaitFor("Context test of far")
	console.Press("1", "j", "enter")
	console.WaitForMatch(`▌qm1 +TO.QM2 +sdr +retrying`)
	console.Press("esc", "G", "enter")
	console.WaitForMatch(`(?s)Topics \(2\).*▌qm1 +prices`)
}
