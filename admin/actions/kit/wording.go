package kit

import (
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

// Where names an object with its context, unless that is local.
func Where(call *admin.Call, object string) string {
	if call.IsLocal() {
		return object
	}
	return object + " on " + call.Context
}

// Warnings has the cost's warning, if there is one.
func Warnings(cost backend.Cost) []string {
	if cost.Warning == "" {
		return nil
	}
	return []string{cost.Warning}
}

// Contents says how many messages a queue holds, hidden ones included.
func Contents(queue backend.Queue) string {
	if !queue.Depth.Known {
		return "an unknown number of messages"
	}
	text := admin.Plural(transfer.Total(queue), "message")
	if queue.InFlight.N > 0 {
		text += fmt.Sprintf(" (%d in flight)", queue.InFlight.N)
	}
	return text
}

// TimeCell is a time in the local zone, as a table cell.
func TimeCell(t time.Time) string {
	if t.IsZero() {
		return backend.UnknownText
	}
	return t.Local().Format(time.DateTime)
}

// NoUndo is the warning of a removal that keeps no copy.
const NoUndo = "There is no undo: the messages are not kept in the trash."

// CloseBin ends a bin, and tells the operator how to get its messages back.
func CloseBin(call *admin.Call, bin *trash.Bin) {
	if err := bin.Close(); err != nil {
		call.Notef("warning: the copies are in the trash, but its entry was not closed: %v", err)
	}
	if id := bin.ID(); id != "" {
		call.Notef("a copy is in the trash: qdesk trash restore %s", id)
	}
}
