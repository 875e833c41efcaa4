package nats

import (
	"fmt"
	"hash/crc32"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// receipt names one delivery of a message. Its text holds numbers only, and
// the subject that acknowledges it is built from the queue's own name, so no
// receipt can address anything else. A checksum over the queue's incarnation
// catches one that is mistyped, from another queue, or from a deleted one.
type receipt struct{ sequence, delivery, receives uint64 }

func (r receipt) text(readers *jetstream.ConsumerInfo) string {
	numbers := fmt.Sprintf("%d.%d.%d", r.sequence, r.delivery, r.receives)
	return fmt.Sprintf("%s.%08x", numbers, crc32.ChecksumIEEE([]byte(holdSubject(readers)+" "+numbers)))
}

func parseReceipt(text, queue string, readers *jetstream.ConsumerInfo) (r receipt, _ error) {
	if _, err := fmt.Sscanf(text, "%d.%d.%d.", &r.sequence, &r.delivery, &r.receives); err != nil ||
		r.text(readers) != text {
		return r, backend.Errorf(backend.Invalid, "%.60q is not a receipt from queue %q", text, queue).
			WithHint("`qdesk queue get --manual` gives receipts")
	}
	return r, nil
}

// ackSubject ends with a time and a pending count, which the server does not read.
func (r receipt) ackSubject(readers *jetstream.ConsumerInfo) string {
	return fmt.Sprintf("$JS.ACK.%s.%s.%d.%d.%d.0.0", readers.Stream, readers.Name, r.receives, r.sequence, r.delivery)
}
