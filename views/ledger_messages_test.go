package views

import (
	"fmt"
	"testing"

	"qdesk/backend"
)

func TestHeldMessagesArePagedAndExpiredUpToTheCursor(t *testing.T) {
	t.Parallel()
	w, console := openIncident(t)
	client, err := w.core.Nodes(t.Context(), w.caller)
	check(t, err)
	console.Command("addListener orders-out BILLING BULK")
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("Done: added BILLING")
	messages := make([]backend.Message, 1003)
	for i := range messages {
		messages[i].Body = fmt.Appendf(nil, "bulk-%d.", i+1)
	}
	for _, sent := range client.Send(t.Context(), "orders-out", "BULK", messages) {
		check(t, sent.Err)
	}

	console.Command("ledger messages orders-out BULK")
	console.WaitFor("bulk-1.", "next page", "expire to here")
	console.Press("]")
	console.WaitFor("bulk-1001.", "bulk-1003.")
	console.WaitGone("next page")
	console.Press("j", "e")
	console.WaitFor("Expire 1,002 messages", "qdesk ledger messages orders-out BULK --up-to 1002")
	console.Type("BULK\r")
	console.WaitFor("1002 expired", "bulk-1003.")
	console.WaitGone("bulk-1002.")

	console.Command("removeListener orders-out BILLING BULK")
	console.WaitFor("See them", "[ Cancel ]")
	console.Press("shift+tab", "enter")
	console.WaitFor("orders-out BULK for BILLING alone", "bulk-1003.")
	ledger, err := client.Review(t.Context(), "orders-out", "BULK")
	check(t, err)
	if row := ledger.Rows[0]; row.TotalMsgs != 1 || len(row.Listeners) != 1 {
		t.Errorf("after a look the ledger has %+v", row)
	}
}
