package transfer

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
)

// Redrive is a destination that sends each dead letter back to the queue that it came from.
type Redrive struct {
	Conn    backend.Conn
	System  backend.DeadLetterer
	Options DestinationOptions
	// From is the dead-letter queue.
	From string
	// To, if set, takes every message.
	To string
	// Likely are the queues that are known to send dead letters here. Others may too, so they are only a hint.
	Likely []string
	// OnlyChecked keeps back the messages for a queue that is not known to keep them.
	OnlyChecked bool

	mu           sync.Mutex
	destinations map[string]opened
}

// opened is a queue that dead letters name, or why they cannot go there.
type opened struct {
	destination *QueueDestination
	err         error
}

// Store keeps the order of the messages for each destination.
func (r *Redrive) Store(ctx context.Context, messages []backend.Message) []error {
	errs := make([]error, len(messages))
	places, revived := map[*QueueDestination][]int{}, map[*QueueDestination][]backend.Message{}
	for i, dead := range messages {
		message, destination, err := r.Route(ctx, dead)
		errs[i] = err
		if err == nil {
			places[destination], revived[destination] = append(places[destination], i), append(revived[destination], message)
		}
	}
	for destination, batch := range revived {
		for i, err := range destination.Store(ctx, batch) {
			errs[places[destination][i]] = err
		}
	}
	return errs
}

// Route returns a dead letter as it would be sent, and where to. An Invalid error says why it cannot be.
func (r *Redrive) Route(ctx context.Context, dead backend.Message) (backend.Message, *QueueDestination, error) {
	message, origin, err := r.System.Revive(dead)
	if err != nil {
		return message, nil, err
	}
	destination, err := r.destinationFor(ctx, cmp.Or(r.To, origin))
	return message, destination, err
}

// Forget has the destinations inquired anew.
func (r *Redrive) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.destinations = nil
}

func (r *Redrive) destinationFor(ctx context.Context, queue string) (*QueueDestination, error) {
	if queue == "" {
		err := backend.Errorf(backend.Invalid, "it does not say which queue it came from").WithHint("name a queue with --to")
		if len(r.Likely) > 0 {
			err.Hint += fmt.Sprintf("; %s takes the dead letters of %s", r.From, strings.Join(r.Likely, ", "))
		}
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	found, known := r.destinations[queue]
	if !known {
		if found.destination, found.err = r.open(ctx, queue); found.err != nil &&
			backend.KindOf(found.err) != backend.Invalid {
			return nil, found.err // it may pass
		}
		if r.destinations == nil {
			r.destinations = map[string]opened{}
		}
		r.destinations[queue] = found
	}
	if found.err == nil && r.OnlyChecked && found.destination.Info.Unchecked != "" {
		return nil, backend.Errorf(backend.Invalid, "%s is not known to keep messages", queue).
			WithHint("run it again, and the plan asks about that")
	}
	return found.destination, found.err
}

func (r *Redrive) open(ctx context.Context, queue string) (*QueueDestination, error) {
	destination, err := ToQueue(ctx, r.Conn, queue, r.Options)
	switch {
	case backend.KindOf(err) == backend.NotFound:
		return nil, backend.Errorf(backend.Invalid, "its queue is gone: %w", err).WithHint("name another queue with --to")
	case err != nil:
		return nil, err
	case destination.Info.Name == r.From:
		return nil, backend.Errorf(backend.Invalid, "it would go back to %s itself", r.From)
	}
	return destination, nil
}

// DeadLettersOf is a system's own knowledge of dead letters, or else what the messages say themselves.
func DeadLettersOf(conn backend.Conn) backend.DeadLetterer {
	if system, has := conn.(backend.DeadLetterer); has {
		return system
	}
	return selfAddressed{}
}

// selfAddressed is for a system whose readers do their own dead-lettering, or where another's dead letters are parked.
type selfAddressed struct{}

func (selfAddressed) DeadLetterSources(context.Context, string) ([]string, error) { return nil, nil }

// Revive takes no address of another system, such as an ARN, for a queue of this one.
func (selfAddressed) Revive(message backend.Message) (backend.Message, string, error) {
	source := message.Details.Get(backend.DeadLetterSourceDetail).String()
	if strings.ContainsAny(source, ":@") || message.Details.Get(backend.DescriptorDetail).Known() {
		source = ""
	}
	revived, _, err := mqmsg.Revive(message)
	revived.Details = revived.Details.Without(backend.DeadLetterSourceDetail)
	return revived, source, err
}
