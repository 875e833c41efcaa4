package backend

import "context"

// QueueNames lists the names of a system's queues in the cheapest way that it has.
func QueueNames(ctx context.Context, conn Conn) ([]string, error) {
	if namer, ok := conn.(QueueNamer); ok {
		return namer.QueueNames(ctx)
	}
	lister, err := As[QueueLister](conn, "list queues")
	if err != nil {
		return nil, err
	}
	queues, err := lister.ListQueues(ctx)
	names := make([]string, len(queues))
	for i := range queues {
		names[i] = queues[i].Name
	}
	return names, err
}
