package transfer

import (
	"cmp"
	"context"
	"sync"

	"qdesk/backend"
)

// Redrive is a sink that sends each dead letter back to the queue that it came from.
type Redrive struct {
	Conn    backend.Conn
	System  backend.DeadLetterer
	Options SinkOptions
	// From is the dead-letter queue.
	From string
	// To, if set, takes every message. Fallback takes those that do not say where they came from.
	To, Fallback string

	mu    sync.Mutex
	sinks map[string]*QueueSink
}

// Store keeps the order of the messages for each destination.
func (r *Redrive) Store(ctx context.Context, messages []backend.Message) []error {
	errs := make([]error, len(messages))
	places, revived := map[*QueueSink][]int{}, map[*QueueSink][]backend.Message{}
	for i, dead := range messages {
		message, origin, err := r.System.Revive(dead)
		var sink *QueueSink
		if err == nil {
			sink, err = r.sinkFor(ctx, origin)
		}
		if errs[i] = err; err == nil {
			places[sink], revived[sink] = append(places[sink], i), append(revived[sink], message)
		}
	}
	for sink, batch := range revived {
		for i, err := range sink.Store(ctx, batch) {
			errs[places[sink][i]] = err
		}
	}
	return errs
}

func (r *Redrive) sinkFor(ctx context.Context, origin string) (*QueueSink, error) {
	queue := cmp.Or(r.To, origin, r.Fallback)
	if queue == "" {
		return nil, backend.Errorf(backend.Invalid, "it does not say which queue it came from").WithHint("name a queue with --to")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if sink := r.sinks[queue]; sink != nil {
		return sink, nil
	}
	sink, err := ToQueue(ctx, r.Conn, queue, r.Options)
	switch {
	case backend.KindOf(err) == backend.NotFound:
		return nil, backend.Errorf(backend.Invalid, "its queue is gone: %w", err).WithHint("name another queue with --to")
	case err != nil:
		return nil, err
	case sink.Info.Name == r.From:
		return nil, backend.Errorf(backend.Invalid, "it would go back to %s itself", r.From)
	}
	if r.sinks == nil {
		r.sinks = map[string]*QueueSink{}
	}
	r.sinks[queue] = sink
	return sink, nil
}
