package views

import (
	"slices"
	"testing"

	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/codec/mq"
	"qdesk/ui"
)

func TestOnCallForAQueueManager(t *testing.T) {
	t.Parallel()
	server := resttest.Start(t)
	manager := server.Manager
	manager.Must(t, "DEFINE QLOCAL(ORDERS) MAXDEPTH(10) PUT(DISABLED)", "DEFINE QLOCAL('orders') DESCR('the small one')",
		"DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(QM2)")
	manager.PutText(t, "ORDERS", "one", "two")
	manager.SetChannelStatus(t, "TO.QM2", "RETRYING")
	console := newWorld(t, withContext(t, "qm1", server.Settings())).open(ui.Size{Width: 90, Height: 24})

	console.WaitFor("Queues (2)", "WRITERS", "put inhibited")
	console.WaitForMatch(`▌qm1 +ORDERS +local +2 +10 `)
	console.Resize(standard)
	console.WaitGone("WRITERS")
	console.WaitFor("TREND", "put inhibited")
	console.Press("I")
	console.WaitFor("refuse puts; false allows them again")
	console.Press("esc")
	console.WaitGone("refuse puts")
	console.Press(".")
	console.WaitFor("SYSTEM.")
	console.Press(".")
	console.WaitFor("Queues (2)")

	// The quotes reach MQ, which would otherwise fold the name into the other queue's.
	console.Command("mqsc DISPLAY QLOCAL('orders')")
	console.WaitFor("DESCR(the small one)")
	console.Press("esc")
	console.Command("mqsc CLEAR QLOCAL(ORDERS)")
	console.WaitFor("[ Cancel ]", "CLEAR QLOCAL(ORDERS) on qm1")
	console.Press("enter")
	console.WaitFor("nothing was changed")
	if bodies := manager.Bodies(t, "ORDERS"); len(bodies) != 2 {
		t.Fatalf("ORDERS holds %q", bodies)
	}

	// A password is neither in the dialog nor recalled.
	console.Command("mqsc ALTER CHL(TO.QM2) PASSWORD('hunter2')")
	console.WaitFor("[ Cancel ]", "PASSWORD(…)")
	console.Press("enter")
	console.WaitGone("[ Cancel ]")
	console.Press(":", "up")
	console.WaitFor("mqsc CLEAR QLOCAL(ORDERS)")
	console.Press("esc")
	console.WaitGone("mqsc CLEAR QLOCAL(ORDERS)")

	console.Command("channels")
	console.WaitForMatch(`▌qm1 +TO.QM2 +sdr +retrying`)
	console.Press("S")
	agree(console)
	console.WaitForMatch(`▌qm1 +TO.QM2 +sdr +stopped`)
}

func TestAMessageBehindOneWithItsIDIsNotTakenForThatOne(t *testing.T) {
	t.Parallel()
	server := resttest.Start(t)
	server.Manager.Must(t, "DEFINE QLOCAL(ORDERS)")
	md := mq.NewDescriptor()
	md.Format = mq.FormatString
	md.MsgID = server.Manager.Put(t, "ORDERS", md, []byte("first"))
	md.CorrelID[0] = 1
	server.Manager.Put(t, "ORDERS", md, []byte("twin"))
	console := newWorld(t, withContext(t, "qm1", server.Settings())).open(standard)
	console.Command("queue browse ORDERS -c qm1 --grep twin")
	console.WaitFor("Messages of qm1/ORDERS", "twin")
	console.Press("ctrl+d")
	agree(console)
	console.WaitFor("Messages of qm1/ORDERS (0)")
	if left := server.Manager.Bodies(t, "ORDERS"); !slices.Equal(left, []string{"first"}) {
		t.Errorf("ORDERS has %q", left)
	}
}
