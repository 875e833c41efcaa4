package nats

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/store"
)

// One page of a scan. The server goes over the byte limit by at most one message, and counts escaped headers too.
const (
	pageMessages = 1024
	pageBytes    = 4 * store.LedgerReadBytes
)

// replicaLag is the pause before a replica that was behind is asked again.
const replicaLag = 10 * time.Millisecond

// scannedMessage is a stored message, read without a consumer.
type scannedMessage struct {
	*nats.Msg
	sequence uint64
	storedAt time.Time
	// unreadable says why it has no content.
	unreadable error
}

func (c *Conn) directSubject(stream string) string { return c.space.api + "DIRECT.GET." + stream }

// directGet asks once, after a silence, whether the stream exists. NATS 2.9 ignores a get from one that does not.
func (c *Conn) directGet(ctx context.Context, stream string, request streamRequest, limit int) ([]*nats.Msg, error) {
	began, asked := time.Now(), c.embedded
	return c.gatherUnless(ctx, c.directSubject(stream), request.encode(), limit, func() error {
		if asked || time.Since(began) < 2*connectionCheck {
			return nil
		}
		asked = true
		ctx, cancel := context.WithTimeout(ctx, failoverTry/2)
		defer cancel()
		if err := c.call(ctx, "STREAM.INFO."+stream, nil, nil); errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	})
}

// scanPage reads the next messages on a pattern of a stream that allows direct gets, and waits out an election.
// It needs no consumer, so it changes nothing, and nothing is left to clean up or to recover after a restart.
func (c *Conn) scanPage(ctx context.Context, stream string, request streamRequest) ([]scannedMessage, error) {
	request.Batch, request.MaxBytes = cmp.Or(request.Batch, pageMessages), pageBytes
	for {
		page, err := c.scanReplica(ctx, stream, request)
		if len(page) > 0 || err != nil || c.embedded || request.Since != nil {
			return page, err
		}
		// Any replica may have answered, and one that lags must not end a scan early.
		next := streamRequest{Sequence: request.Sequence, NextOn: request.NextOn}
		if _, err := c.leaderMessage(ctx, stream, next); err != nil {
			return pageOfOne(scannedMessage{}, err)
		}
		if err := backend.Pause(ctx, replicaLag); err != nil {
			return nil, err
		}
	}
}

func (c *Conn) scanReplica(ctx context.Context, stream string, request streamRequest) ([]scannedMessage, error) {
	var msgs []*nats.Msg
	err := c.acrossFailover(ctx, func(try context.Context) error {
		return retryUnheard(try, func() (err error) {
			msgs, err = c.directGet(try, stream, request, request.Batch)
			if len(msgs) > 0 && try.Err() != nil && ctx.Err() == nil {
				return nil // a slow link gives a short page, which is better than starting again
			}
			return c.explainSilence(try, stream, err)
		})
	})
	if err != nil {
		return nil, err
	}
	if len(msgs) == 1 && isUnbatched(msgs[0]) {
		return c.scanUnbatched(ctx, stream, request, msgs[0])
	}
	return scanned(msgs)
}

// scanned reads the headers that a direct get adds.
func scanned(msgs []*nats.Msg) ([]scannedMessage, error) {
	page := make([]scannedMessage, len(msgs))
	for i, msg := range msgs {
		sequence, sequenceErr := strconv.ParseUint(lastValue(msg.Header, jetstream.SequenceHeader), 10, 64)
		storedAt, timeErr := time.Parse(time.RFC3339Nano, lastValue(msg.Header, jetstream.TimeStampHeaer))
		if err := errors.Join(sequenceErr, timeErr); err != nil {
			return nil, err
		}
		msg.Subject = lastValue(msg.Header, jetstream.SubjectHeader)
		page[i] = scannedMessage{Msg: msg, sequence: sequence, storedAt: storedAt}
	}
	return page, nil
}

// lastValue finds the server's header behind any that the message had of the same name.
func lastValue(header nats.Header, key string) string {
	values := header.Values(key)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}
