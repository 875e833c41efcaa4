package ibmmq

import (
	"strings"

	"qdesk/backend"
)

// signsOf reads a queue's definition and status. The time of the last get is blank without monitoring.
func signsOf(all backend.Fields) backend.Signs {
	signs := backend.Signs{
		Transmits: text(all, "usage") == "XMITQ",
		Triggered: all.Get("trigger") == backend.Bool(true) || text(all, "trigger") == "YES",
		Progress:  strings.TrimSpace(text(all, "lgetdate") + " " + text(all, "lgettime")),
	}
	if count(all, "bothresh").N > 0 {
		signs.BackoutQueue = text(all, "boqname")
	}
	return signs
}
