package ibmmq

import (
	"context"
	"fmt"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
)

// maxHops ends a circle of definitions. A real path is an alias, a remote definition and a queue.
const maxHops = 8

// checkDestination follows a queue's definition to where its messages would land, and notes in
// the queue that the place would not keep them, or that this cannot be told. It goes no further
// than this queue manager.
func (a *administration) checkDestination(ctx context.Context, queue *backend.Queue, definition backend.Fields) {
	for range maxHops {
		if queue.KeepsNothing = transport.KeepsNothing(queue.Name, definition); queue.KeepsNothing != nil {
			return
		}
		next := a.nextHop(definition)
		if next == "" {
			if typeOf(definition) == "" && !definition.Get(transport.ElsewhereKey).Known() {
				queue.Unchecked = uninquired(queue.Name, text(definition, "queue"))
			}
			return
		}
		var err error
		// What is not there is a cluster's, or else MQ itself refuses the put.
		if definition, err = a.findQueue(ctx, next); backend.KindOf(err) == backend.NotFound {
			return
		} else if definition == nil {
			definition.Add("queue", backend.Text(next))
		}
	}
}

// nextHop is the queue of this queue manager that a definition leads to, or "".
func (a *administration) nextHop(definition backend.Fields) string {
	switch manager := text(definition, "rqmname"); {
	case definition.Get(transport.ElsewhereKey).Known():
		return ""
	case typeOf(definition) != "remote":
		return text(definition, "target")
	case manager == a.manager || strings.TrimSpace(manager) == "":
		return text(definition, "rname")
	}
	return ""
}

func uninquired(name, reached string) string {
	if reached != name {
		name += " leads to " + reached + ", which"
	}
	return fmt.Sprintf("%s cannot be inquired, so it is not known to keep messages. "+
		"A temporary queue, a model queue or an alias of a topic would take them and lose them.", name)
}
