package nats

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// linkCheckEvery is how soon a call that is waiting notices that its connection has come or gone.
const linkCheckEvery = 25 * time.Millisecond

// The status lines of JetStream's replies.
const (
	statusEndOfBatch   = "204"
	statusNoMessage    = "404"
	statusNoResponders = "503"
)

// awaitLink waits out a reconnection. Otherwise the client would buffer a
// request, and send it after its caller has been told that it failed.
func (c *Conn) awaitLink(ctx context.Context) error {
	for start := time.Now(); c.nc.IsReconnecting(); time.Sleep(linkCheckEvery) {
		if ctx.Err() != nil || time.Since(start) > answerTimeout {
			return translate(nats.ErrConnectionReconnecting, "reach the engine")
		}
	}
	return nil
}

// exchange sends requests without waiting between them, and passes each reply,
// with its request's index, to take until that reports done. Unlike the
// client's own calls it ends as soon as the connection breaks. most is how many
// replies can come.
func (c *Conn) exchange(ctx context.Context, requests []*nats.Msg, most int, take func(index int, reply *nats.Msg) (done bool)) error {
	if err := c.awaitLink(ctx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return translate(err, "reach the engine")
	}
	reconnects, inbox := c.nc.Stats().Reconnects, c.nc.NewInbox()+"."
	replies := make(chan *nats.Msg, most)
	subscription, err := c.nc.ChanSubscribe(inbox+"*", replies)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }() // fails only when the connection is closed
	for i, request := range requests {
		request.Reply = inbox + strconv.Itoa(i)
		if err := c.nc.PublishMsg(request); err != nil && i == 0 {
			return err
		} else if err != nil {
			return errors.Join(errInterrupted, err)
		}
	}
	check := time.NewTicker(linkCheckEvery)
	defer check.Stop()
	for silent := time.Duration(0); silent < answerTimeout; {
		select {
		case reply := <-replies:
			index, _ := strconv.Atoi(strings.TrimPrefix(reply.Subject, inbox))
			if silent = 0; take(index, reply) {
				return nil
			}
		case <-check.C:
			if silent += linkCheckEvery; len(replies) == 0 && (!c.nc.IsConnected() || c.nc.Stats().Reconnects != reconnects) {
				return errInterrupted
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nats.ErrTimeout
}

// firstReply sends one request and returns the first reply.
func (c *Conn) firstReply(ctx context.Context, natsSubject string, data []byte) ([]byte, error) {
	var reply *nats.Msg
	err := c.exchange(ctx, []*nats.Msg{{Subject: natsSubject, Data: data}}, rivalReplies, func(_ int, first *nats.Msg) bool {
		reply = first
		return true
	})
	if err != nil {
		return nil, err
	}
	if reply.Header.Get(statusHeader) == statusNoResponders {
		return nil, nats.ErrNoResponders
	}
	return reply.Data, nil
}

// rivalReplies leaves room for the answers of processes that claim one name.
const rivalReplies = 4

// streamReply holds the parts of JetStream's replies that ledgers use.
type streamReply struct {
	Error    *jetstream.APIError `json:"error"`
	Sequence uint64              `json:"seq"`
	Config   struct {
		Storage jetstream.StorageType `json:"storage"`
	} `json:"config"`
	State   jetstream.StreamState `json:"state"`
	Message struct {
		Subject string    `json:"subject"`
		Header  []byte    `json:"hdrs"`
		Data    []byte    `json:"data"`
		Time    time.Time `json:"time"`
	} `json:"message"`
}

func parseStreamReply(data []byte) (streamReply, error) {
	var reply streamReply
	if err := json.Unmarshal(data, &reply); err != nil {
		return reply, err
	}
	if reply.Error != nil {
		return reply, reply.Error
	}
	return reply, nil
}

// streamRequest holds the parts of JetStream's requests that ledgers use.
type streamRequest struct {
	Sequence uint64 `json:"seq,omitempty"`
	NextOn   string `json:"next_by_subj,omitempty"`
	LastOn   string `json:"last_by_subj,omitempty"`
	Batch    int    `json:"batch,omitempty"`
	MaxBytes int    `json:"max_bytes,omitempty"`
	Filter   string `json:"filter,omitempty"`
	Subjects string `json:"subjects_filter,omitempty"`
}

func (r streamRequest) encode() []byte {
	data, _ := backend.MarshalJSON(r) // plain fields always encode
	return data
}

// callStream asks a stream's leader.
func (c *Conn) callStream(ctx context.Context, verb, stream string, request streamRequest) (streamReply, error) {
	data, err := c.firstReply(ctx, jetstream.DefaultAPIPrefix+"STREAM."+verb+"."+stream, request.encode())
	if err != nil {
		return streamReply{}, err
	}
	return parseStreamReply(data)
}

// whyNoResponders tells a stream that does not exist from one that has no leader just now.
func (c *Conn) whyNoResponders(ctx context.Context, stream string) error {
	if _, err := c.callStream(ctx, "INFO", stream, streamRequest{}); err != nil {
		return err
	}
	return nats.ErrNoResponders
}

// storeOutcome is what became of one message sent to a stream.
type storeOutcome struct {
	sequence uint64
	err      error
}

// storeAll sends messages to a stream together, and returns an outcome for each.
func (c *Conn) storeAll(ctx context.Context, stream string, messages []*nats.Msg) []storeOutcome {
	outcomes := make([]storeOutcome, len(messages))
	waiting, unheard := len(messages), false
	if waiting == 0 {
		return outcomes
	}
	failure := c.exchange(ctx, messages, waiting, func(i int, reply *nats.Msg) bool {
		if reply.Header.Get(statusHeader) == statusNoResponders {
			unheard = true
		} else {
			ack, err := parseStreamReply(reply.Data)
			outcomes[i] = storeOutcome{ack.Sequence, err}
		}
		waiting--
		return waiting == 0
	})
	if failure == nil && unheard {
		// Nothing took these messages, so the outcome is known whatever happens to this question.
		failure = translate(c.whyNoResponders(ctx, stream), "find the stream")
	}
	for i, outcome := range outcomes {
		if outcome.sequence == 0 && outcome.err == nil {
			outcomes[i].err = failure
		}
	}
	return outcomes
}

// batchBytes ends a batch of large messages early.
const batchBytes = 4 << 20

// readBatch returns up to limit messages on a pattern that follow a sequence,
// and whether more do. It needs no consumer, so nothing is left to clean up or
// to recover after a restart.
func (c *Conn) readBatch(ctx context.Context, stream, pattern string, after uint64, limit int) (messages []*nats.Msg, more bool, err error) {
	request := streamRequest{Sequence: after + 1, NextOn: pattern, Batch: limit, MaxBytes: batchBytes}
	var last *nats.Msg
	err = c.exchange(ctx, []*nats.Msg{{Subject: jetstream.DefaultAPIPrefix + "DIRECT.GET." + stream, Data: request.encode()}}, limit+1,
		func(_ int, reply *nats.Msg) bool {
			// A stored message can have a header named Status too.
			if reply.Header.Get(jetstream.SequenceHeader) == "" {
				last = reply
				return true
			}
			messages = append(messages, reply)
			return false
		})
	if err != nil {
		return nil, false, err
	}
	switch status := last.Header.Get(statusHeader); status {
	case statusEndOfBatch, statusNoMessage:
		pending := last.Header.Get("Nats-Num-Pending")
		return messages, len(messages) == limit || pending != "" && pending != "0", nil
	case statusNoResponders:
		return nil, false, c.whyNoResponders(ctx, stream)
	default:
		return nil, false, errors.New("the server answered " + status + " " + last.Header.Get("Description"))
	}
}
