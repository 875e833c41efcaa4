package host

import (
	"context"
	"crypto/rand"
	"math"
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// A tail does not say what its buffer holds, so an ending node reads it in rounds, until
// two in a row bring nothing. Rounds are counted, not time, so that a stalled process misses none.
const (
	restRound  = 25 * time.Millisecond
	restRounds = 40
)

// reliableInlet hears what is published while it listens, and has nothing to confirm.
// It fills the event queue while the node delivers.
type reliableInlet struct {
	backend.Tail
	queue *eventQueue
	// batch is how many messages Next takes off the queue.
	batch    int
	overflow func([]certified.Delivery)
	arrived  chan struct{}
	failed   chan error
	stop     context.CancelFunc
	stopped  chan struct{}
	closeErr error
}

func openReliableInlet(ctx context.Context, n *Node, overflow func([]certified.Delivery), batches bool) (inlet, error) {
	tailer, err := backend.As[backend.Tailer](n.transport, "listen on subjects")
	if err != nil {
		return nil, err
	}
	if backend.FeaturesOf(tailer).TailCost != (backend.Cost{}) {
		return nil,
			invalid("listening on %s would change it: subscribe a queue to the topic, and read that with a receive node",
				n.settings.ContextName())
	}
	tail, err := tailer.Tail(ctx, n.settings.Subject)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &reliableInlet{
		Tail: tail, queue: n.events, batch: 1, overflow: overflow,
		arrived: make(chan struct{}, 1), failed: make(chan error), stop: stop, stopped: make(chan struct{}),
	}
	// What is in hand has left the queue, so a policy that discards could not count it.
	if batches && n.events.limit.PolicyInUse() == node.DiscardNone {
		r.batch = inputBatch
	}
	go r.listen(ctx)
	return r, nil
}

func (r *reliableInlet) listen(ctx context.Context) {
	defer close(r.stopped)
	for ctx.Err() == nil {
		delivery, err := r.hear(ctx)
		if err != nil {
			select {
			case r.failed <- err:
			case <-ctx.Done():
			}
			continue
		}
		if !r.queue.hasRoom() {
			r.overflow([]certified.Delivery{delivery})
			continue
		}
		r.queue.push(delivery)
		backend.Wake(r.arrived)
	}
}

func (r *reliableInlet) hear(ctx context.Context) (certified.Delivery, error) {
	message, err := r.Tail.Next(ctx)
	return certified.Delivery{
		ID: rand.Text(), Subject: message.Details.Get(backend.TopicDetail).String(), Message: message,
	}, err
}

func (r *reliableInlet) Next(ctx context.Context) ([]certified.Delivery, error) {
	for {
		if batch := r.queue.pop(r.batch); len(batch) > 0 {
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

// Rest returns the event queue, and then the subscription's buffer, which is smaller than the queue can be.
func (r *reliableInlet) Rest() []certified.Delivery {
	r.stop()
	<-r.stopped
	var buffered []certified.Delivery
	size := 0
	for round, quiet := 0, 0; round < restRounds && quiet < 2; round++ {
		ctx, cancel := context.WithTimeout(context.Background(), restRound)
		quiet++
		for len(buffered) < roomEvents && size < roomBytes {
			delivery, err := r.hear(ctx)
			if err != nil {
				break
			}
			buffered, size = append(buffered, delivery), size+delivery.Message.Size()
			quiet = 0
		}
		cancel()
	}
	r.closeErr = r.Tail.Close()
	return append(r.queue.pop(math.MaxInt), buffered...)
}

// Close follows Rest, which has ended the subscription.
func (r *reliableInlet) Close() error { return r.closeErr }
