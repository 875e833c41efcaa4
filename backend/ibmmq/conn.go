package ibmmq

import (
	"context"
	"iter"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/rest"
)

type mqiConn struct {
	*administration
	*mqi.Client
}

type restConn struct {
	*administration
	*rest.Client
	eventsOff bool
}

// Events asks the server nothing when events are off.
func (c restConn) Events(ctx context.Context) iter.Seq2[backend.Entry, error] {
	if c.eventsOff {
		return func(func(backend.Entry, error) bool) { <-ctx.Done() }
	}
	return c.Client.Events(ctx)
}
