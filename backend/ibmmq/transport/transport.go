// Package transport holds the rules that the transports rest and mqi share.
package transport

import (
	"context"
	"errors"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

// Transport is what administration asks of rest and of mqi.
type Transport interface {
	mqsc.Commander
	// Bars reports whether a failure closes only that way to the login, which may still have others.
	Bars(err error) bool
	// Look is what can be learned of a queue without a command, by the keywords of DISPLAY QUEUE.
	// It may be the name alone.
	Look(ctx context.Context, queue string) (backend.Fields, error)

	// TryBrowse, TryGet and TryPut fail as the real thing would for want of authority. They take and put nothing.
	TryBrowse(ctx context.Context, queue string) (isEmpty bool, _ error)
	TryGet(ctx context.Context, queue string) error
	TryPut(ctx context.Context, queue string) error
	// RoleGrants are the verdicts that the login's roles settle by themselves.
	RoleGrants(ctx context.Context) []backend.Grant
}

// ErrUntried is the outcome of a try that would have changed something.
var ErrUntried = errors.New("it cannot be tried without a change")

// ElsewhereKey is in the result of a Look where a put would leave the queue manager.
const ElsewhereKey = "leads_elsewhere"

// SelectingID reads the message id in an ID that is to choose one message.
func SelectingID(text string) (mq.ID, error) {
	id, err := mq.ParseID(mqmsg.MsgID(text))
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
