package views

import (
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend/backendtest"
	"qdesk/backend/rv/rvtest"
)

func TestTailADaemonThroughAnOutage(t *testing.T) {
	t.Parallel()
	daemon := rvtest.Start(t)
	_, err := daemon.Connect(t).Tail(t.Context(), "ORDERS.>")
	check(t, err)
	w := newWorld(t, func(options *admin.Options) {
		options.Settings.Contexts = append(options.Settings.Contexts, config.Context{Name: "floor", Type: "rv", Connection: daemon.Settings()})
	})
	bothListen := func() bool { return daemon.Listens("ORDERS.>") == 2 }

	console := w.open(standard)
	console.WaitFor("connected to the daemon")
	console.Press("3")
	console.WaitForMatch(`▌floor +ORDERS.> +1`)
	console.Press("enter")
	backendtest.Eventually(t, "the tail", bothListen)
	daemon.Publish("ORDERS.NEW", []byte("order 7"))
	console.WaitFor("ORDERS.NEW", "order 7")

	daemon.Stop()
	daemon.Resume()
	backendtest.Eventually(t, "the tail to listen again", bothListen)
	daemon.Publish("ORDERS.NEW", []byte("order 8"))
	console.WaitFor("order 8")
	console.Press("5")
	console.WaitFor("lost the daemon")
}
