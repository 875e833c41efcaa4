package actions

import (
	"fmt"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

// where names an object with its context, unless that is local.
func where(call *admin.Call, object string) string {
	if call.Context == config.Local {
		return object
	}
	return object + " on " + call.Context
}

func warnings(cost backend.Cost) []string {
	if cost.Warning == "" {
		return nil
	}
	return []string{cost.Warning}
}

// contents says how many messages a queue holds, hidden ones included.
func contents(queue backend.Queue) string {
	if !queue.Depth.Known {
		return "an unknown number of messages"
	}
	text := admin.Plural(transfer.Total(queue), "message")
	if queue.InFlight.N > 0 {
		text += fmt.Sprintf(" (%d in flight)", queue.InFlight.N)
	}
	return text
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return backend.UnknownText
	}
	return t.Local().Format(time.DateTime)
}
