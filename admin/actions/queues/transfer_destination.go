package queues

import (
	"context"
	"crypto/rand"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

// admitLoss is warnOfLoss, but where the loss is for good the operator must have asked for it.
func (t *transferPlan) admitLoss(conn backend.Conn, forGood bool) error {
	if features := backend.FeaturesOf(conn); features.Loses != "" && forGood && !t.call.Args.Bool(lossyParam.Name) {
		err := backend.Errorf(backend.Invalid, "this would lose %s", features.Loses).
			WithHint("--lossy goes ahead; %s loses nothing", features.Lossless)
		if !t.spec.Remove {
			return t.withWayRound(err)
		}
		return err
	}
	t.warnOfLoss(conn)
	return nil
}

// warnOfLoss names what a connection drops from each message.
func (t *transferPlan) warnOfLoss(conn backend.Conn) {
	if lost := backend.FeaturesOf(conn).Loses; lost != "" {
		t.warn("This loses %s.", lost)
	}
}

// relocate has the destination move each message in one transaction, where the source's system can.
func (t *transferPlan) relocate() {
	_, can := t.from.(backend.Relocator)
	t.spec.DestinationRemoves = can && t.spec.Remove && t.change.IsNone()
}

// warnIfUnchecked tells of a destination that is not known to keep messages. To move them there needs consent.
func (t *transferPlan) warnIfUnchecked(destination backend.Queue) {
	if destination.Unchecked != "" {
		t.warn("%s", destination.Unchecked)
		t.plan.Ask = t.plan.Ask || t.spec.Remove
	}
}

// addDestination adds a queue to the plan, as the place that the messages go to.
func (t *transferPlan) addDestination(
	ctx context.Context, contextName, queue string,
) (*transfer.QueueDestination, error) {
	conn, err := t.call.Conn(ctx, contextName)
	if err != nil {
		return nil, err
	}
	destination, err := transfer.ToQueue(ctx, conn, queue, t.destinationOptions())
	if err != nil {
		return nil, err
	}
	t.warnIfUnchecked(destination.Info)
	t.spec.Batch = destination.Batch
	t.route = func(_ context.Context, message backend.Message) (backend.Message, *transfer.QueueDestination, error) {
		return message, destination, nil
	}
	if t.source.Name != "" && destination.Info.FIFO && !t.source.FIFO && destination.Group == "" {
		return nil, backend.Errorf(backend.Invalid, "%s is FIFO and needs a group for each message, and %s is not",
			queue, t.source.Name).
			WithHint("--group names the group for messages that have none")
	}
	if t.source.FIFO && !destination.Info.FIFO && backend.FeaturesOf(conn).Unordered {
		t.warn("%s is not FIFO, and may not deliver the messages in order.", queue)
	}
	t.plan.Targets = append(t.plan.Targets, admin.Target{Context: contextName, Object: queue, Danger: backend.Write})
	from := backend.FeaturesOf(t.from)
	readsDescriptors := from.Descriptors && from.Drops.Queue&backend.DescriptorPart == 0
	return destination, t.admitLoss(conn, readsDescriptors && t.spec.Remove)
}

func (t *transferPlan) destinationOptions() transfer.DestinationOptions {
	options := transfer.DestinationOptions{Group: t.call.Args.Text("group"), Ordered: t.source.FIFO, Tally: t.spec.Tally}
	if t.received {
		options.Salt = rand.Text() // a message whose hold ran out comes again, under its id
	}
	if t.spec.DestinationRemoves {
		options.From = t.source.Name
	}
	return options
}
