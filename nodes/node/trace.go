package node

import (
	"context"
	"fmt"
	"sync/atomic"

	"qdesk/backend"
)

// traceSource is the source of a trace's entries in the activity log.
const traceSource = "TRACE"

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

type traceSwitch struct {
	Which Trace `json:"which"`
	On    bool  `json:"on"`
}

const traceCommand command[traceSwitch, Trace] = "trace"

// SwitchTrace turns some traces of a running node on or off, and returns those that are on.
func (c *Client) SwitchTrace(ctx context.Context, name string, which Trace, on bool) (Trace, error) {
	return ask(ctx, c, name, traceCommand, traceSwitch{which, on})
}

// traces are the switches of a running node.
type traces struct{ user, service atomic.Bool }

func (t *traces) change(_ context.Context, change traceSwitch) (Trace, error) {
	if change.Which.User {
		t.user.Store(change.On)
	}
	if change.Which.Service {
		t.service.Store(change.On)
	}
	return Trace{User: t.user.Load(), Service: t.service.Load()}, nil
}

func (n *Node) traceUser(step, format string, args ...any) {
	if n.traces.user.Load() {
		n.trace("USER."+step, fmt.Sprintf(format, args...))
	}
}

func (n *Node) traceService(step, format string, args ...any) {
	if n.traces.service.Load() {
		n.trace("SERVICE."+step, fmt.Sprintf(format, args...))
	}
}

// trace passes by the selection of advisories, since the operator asked for it by name.
func (n *Node) trace(name, summary string) {
	n.log.Add(backend.Entry{
		Class: backend.ClassInfo, Source: traceSource, Name: name, Summary: summary,
		Context: backend.OptionalText(n.host.EngineName), Node: backend.OptionalText(n.name), Task: "Trace",
	})
}
