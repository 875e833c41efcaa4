package views

import (
	"testing"

	"qdesk/backend"
)

func TestTheHandOverIsAPageEvenWhenAPartIsUnread(t *testing.T) {
	t.Parallel()
	prod := &remote{queues: []backend.Queue{fullQueue("payments"), {Name: "refunds", Error: "no permission"}}}
	console := newWorld(t, prod.as("prod")).start(standard)
	console.WaitForMatch(`critical +prod +payments`)
	console.Command("mute prod/queue-full/payments --reason migration")
	console.WaitFor("is muted until")
	console.Command("mutes")
	console.WaitForMatch(`prod/queue-full/pa.* migration`)
	console.Command("report")
	console.WaitFor("# Hand-over", "## Open findings", "Could not be read:")
	console.WaitGone("Partly done")
}
