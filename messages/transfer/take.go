package transfer

import (
	"context"
	"fmt"

	"qdesk/backend"
)

// Taken is one message, set aside for as long as an operator needs. Where a
// look is a receive it stays held until Close, and it alone.
type Taken struct {
	backend.Message
	source Source
	holds  *Holds
}

// Take finds the message with that id. It is nil if the source has no such message.
func Take(ctx context.Context, source Source, id string) (*Taken, error) {
	taken := &Taken{source: source}
	spec := Spec{
		Source: source, Limit: 1, Match: func(message backend.Message) (bool, error) { return message.ID == id, nil },
		Destination: DestinationFunc(func(_ context.Context, messages []backend.Message) error {
			taken.Message = messages[0]
			return nil
		}),
	}
	if queue, ok := source.(*received); ok {
		taken.holds = NewHolds(ctx, queue.receiver, queue.queue, queue.hold)
		scanned := *queue
		scanned.receiver = handOver{queue.receiver, taken}
		spec.Source, spec.Remove = &scanned, true
	}
	counts, err := Run(ctx, spec)
	if counts.Sent == 0 {
		_ = taken.Close() // what is not released comes back when its hold ends
		return nil, err
	}
	return taken, nil
}

// handOver turns a scan's removal into a change of holder, so that the scan releases only the others.
type handOver struct {
	backend.Receiver
	to *Taken
}

func (h handOver) Confirm(_ context.Context, _ string, receipts []string) []error {
	h.to.Receipt = receipts[0]
	h.to.holds.Add([]backend.Message{h.to.Message})
	return make([]error, len(receipts))
}

// Check returns nil if no reader has had the message since it was taken, as far as can be told.
func (t *Taken) Check(ctx context.Context) error {
	if queue, ok := t.source.(*received); ok {
		return queue.receiver.Extend(ctx, queue.queue, []string{t.Receipt}, queue.hold)[0]
	}
	again, err := Take(ctx, t.source, t.ID)
	if err == nil && again == nil {
		err = backend.Errorf(backend.NotFound, "a reader took message %s meanwhile", t.ID)
	}
	return err
}

// Replace holds the message, calls store, and removes the message if that succeeds. Stored says that it did.
func (t *Taken) Replace(
	ctx context.Context, options backend.ClaimOptions, store func() error,
) (stored bool, err error) {
	messages := []backend.Message{t.Message}
	claim, err := t.claim(ctx, options)
	if err != nil {
		return false, err
	}
	if refusal := explainRefusals(claim.Refusals())[0]; refusal != nil {
		err = fmt.Errorf("message %s was left alone: %w", t.ID, refusal)
	} else {
		err = store()
	}
	if err != nil {
		claim.Settle(ctx, nil)
		return false, err
	}
	if err = claim.Settle(ctx, messages)[0]; err == nil && t.holds != nil {
		t.holds.Forget(messages)
	}
	return true, err
}

func (t *Taken) claim(ctx context.Context, options backend.ClaimOptions) (backend.Claim, error) {
	switch source := t.source.(type) {
	case *received:
		return plainClaim{size: 1, remove: func(ctx context.Context, _ []backend.Message) []error {
			return source.receiver.Confirm(ctx, source.queue, []string{t.Receipt})
		}}, nil
	case listed:
		if source.claim != nil {
			return source.claim(ctx, []backend.Message{t.Message}, options)
		}
	}
	return nil, backend.Errorf(backend.Unsupported, "messages cannot be removed from this source")
}

// Close releases the message, unless it was removed.
func (t *Taken) Close() error {
	if t.holds == nil {
		return nil
	}
	return t.holds.Close()
}
