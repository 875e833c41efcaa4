package host

import (
	"context"
	"fmt"
	"time"

	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// One batch of an input node that has a backlog.
const (
	inputBatch      = 1000
	inputBatchBytes = 8 << 20
)

// batchTerminal is a terminal that can take several messages for the price of one. See [backend.BatchSender].
type batchTerminal interface {
	storeBatch(ctx context.Context, messages []backend.Message) (int, error)
}

// batches reports whether messages may go to `to` together. A converter's time would hold the first one back.
func (in *input) batches() bool {
	_, can := in.to.terminal.(batchTerminal)
	return can && !in.node.conversion.RunsConverter()
}

// deliverLeading delivers the first of the deliveries together, and counts them. It leaves
// whatever is amiss to the next attempt at a single message, which knows what to do about it.
func (in *input) deliverLeading(ctx context.Context, deliveries []certified.Delivery) int {
	isCertified := deliveries[0].Certified
	if len(deliveries) < 2 || !in.batches() || in.retrier.failures > 0 || !in.drain.allows(ctx) ||
		isCertified && in.node.settings.ConfirmMode() == node.ConfirmAuto {
		return 0
	}
	var messages []backend.Message
	size := 0
	for _, delivery := range deliveries[:min(len(deliveries), inputBatch)] {
		p, err := in.prepare(delivery)
		if err != nil || delivery.Certified != isCertified || size >= inputBatchBytes {
			break
		}
		messages, size = append(messages, in.to.fit(p)), size+len(p.Body)
	}
	ctx, cancel := attempt(ctx)
	defer cancel()
	began := time.Now()
	n, err := in.to.terminal.(batchTerminal).storeBatch(ctx, messages)
	if n > 0 || err != nil {
		in.node.traceService("STORE", "%s answered in %s, stored: %d of %d", in.to.destination,
			time.Since(began).Round(time.Microsecond), n, len(messages))
	}
	if backend.KindOf(err) == backend.Unknown {
		in.node.announce(backend.ClassWarn, "DESTINATION.TWICE",
			fmt.Sprintf("up to %d messages may reach %s twice: %s", len(messages), in.to.destination, err), nil)
	}
	for i, delivery := range deliveries[:n] {
		in.take(delivery)
		in.noteDelivered(messages[i])
	}
	return n
}
