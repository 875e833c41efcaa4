package ibmmq

import (
	"context"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/transport"
)

// maxHops ends a circle of definitions. A real path is an alias, a remote definition and a queue.
const maxHops = 8

// keepsNothing follows a queue's definition to where its messages would land, and refuses
// a place that would not keep them. A queue that cannot be displayed is not held against it:
// it is usually a cluster's, and MQ itself refuses an alias that leads nowhere.
func (a *administration) keepsNothing(ctx context.Context, definition backend.Fields) error {
	name := text(definition, "queue")
	for range maxHops {
		if err := transport.KeepsNothing(name, definition); err != nil {
			return err
		}
		var next string
		switch manager := text(definition, "rqmname"); typeOf(definition) {
		case "alias":
			next = text(definition, "target")
		case "remote":
			if manager == a.manager || strings.TrimSpace(manager) == "" {
				next = text(definition, "rname")
			}
		}
		if next == "" {
			break
		}
		definition, _ = a.queueDefinition(ctx, next)
	}
	return nil
}
