package host

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// route makes one attempt at `to`, and turns to `failure` or `catch` when that seems hopeless.
// It returns nil when the message is dealt with, which those two achieve only if failureCounts.
func (in *input) route(ctx context.Context, delivery certified.Delivery, failureCounts bool) error {
	message, err := in.prepare(delivery)
	if in.current.malformed = err != nil; in.current.malformed {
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
	in.node.traceUser("DELIVERED", "%s, of %d bytes, went to %s", in.current.messageID, len(message.Body), in.node.settings.To)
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
	if in.current.attempts++; !in.current.refused && in.current.attempts < attemptsBeforeFailure {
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

// wire is a terminal, with what it is connected to.
type wire struct {
	node *Node
	// advisory is logged for each message that is diverted here.
	advisory    string
	destination *node.Destination
	terminal    terminal
	features    backend.Features
}

// openWire returns nil for a terminal that the settings leave out.
func (n *Node) openWire(ctx context.Context, key, advisory string, destination *node.Destination) (*wire, error) {
	if destination == nil {
		return nil, nil //nolint:nilnil // An absent terminal is no error.
	}
	opened, err := n.openTerminal(ctx, *destination)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", key, destination, err)
	}
	return &wire{n, advisory, destination, opened, backend.FeaturesOf(opened)}, nil
}

func (n *Node) openFailure(ctx context.Context) (*wire, error) {
	return n.openWire(ctx, "failure", "DESTINATION.FAILURE", n.settings.Failure)
}

// deliver is one attempt, with a time limit of its own: a `to` that hangs must not use up that of `catch`.
func (w *wire) deliver(ctx context.Context, message parcel) error {
	ctx, cancel := attempt(ctx)
	defer cancel()
	began := time.Now()
	err := w.terminal.store(ctx, w.fit(message))
	w.node.traceService("STORE", "%s answered in %s, stored: %t", w.destination, time.Since(began).Round(time.Microsecond), err == nil)
	return err
}

// divert delivers a message with the reason why it came here, and warns of it.
func (w *wire) divert(ctx context.Context, message parcel, cause error) error {
	message.Message = withAttributes(message.Message, backend.TextAttribute(node.ErrorAttribute, reason(cause)))
	if err := w.deliver(ctx, message); err != nil {
		return alsoFailed(cause, w.destination, err)
	}
	w.node.announce(backend.ClassWarn, w.advisory, fmt.Sprintf("%s; it went to %s", cause, w.destination), nil)
	return nil
}
