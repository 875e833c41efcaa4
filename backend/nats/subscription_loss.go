package nats

import (
	"context"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// subscriptionLoss counts what a plain subscription misses. The server cuts off a reader that is too slow or
// suspended, and the client then reconnects without a word, as it does after any outage.
type subscriptionLoss struct {
	backend.GapCounter
	sub *nats.Subscription
	// dropped keeps the count, which a closed subscription no longer gives.
	dropped      atomic.Int64
	stopWatching context.CancelFunc
}

// watchSubscription counts the outages that follow so many reconnections, until stopWatching.
func (c *Conn) watchSubscription(sub *nats.Subscription, reconnects uint64) *subscriptionLoss {
	ctx, stop := context.WithCancel(context.Background())
	loss := &subscriptionLoss{sub: sub, stopWatching: stop}
	go func() {
		for away := false; backend.Pause(ctx, connectionCheck/4) == nil && !c.nc.IsClosed(); {
			// An outage shorter than the pause shows only in the count.
			down, now := c.nc.IsReconnecting(), c.nc.Stats().Reconnects
			if !away && (down || now != reconnects) {
				loss.CountGap(backend.ConnectionLost)
			}
			away, reconnects = down, now
		}
	}()
	return loss
}

func (l *subscriptionLoss) Dropped() int64 {
	if dropped, err := l.sub.Dropped(); err == nil {
		l.dropped.Store(int64(dropped))
	}
	return l.dropped.Load()
}

// unsubscribe leaves the counts to be read.
func (l *subscriptionLoss) unsubscribe() error {
	l.Dropped()
	l.stopWatching()
	return l.sub.Unsubscribe()
}
