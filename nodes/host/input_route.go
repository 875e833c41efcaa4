package host

import (
	"cmp"
	"context"
	"fmt"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// route makes one attempt at `to`, and turns to `failure` or `catch` when that seems hopeless.
// It returns nil when the message is dealt with, which those two achieve only if failureCounts.
func (in *input) route(ctx context.Context, delivery certified.Delivery, failureCounts bool) error {
	message, err := in.prepare(delivery)
	in.current.malformed = err != nil
	if in.current.malformed {
		return in.divert(ctx, in.failure, message, err, failureCounts)
	}
	if err = in.to.deliver(ctx, message); err == nil {
		in.retrier.succeeded()
		in.noteDelivered(message.Message)
		return nil
	}
	err = fmt.Errorf("deliver %s to %s: %w", in.current.messageID, in.node.settings.To, err)
	return in.divert(ctx, in.catch, message, err, failureCounts)
}

func (in *input) noteDelivered(message backend.Message) {
	in.delivered.Add(1)
	in.node.traceUser("DELIVERED", "%s, of %d bytes, went to %s", in.current.messageID,
		len(message.Body), in.node.settings.To)
}

// label makes a parcel of a message as it came.
func (in *input) label(delivery certified.Delivery) parcel {
	// The members of a distributed queue must agree on an id, and two listeners must not.
	id := []string{cmp.Or(in.node.settings.CMName, in.node.name), delivery.ID}
	return parcel{Message: node.Labelled(delivery), group: delivery.Subject, id: id}
}

// prepare labels and converts a message. With an error, its body is as it came.
func (in *input) prepare(delivery certified.Delivery) (parcel, error) {
	p := in.label(delivery)
	body, err := in.node.conversion.Unpack(p.Message)
	if err != nil {
		return p, fmt.Errorf("convert %s: %w", idOf(delivery), err)
	}
	p.Message = in.node.converted(in.node.conversion, p.Message, body)
	return p, nil
}

// divert gives the message in hand to a terminal other than `to`, once, unless it is worth another attempt.
func (in *input) divert(ctx context.Context, aside *wire, message parcel, cause error, counts bool) error {
	in.current.refused = backend.KindOf(cause) == backend.Invalid
	in.current.attempts++
	if !in.current.refused && in.current.attempts < attemptsBeforeFailure {
		return cause
	}
	if aside == nil || in.current.copied {
		return cause
	}
	if err := aside.divert(ctx, message, cause); err != nil {
		return err
	}
	in.current.copied = true
	in.failed.Add(1)
	in.node.traceUser("DIVERTED", "%s went to %s", in.current.messageID, aside.destination)
	if !counts {
		return cause
	}
	in.retrier.reset()
	return nil
}
