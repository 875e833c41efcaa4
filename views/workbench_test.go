package views

import (
	"bytes"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/rv/rvtest"
	"qdesk/codec/tibrv"
)

func onDaemon(t *testing.T) (*rvtest.Daemon, func(*admin.Options)) {
	daemon := rvtest.Start(t)
	return daemon, func(options *admin.Options) {
		options.Settings.Contexts = append(options.Settings.Contexts, config.Context{Name: "floor", Type: "rv", Connection: daemon.Settings()})
	}
}

func TestAReceivedMessageIsChangedAndSentAgainWithItsTypes(t *testing.T) {
	t.Parallel()
	order := func(quantity uint64) []byte {
		field := tibrv.Uint("qty", tibrv.TypeU16, quantity)
		field.ID = 9
		body, err := tibrv.Append(nil, tibrv.Message{tibrv.Opaque("key", []byte{0xff}), field})
		check(t, err)
		return body
	}
	daemon, withDaemon := onDaemon(t)
	console := newWorld(t, withDaemon).open(standard)
	console.Command("topic tail ORDERS.> -c floor")
	backendtest.Eventually(t, "the tail", func() bool { return daemon.Listens("ORDERS.>") == 1 })
	daemon.Publish("ORDERS.NEW", order(5))
	console.WaitFor("SENT", "qty=5")
	listener, err := daemon.Connect(t).Tail(t.Context(), "ORDERS.NEW")
	check(t, err)

	console.Press("e")
	console.WaitFor("topic publish · floor", `"qty": 5`)
	console.Press("down", "down", "ctrl+e")
	console.Type("0")
	console.WaitFor(`"qty": 50`)
	console.Press("enter")
	console.WaitFor("qty=50", "Done: publish")
	got, err := listener.Next(t.Context())
	if err != nil || !bytes.Equal(got.Body, order(50)) {
		t.Errorf("got %q, %v", got.Body, err)
	}

	console.Command("topic publish ORDERS.OLD --field n:I8=3 -c floor")
	console.WaitFor("n=3")
}

func TestTheTreeOfSubjectsKeepsItsCursorAndOpensATail(t *testing.T) {
	t.Parallel()
	daemon, withDaemon := onDaemon(t)
	console := newWorld(t, withDaemon).open(standard)
	console.Command("topic traffic T.> --every 100ms -c floor")
	console.WaitFor("Traffic of floor/T.>")
	daemon.Publish("T.B", []byte("one"))
	daemon.Publish("T.C", []byte("two"))
	console.WaitFor("Traffic of floor/T.> (3)", "MSG/S", "LISTENERS", "one")
	console.Press("down")
	console.WaitForMatch(`▌ +T.B`)
	daemon.Publish("T.A", []byte("three"))
	console.WaitFor("three")
	console.Press("t")
	console.WaitFor("Messages of floor/T.B")
	console.Press("esc")
	daemon.Publish("T.D", []byte("four"))
	console.WaitFor("Traffic of floor/T.> (5)")
}
