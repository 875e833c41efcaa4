package node

import "context"

// Trace says which traces are meant, or on. Neither ever logs a body or an attribute.
type Trace struct {
	// User trace follows each message to its outcome.
	User bool `json:"user"`
	// Service trace shows the node's own steps.
	Service bool `json:"service"`
}

func (t Trace) String() string {
	switch {
	case t.User && t.Service:
		return "user and service trace"
	case t.User:
		return "user trace"
	case t.Service:
		return "service trace"
	}
	return "no trace"
}

// TraceSwitch turns some traces on or off.
type TraceSwitch struct {
	Which Trace `json:"which"`
	On    bool  `json:"on"`
}

// TraceCommand answers with the traces that are on.
const TraceCommand command[TraceSwitch, Trace] = "trace"

// SwitchTrace turns some traces of a running node on or off, and returns those that are on.
func (c *Client) SwitchTrace(ctx context.Context, name string, which Trace, on bool) (Trace, error) {
	return ask(ctx, c, name, TraceCommand, TraceSwitch{which, on})
}
