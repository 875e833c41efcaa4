package certified

import "context"

// NextAhead is [Listener.Next] for a caller that works on many deliveries at
// once. What it returns does not come again while the listener is open, so one
// unfinished message holds no later one back. The caller may call Confirm from
// another goroutine, and must itself see to it that a confirmation passes over
// nothing unfinished: it covers all of the subject's earlier messages.
func (l *Listener) NextAhead(ctx context.Context) ([]Delivery, error) {
	batch, err := l.Next(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, delivery := range batch {
		if delivery.Certified {
			up := l.upstream(delivery.Sender)
			up.cursor, up.outstanding = max(up.cursor, delivery.mark.Position), nil
			up.passed[delivery.Subject] = delivery.mark
		}
	}
	return batch, err
}

// Awaits reports whether the sender still holds a certified delivery for this
// listener. It does not once the message has expired or the agreement has ended.
func (l *Listener) Awaits(delivery Delivery) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.upstream(delivery.Sender).waits(delivery)
}
