package ibmmq

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

// InquireQueue gives as much as the login may learn. If that is only the name, it comes with the command's failure.
func (a *administration) InquireQueue(ctx context.Context, name string) (backend.Queue, error) {
	if queue, manager, addressed := strings.Cut(name, "@"); addressed {
		return a.inquireAddressed(ctx, queue, manager)
	}
	definition, err := a.queueDefinition(ctx, name)
	var status backend.Fields
	deadQueue := ""
	if err == nil {
		if typeOf(definition) == localType {
			status, err = a.one(ctx, "read the status of "+name, display("qstatus", name))
		}
		deadQueue = a.deadLetterQueue(ctx)
	} else if definition, err = a.findUndisplayed(ctx, name, err); definition == nil {
		return backend.Queue{}, err
	}
	queue := queueOf(definition, status, deadQueue)
	if err != nil {
		queue.Error = backend.OptionalText(err.Error())
	}
	a.checkDestination(ctx, &queue, definition)
	if len(definition) > 1 || queue.Unchecked == "" {
		return queue, nil
	}
	if backend.KindOf(err) == backend.NotFound {
		queue.Unchecked = fmt.Sprintf("%s is not known on %s, which may find it in its cluster. If not, nothing is put.",
			name, a.manager)
	}
	return queue, err
}

// inquireAddressed reads QUEUE@QMGR, which is how a dead letter names its
// destination. Of another queue manager's queue only the name can be known.
func (a *administration) inquireAddressed(ctx context.Context, queue, manager string) (backend.Queue, error) {
	if err := cmp.Or(mqsc.CheckName("queue", queue), mqsc.CheckName("queue manager", manager)); err != nil {
		return backend.Queue{}, err
	}
	remote := backend.Queue{Name: queue + "@" + manager, Type: "remote", ListsUse: true}
	own := a.manager
	if !mqsc.IsName(own) { // a channel table's group, such as *QM
		definition, err := a.one(ctx, "the queue manager", display("qmgr", ""))
		if a.transport.Bars(err) {
			remote.Unchecked = uninquired(remote.Name, remote.Name)
		} else if err != nil {
			return backend.Queue{}, err
		}
		own = text(definition, "qmname")
	}
	if own == manager {
		return a.InquireQueue(ctx, queue)
	}
	return remote, nil
}

func (a *administration) queueDefinition(ctx context.Context, name string) (backend.Fields, error) {
	if err := mqsc.CheckName("queue", name); err != nil {
		return nil, err
	}
	return a.one(ctx, "queue "+name, display("queue", name))
}

// findQueue is queueDefinition by any means. A definition without a type comes with an error.
func (a *administration) findQueue(ctx context.Context, name string) (backend.Fields, error) {
	definition, err := a.queueDefinition(ctx, name)
	if err != nil {
		return a.findUndisplayed(ctx, name, err)
	}
	return definition, nil
}

// unknownObject is the code of a queue that is missing, and not its queue manager.
const unknownObject = "2085"

// findUndisplayed looks for a queue that DISPLAY QUEUE failed on:
// it may be a cluster's, or the login may run no command.
func (a *administration) findUndisplayed(ctx context.Context, name string, failure error) (backend.Fields, error) {
	if backend.Describe(failure).VendorCode == unknownObject && backend.KindOf(failure) == backend.NotFound {
		if hosted, err := a.one(ctx, "cluster queue "+name, display("qcluster", name)); err == nil {
			return hosted, nil
		}
		// A partial repository learns of a cluster's queue only when a program first opens it.
		if members, err := a.list(ctx, "list the cluster", display("clusqmgr", "*")); len(members) == 0 &&
			backend.KindOf(err) != backend.Denied {
			return nil, failure
		}
	} else if !a.transport.Bars(failure) {
		return nil, failure
	}
	definition, err := a.transport.Look(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case typeOf(definition) == "":
		return definition, failure
	}
	return definition, nil
}
