// Package transport holds the rules that the transports rest and mqi share.
package transport

import (
	"time"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// SelectingID reads a message id that is to choose one message.
func SelectingID(text string) (mq.ID, error) {
	id, err := mq.ParseID(text)
	switch {
	case err != nil:
		return id, backend.Errorf(backend.Invalid, "%.60q is not a message id of 48 hex digits", text)
	case id == mq.ID{}:
		return id, backend.Errorf(backend.Invalid, "an all-zero message id is refused: MQ takes it to mean any message")
	}
	return id, nil
}

// NotTried is the outcome of the messages behind one that failed. Theirs is never in doubt.
func NotTried(cause error) error {
	if backend.KindOf(cause) != backend.Unknown {
		return cause
	}
	return backend.Errorf(backend.Unreachable, "not tried, since an earlier message got no answer").
		WithVendorCode(backend.Describe(cause).VendorCode)
}

// HeadStart is the longest that a browse holds back its first message while it notes
// which ones the queue has. Of a queue that takes longer, the rest is noted alongside.
const HeadStart = time.Second
