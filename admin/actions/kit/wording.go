package kit

import (
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

// Where names an object with its context, unless that is local.
func Where(call *admin.Call, object string) string {
	if call.IsLocal() {
		return object
	}
	return object + " on " + call.Context
}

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

func TimeCell(t time.Time) string {
	if t.IsZero() {
		return backend.UnknownText
	}
	return t.Local().Format(time.DateTime)
}
