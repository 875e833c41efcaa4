package nats

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// These bound what awaits an answer at one time.
const (
	windowMessages = 256
	windowBytes    = 8 << 20
)

// reply is the outcome of one request of a pipeline.
type reply struct {
	// Sequence is where a published message was stored.
	Sequence uint64              `json:"seq"`
	Refusal  *jetstream.APIError `json:"error"`
	err      error
}

// errNotSent marks the requests that a pipeline never came to.
var errNotSent = errors.New("not sent, because the connection failed or the call was cancelled")

// pipeline sends JetStream requests in order, without waiting for one answer
// before the next, and returns an outcome for each. It skips nil requests.
func (c *Conn) pipeline(ctx context.Context, requests []*nats.Msg) []reply {
	replies := make([]reply, len(requests))
	for start := 0; start < len(requests); {
		end, size := start, 0
		for ; end < len(requests) && end-start < windowMessages && size < windowBytes; end++ {
			if requests[end] != nil {
				size += len(requests[end].Data)
			}
		}
		if err := c.exchangeWindow(ctx, requests[start:end], replies[start:end]); err != nil {
			failAll(replies[end:], backend.Errorf(backend.Unreachable, "%w", errNotSent))
			break
		}
		start = end
	}
	return replies
}

// exchangeWindow fills in every reply. Its error says that the pipeline must not go on.
func (c *Conn) exchangeWindow(ctx context.Context, requests []*nats.Msg, replies []reply) error {
	box, err := c.openMailbox(ctx, ".*", len(requests))
	if err != nil {
		failAll(replies, err)
		return err
	}
	defer box.close(ctx)
	awaited := map[string]int{}
	for i, request := range requests {
		if request != nil {
			request.Reply = box.subject + "." + strconv.Itoa(i)
		}
	}
	unsent, err := c.publishAll(ctx, requests...)
	if err != nil {
		failAll(replies, err)
		return err
	}
	for i, request := range requests {
		replies[i].err = unsent[i]
		if request != nil && unsent[i] == nil {
			awaited[request.Reply] = i
		}
	}
	// A refusal settles the requests on its subject only.
	settleRefused := func() (last error) {
		for inbox, i := range awaited {
			if replies[i].err = box.refusalOf(requests[i].Subject)(); replies[i].err != nil {
				last = replies[i].err
				delete(awaited, inbox)
			}
		}
		if len(awaited) > 0 {
			return nil
		}
		return last
	}
	for len(awaited) > 0 {
		msg, err := box.next(ctx, settleRefused)
		if len(awaited) == 0 {
			break
		}
		if err != nil {
			// The client does not say which request found no responder, so unless
			// there was only one, the others may yet be carried out.
			if errors.Is(err, nats.ErrNoResponders) && len(awaited) > 1 {
				err = errInterrupted
			}
			for _, i := range awaited {
				replies[i].err = err
			}
			return err
		}
		if i, ok := awaited[msg.Subject]; ok {
			replies[i] = parseReply(msg.Data)
			delete(awaited, msg.Subject)
		}
	}
	return nil
}

func failAll(replies []reply, err error) {
	for i := range replies {
		replies[i].err = err
	}
}

// parseReply reads a JetStream answer. That to an acknowledgement is empty.
func parseReply(data []byte) (r reply) {
	if len(data) > 0 {
		r.err = json.Unmarshal(data, &r)
	}
	if r.Refusal != nil {
		r.err = r.Refusal
	}
	return r
}
