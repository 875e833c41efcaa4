package nats

import (
	"context"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	pendingHeader = "Nats-Num-Pending"
	// unbatchedBytes bounds the answers that are under way at once, well below what makes a server drop a slow client.
	unbatchedBytes = 32 << 20
)

// apiLevel is what the server that holds a stream or a consumer can do. It is 0 before NATS 2.11.
// The connected server's version would not tell: it may be a leaf node, or be upgraded first.
func apiLevel(metadata map[string]string) int {
	level, _ := strconv.Atoi(metadata["_nats.level"])
	return level
}

// isUnbatched tells the answer to a direct get after which no more will come.
// Before 2.11 a server ignores a request's batch and start time.
func isUnbatched(msg *nats.Msg) bool {
	return msg.Reply == "" && msg.Header.Get(pendingHeader) == ""
}

// scanUnbatched makes a page of the one message that such a server gave, by asking for many at once.
func (c *Conn) scanUnbatched(
	ctx context.Context, stream string, request streamRequest, answer *nats.Msg,
) ([]scannedMessage, error) {
	page, err := scanned([]*nats.Msg{answer})
	if err != nil {
		return nil, err
	}
	if since := request.Since; since != nil && page[0].storedAt.Before(*since) {
		found, err := c.findStream(ctx, stream)
		if err != nil {
			return nil, err
		}
		if request.Sequence, err = (storeReader{c, found}).storedSince(ctx, *since); err != nil {
			return nil, err
		}
		request.Since = nil
		return c.scanReplica(ctx, stream, request)
	}
	window := min(request.Batch-1, windowMessages)
	if holdsBodies(stream) {
		window = min(window, int(unbatchedBytes/c.maxPayload()))
	}
	// A failure only makes the page short, and the next one tells of it.
	from, size := page[0].sequence+1, len(answer.Data)
	answers := c.getEach(ctx, stream, request.NextOn, from, window)
	for next := uint64(0); next < uint64(len(answers)) && answers[next] != nil && size < request.MaxBytes; {
		found, err := scanned(answers[next : next+1])
		if err != nil {
			return nil, err
		}
		if found[0].sequence < from+next {
			break
		}
		page, size, next = append(page, found...), size+len(found[0].Data), found[0].sequence+1-from
	}
	return page, nil
}

// getEach asks for the first message on a pattern at or after each of count sequence numbers, and leaves nil where
// none came. Unlike a get by number, this cannot take a replica that lags for a gap in the stream.
func (c *Conn) getEach(ctx context.Context, stream, pattern string, from uint64, count int) []*nats.Msg {
	box, err := c.openMailbox(ctx, ".*", count)
	if err != nil {
		return nil
	}
	defer box.close(ctx)
	subject, requests, places := c.directSubject(stream), make([]*nats.Msg, count), map[string]int{}
	for i := range requests {
		request := streamRequest{Sequence: from + uint64(i), NextOn: pattern}
		requests[i] = &nats.Msg{Subject: subject, Reply: box.subject + "." + strconv.Itoa(i), Data: request.encode()}
		places[requests[i].Reply] = i
	}
	if _, err := c.publishAll(ctx, requests...); err != nil {
		return nil
	}
	answers := make([]*nats.Msg, count)
	for range count {
		msg, err := box.next(ctx, box.refusalOf(subject))
		if err != nil {
			break
		}
		if i, asked := places[msg.Subject]; asked && msg.Header.Get(jetstream.SequenceHeader) != "" {
			answers[i] = msg
		}
	}
	return answers
}
