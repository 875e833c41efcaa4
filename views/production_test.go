package views

import (
	"testing"

	"qdesk/admin"
	"qdesk/nodes/node"
)

func TestProductionShowsWithoutColour(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("scratch").as("dev"), func(o *admin.Options) { o.Settings.Contexts[0].Production = true })
	w.queue("orders", "a")
	console := w.open(standard, "NO_COLOR=1")
	console.WaitFor("scratch", "orders")
	console.Press("g")
	console.WaitForMatch(`(?s)PRODUCTION.*▌local +PROD +orders.*dev +scratch`)
	console.WaitFor("/ filter")
	console.Press("j")
	console.WaitGone("PRODUCTION")

	console.Press("a")
	console.WaitFor("queue create", "‹ dev ›")
	console.Press("shift+tab", "space")
	console.WaitFor("PRODUCTION: local")
	console.Press("esc")
	console.WaitGone("PRODUCTION")
	console.Command("queue put orders b -c local")
	console.WaitFor("PRODUCTION: local", "[ Cancel ]")
	w.expectBodies("orders", "a")
}

func TestTheBadgeIsAboutTheScreenOnTop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("scratch").as("dev"), func(o *admin.Options) { o.Settings.Contexts[0].Production = true })
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("orders", "scratch")
	console.Press("g")
	console.WaitForMatch(`1 Overview +2 Queues +3 Topics .*PRODUCTION`)
	console.Command("channels")
	console.WaitFor("No channels")
	console.WaitGone("PRODUCTION")

	console.Press("esc", "G")
	console.WaitFor("▌dev")
	console.Command("queue inquire orders -c local")
	console.WaitFor("queue inquire · local/orders", "PRODUCTION")
}

func TestANodeThatFeedsProductionIsProduction(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).as("live"), func(o *admin.Options) {
		o.Settings.Contexts[1].Production = true
		o.Settings.Nodes = map[string]node.Settings{
			"feeder": {Kind: node.Input, Subject: "A", To: &node.Destination{Context: "live", Queue: "a"}},
			"other":  {Kind: node.Input, Subject: "A", To: &node.Destination{Queue: "a"}},
		}
	})
	console := w.start(standard)
	console.Press("4")
	console.WaitForMatch(`(?s)PRODUCTION.*▌feeder +PROD +input.*\n other +input`)
	console.Press("s")
	console.WaitFor("node start", "PRODUCTION: live")
}
