package certified

import (
	"context"
	"crypto/rand"
	"time"

	"qdesk/backend/store"
)

// sortTimeout bounds the questions to the engine about copies that are being given up.
const sortTimeout = 2 * time.Second

func uncertifiedDelivery(m store.LedgerMessage) Delivery {
	return Delivery{ID: rand.Text(), Subject: m.Subject, Sender: m.Label.Sender, Message: m.Message}
}

// Rest stops listening, and returns the uncertified messages that were heard
// and that Next has not returned. No sender holds them.
func (l *Listener) Rest() []Delivery {
	ctx, cancel := context.WithTimeout(context.Background(), sortTimeout)
	defer cancel()
	// Both fail only when the connection is gone, and what it held with it.
	_ = l.overhearing.Settle(ctx)
	_ = l.overhearing.Close()
	return l.unheld(append(l.copies.take(), l.copies.takeExcess()...))
}

// passOnExcess runs while the listener is open, apart from Next, whose caller may be stuck.
func (l *Listener) passOnExcess() {
	for {
		select {
		case <-l.closed.Done():
			return
		case <-l.copies.overflowed:
		}
		excess := l.unheld(l.copies.takeExcess())
		if l.config.Overflow == nil {
			l.copies.dropped.Add(int64(len(excess)))
		} else if len(excess) > 0 {
			l.config.Overflow(excess)
		}
	}
}

// unheld leaves out the copies that a ledger is known to hold. In doubt, a copy stays in.
func (l *Listener) unheld(heard []store.LedgerMessage) (deliveries []Delivery) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), sortTimeout)
	defer cancel()
	for _, message := range heard {
		if sender := message.Label.Sender; sender != "" {
			if covered, _ := l.upstream(sender).covers(ctx, message); covered {
				continue
			}
		}
		deliveries = append(deliveries, uncertifiedDelivery(message))
	}
	return deliveries
}
