package backend

import (
	"context"
	"errors"
	"time"
)

// ErrInFlight refuses the claim of a message that a reader holds.
var ErrInFlight = errors.New("a reader has it in flight")

// ClaimOptions bound one claim.
type ClaimOptions struct {
	// Hold is how long the claim may outlast a process that is killed; 0 leaves it to the system.
	Hold time.Duration
	// InFlight also takes messages that a reader holds, where the system can.
	InFlight bool
}

// Claimer is a [Browser] that can keep browsed messages from every other reader
// while they are stored elsewhere, so that each ends in one place.
type Claimer interface {
	// Claim changes nothing for the messages that it is not given. A claim that it returns must be settled.
	Claim(ctx context.Context, queue string, messages []Message, options ClaimOptions) (Claim, error)
}

// Claim is one batch of messages, set aside.
type Claim interface {
	// Refusals has nil for each message that is set aside. Otherwise it has a
	// NotFound error if the message is gone, or an Invalid one if it must stay.
	Refusals() []error
	// Settle removes those of the messages, in the order given, gives the others back and ends
	// the claim. It returns one error, or nil, for each.
	Settle(ctx context.Context, remove []Message) []error
}
