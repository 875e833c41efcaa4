package node

import (
	"context"
	"fmt"
	"math"
	"time"

	"qdesk/admin/certified"
	"qdesk/backend"
)

// roomPoll is how often a full event queue is looked at.
const roomPoll = 20 * time.Millisecond

// reliableInlet hears what is published while it listens, and has nothing to confirm.
// It fills the event queue while the node delivers.
type reliableInlet struct {
	backend.Tail
	queue   *eventQueue
	arrived chan struct{}
	failed  chan error
	stop    context.CancelFunc
	stopped chan struct{}
}

func openReliableInlet(ctx context.Context, n *Node) (inlet, error) {
	tailer, err := backend.As[backend.Tailer](n.transport, "listen on subjects")
	if err != nil {
		return nil, err
	}
	if tailer.TailCost() != (backend.Cost{}) {
		return nil, invalid("listening on %s would change it: subscribe a queue to the topic, and read that with a receive node", n.settings.ContextName())
	}
	tail, err := tailer.Tail(ctx, n.settings.Subject)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &reliableInlet{tail, n.events, make(chan struct{}, 1), make(chan error), stop, make(chan struct{})}
	go r.listen(ctx)
	return r, nil
}

func (r *reliableInlet) listen(ctx context.Context) {
	defer close(r.stopped)
	for ctx.Err() == nil {
		if !r.queue.hasRoom() {
			_ = backend.Pause(ctx, roomPoll)
			continue
		}
		message, err := r.Tail.Next(ctx)
		if err != nil {
			select {
			case r.failed <- err:
			case <-ctx.Done():
			}
			continue
		}
		r.queue.push(certified.Delivery{Subject: message.Details.Get(backend.TopicDetail).String(), Message: message})
		select {
		case r.arrived <- struct{}{}:
		default:
		}
	}
}

func (r *reliableInlet) Next(ctx context.Context) ([]certified.Delivery, error) {
	for {
		if batch := r.queue.pop(1); len(batch) > 0 {
			return batch, nil
		}
		select {
		case <-r.arrived:
		case err := <-r.failed:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (*reliableInlet) Confirm(context.Context, ...certified.Delivery) error { return nil }

func (r *reliableInlet) Close() error {
	r.stop()
	<-r.stopped
	if left := len(r.queue.pop(math.MaxInt)); left > 0 {
		r.queue.node.announce(backend.ClassError, "DESTINATION.LOST",
			fmt.Sprintf("the node ended with reliable messages in its event queue, and they are lost: %d", left), nil)
	}
	return r.Tail.Close()
}
