package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// A server syncs each single message, but an atomic batch only once, before it answers.
const (
	// largestBatch is the server's own default limit.
	largestBatch = 1000
	// smallestBatch is where one starts to pay: staging it costs several syncs.
	smallestBatch = 8

	batchIDHeader       = "Nats-Batch-Id"
	batchSequenceHeader = "Nats-Batch-Sequence"
	batchCommitHeader   = "Nats-Batch-Commit"
)

// batchLength is how many of the first puts are worth a batch, or 0. A nil put ends it.
func batchLength(puts []*nats.Msg) int {
	n, size := 0, 0
	for ; n < min(len(puts), largestBatch) && puts[n] != nil && size < windowBytes; n++ {
		size += len(puts[n].Data)
	}
	if n < smallestBatch {
		return 0
	}
	return n
}

// storeBatch stores the first n puts on one stream, all or none, and returns the sequence of the first. n is 0 if they
// are too few or are refused: sent singly, each then gets a reason of its own. An error is that of all n.
func (c *Conn) storeBatch(ctx context.Context, puts []*nats.Msg) (n int, first uint64, _ error) {
	if n = batchLength(puts); n == 0 {
		return 0, 0, nil
	}
	batch, id, last := make([]*nats.Msg, n), []string{rand.Text()[:16]}, n-1
	for i, put := range puts[:n] {
		header := maps.Clone(put.Header)
		header[batchIDHeader], header[batchSequenceHeader] = id, []string{strconv.Itoa(i + 1)}
		header.Del(jetstream.ExpectedLastMsgIDHeader) // a batch needs no chain, and takes none
		batch[i] = &nats.Msg{Subject: put.Subject, Header: header, Data: put.Data}
	}
	batch[last].Header.Set(batchCommitHeader, "1")
	// A batch that is never committed is dropped by the server.
	if errs, err := c.publishAll(ctx, batch[:last]...); err != nil || errors.Join(errs...) != nil {
		return 0, 0, nil //nolint:nilerr // None is stored, and each gets its reason when it is sent singly.
	}
	commit := c.pipeline(ctx, batch[last:])[0]
	if commit.Refusal != nil || isAny(commit.err, invalidErrors) {
		return 0, 0, nil //nolint:nilerr // Likewise.
	}
	return n, commit.Sequence - uint64(last), commit.err
}

// storeInBatches is pipeline for the puts to a stream that takes atomic batches.
func (c *Conn) storeInBatches(ctx context.Context, puts []*nats.Msg) []reply {
	var replies []reply
	for len(replies) < len(puts) {
		rest := puts[len(replies):]
		n, first, err := c.storeBatch(ctx, rest)
		switch {
		case n == 0:
			return append(replies, c.pipeline(ctx, rest)...)
		case err != nil:
			unsent := reply{err: backend.Errorf(backend.Unreachable, "%w", errNotSent)}
			return slices.Concat(replies, slices.Repeat([]reply{{err: err}}, n), slices.Repeat([]reply{unsent}, len(rest)-n))
		}
		for i := range uint64(n) {
			replies = append(replies, reply{Sequence: first + i})
		}
	}
	return replies
}

// updateBetweenBatches keeps a batch from meeting new limits half way: the server would store a part, and never answer.
func (c *Conn) updateBetweenBatches(ctx context.Context, before, after jetstream.StreamConfig) error {
	sameLimits := before.MaxMsgs == after.MaxMsgs && before.MaxBytes == after.MaxBytes &&
		before.MaxMsgSize == after.MaxMsgSize
	if sameLimits || !before.AllowAtomicPublish {
		_, err := c.js.UpdateStream(ctx, after)
		return err
	}
	singly := before
	singly.AllowAtomicPublish = false
	if _, err := c.js.UpdateStream(ctx, singly); err != nil {
		return err
	}
	// A read waits for the batch that is being stored.
	_, err := c.encodedMessage(ctx, before.Name, streamRequest{Sequence: math.MaxInt64})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		_, err = c.js.UpdateStream(ctx, after)
	}
	if apiCode(err) != 0 {
		_, _ = c.js.UpdateStream(ctx, before) // without batches the queue is only slower
	}
	return err
}
