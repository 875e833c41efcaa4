package host

import (
	"context"
	"fmt"
	"sync/atomic"

	"qdesk/backend"
	"qdesk/nodes/node"
)

// traceSource is the source of a trace's entries in the activity log.
const traceSource = "TRACE"

// traces are the switches of a running node.
type traces struct{ user, service atomic.Bool }

func (t *traces) change(_ context.Context, change node.TraceSwitch) (node.Trace, error) {
	if change.Which.User {
		t.user.Store(change.On)
	}
	if change.Which.Service {
		t.service.Store(change.On)
	}
	return node.Trace{User: t.user.Load(), Service: t.service.Load()}, nil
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
