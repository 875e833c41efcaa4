package nats

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// A cluster notices a dead leader after 4 to 9 seconds, and may need a second
// election. Until then requests are refused, unheard or dropped without a word.
const (
	failoverPatience = 25 * time.Second
	failoverTry      = 2 * time.Second
	failoverPause    = 100 * time.Millisecond
)

// codeDuplicateInProgress refuses a message whose first copy is still being replicated.
const codeDuplicateInProgress jetstream.ErrorCode = 10158

// mayPass reports whether an error is one that the election of a new leader ends.
func mayPass(err error) bool {
	code := apiCode(err)
	return isAny(err, unreachableErrors) && !errors.Is(err, nats.ErrConnectionClosed) ||
		code == codeNoLeader || code == codeStreamOffline || code == codeDuplicateInProgress
}

// acrossFailover repeats a request until a new leader has had time to answer it.
// Without elections none can come, and it tries once. Once a try has gone
// unanswered, giving up reports that one, because it may have been carried out.
func (c *Conn) acrossFailover(ctx context.Context, request func(context.Context) error) error {
	if !c.elects.Load() {
		return request(ctx)
	}
	var unanswered error
	for began, limit := time.Now(), failoverTry; ; {
		try, cancel := context.WithTimeout(ctx, limit)
		err := request(try)
		if try.Err() != nil {
			limit += failoverTry / 2 // it may only be slow
		}
		cancel()
		if !mayPass(err) {
			return err
		}
		if isAny(err, unansweredErrors) {
			unanswered = err
		}
		// No election helps a stream whose servers are all down.
		if apiCode(err) == codeStreamOffline || time.Since(began) > failoverPatience ||
			backend.Pause(ctx, failoverPause) != nil {
			if unanswered != nil {
				return unanswered
			}
			return err
		}
	}
}

// storeWindow stores a chained window after the position last, and returns how
// many of it are known to be stored. After a failover it asks the new leader how
// far the window got, and sends the rest again with the same ids. Each message
// fits one position only, so a first copy that lands late does no harm.
func (l *ledger) storeWindow(ctx context.Context, last uint64, window []*nats.Msg) (stored int, _ error) {
	storeUpTo := func(ctx context.Context, end int) error {
		sequences, err := l.conn.storeAll(ctx, l.stream, window[stored:end])
		stored += len(sequences)
		return err
	}
	repeated := false
	err := l.conn.acrossFailover(ctx, func(ctx context.Context) error {
		if repeated {
			landed, err := l.countLanded(ctx, last, window)
			stored = max(stored, landed)
			if err != nil || stored == len(window) {
				return err
			}
			window[stored].Header.Del(jetstream.ExpectedLastMsgIDHeader)
			window[stored].Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(last+uint64(stored), 10))
		}
		var err error
		if l.conn.elects.Load() && len(window) > stored+1 {
			// If another writer has got ahead, a later message of the window could find its position free.
			err = storeUpTo(ctx, stored+1)
		}
		if err == nil {
			err = storeUpTo(ctx, len(window))
		}
		if repeated && isUnexpected(err) {
			return errInterrupted // the first copies may be landing; the next look tells
		}
		repeated = true
		return err
	})
	if err != nil && l.conn.elects.Load() && (ctx.Err() != nil || mayPass(err)) {
		// Whichever step failed last, messages may be on their way.
		err = backend.Errorf(backend.Unknown, "the cluster did not answer: %w", err).WithHint(unknownHint)
	}
	return stored, err
}

// countLanded returns how many of a window the ledger has. The newest proves those before it, by the chain.
func (l *ledger) countLanded(ctx context.Context, last uint64, window []*nats.Msg) (int, error) {
	info, err := l.conn.callStream(ctx, "INFO", l.stream, streamRequest{})
	if err != nil || info.State.LastSeq <= last {
		return 0, err
	}
	landed := min(info.State.LastSeq-last, uint64(len(window)))
	newest, err := l.conn.leaderMessage(ctx, l.stream, streamRequest{Sequence: last + landed})
	if err != nil {
		return 0, err
	}
	if newest.Header.Get(jetstream.MsgIDHeader) != window[landed-1].Header.Get(jetstream.MsgIDHeader) {
		return 0, backend.Errorf(backend.Unknown, "another process wrote to the ledger while the cluster changed its leader")
	}
	return int(landed), nil
}
