package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const (
	// windowMessages and windowBytes bound what awaits an answer at one time.
	windowMessages = 256
	windowBytes    = 8 << 20
	// connectionCheck is how soon a waiting call notices that its answer was lost with the connection.
	connectionCheck = 100 * time.Millisecond
	// spareAnswers is room for the statuses that come besides a call's answers.
	spareAnswers = 64

	statusHeader = "Status"
	unsentHeader = "Nats-Pending-Messages"
)

// mailbox takes the answers to one call's requests.
type mailbox struct {
	nc         *nats.Conn
	sub        *nats.Subscription
	answers    chan *nats.Msg
	subject    string
	reconnects uint64
}

// openMailbox listens on a new inbox, with suffix appended, for so many answers. It first
// waits out a reconnection, so that a call that fails here has certainly sent nothing.
func (c *Conn) openMailbox(ctx context.Context, suffix string, expected int) (*mailbox, error) {
	if err := c.awaitConnection(ctx); err != nil {
		return nil, err
	}
	box := &mailbox{nc: c.nc, subject: c.nc.NewInbox(), reconnects: c.nc.Stats().Reconnects}
	// The client's own synchronous subscription would allocate half a megabyte for each call.
	box.answers = make(chan *nats.Msg, expected+spareAnswers)
	var err error
	box.sub, err = c.nc.ChanSubscribe(box.subject+suffix, box.answers)
	return box, err
}

func (c *Conn) awaitConnection(ctx context.Context) error {
	for start := time.Now(); c.nc.IsReconnecting(); time.Sleep(connectionCheck / 10) {
		if ctx.Err() != nil || time.Since(start) > answerTimeout {
			return nats.ErrConnectionReconnecting
		}
	}
	if err := ctx.Err(); err != nil {
		return backend.Describe(err)
	}
	return nil
}

func (b *mailbox) close() { _ = b.sub.Unsubscribe() } // it fails only when the connection is closed

func (b *mailbox) next(ctx context.Context) (*nats.Msg, error) {
	for start := time.Now(); ; {
		select {
		case msg := <-b.answers:
			if len(msg.Data) == 0 && !isStored(msg) && msg.Header.Get(statusHeader) == "503" {
				return nil, nats.ErrNoResponders
			}
			return msg, nil
		case <-time.After(connectionCheck):
		}
		switch {
		case b.nc.IsClosed():
			return nil, errInterrupted
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !b.nc.IsConnected() || b.nc.Stats().Reconnects != b.reconnects:
			return nil, errInterrupted
		case time.Since(start) > answerTimeout:
			return nil, nats.ErrTimeout
		}
	}
}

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
	defer box.close()
	awaited := map[string]int{}
	for i, request := range requests {
		if request == nil {
			continue
		}
		request.Reply = box.subject + "." + strconv.Itoa(i)
		if replies[i].err = c.nc.PublishMsg(request); replies[i].err == nil {
			awaited[request.Reply] = i
		}
	}
	for len(awaited) > 0 {
		msg, err := box.next(ctx)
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

// gather sends one request that is answered by up to limit messages, and by a
// status if there are fewer. It returns what came, even with an error.
func (c *Conn) gather(ctx context.Context, subject string, request []byte, limit int) ([]*nats.Msg, error) {
	box, err := c.openMailbox(ctx, "", limit)
	if err != nil {
		return nil, err
	}
	defer box.close()
	if err := c.nc.PublishRequest(subject, box.subject, request); err != nil {
		return nil, err
	}
	var msgs []*nats.Msg
	for len(msgs) < limit {
		msg, err := box.next(ctx)
		if err != nil {
			return msgs, err
		}
		if isStored(msg) {
			msgs = append(msgs, msg)
			continue
		}
		// A replicated consumer's status can overtake its messages, but it says how many it did not send.
		unsent, err := strconv.Atoi(msg.Header.Get(unsentHeader))
		if err != nil {
			return msgs, statusError(msg.Header)
		}
		limit -= unsent
	}
	return msgs, nil
}

// isStored tells a message from a status: it has a receipt or a sequence number, whatever its own headers say.
func isStored(msg *nats.Msg) bool {
	return msg.Reply != "" || msg.Header.Get(jetstream.SequenceHeader) != ""
}

// statusError is nil for the statuses that only say "no more for now".
func statusError(header nats.Header) error {
	switch status := header.Get(statusHeader); status {
	case "204", "404", "408", "409":
		return nil
	default:
		return fmt.Errorf("the server answered %s %s", status, header.Get("Description"))
	}
}

// firstReply sends one request. Unlike the client's own call, it ends as soon as the connection breaks.
func (c *Conn) firstReply(ctx context.Context, natsSubject string, data []byte) ([]byte, error) {
	box, err := c.openMailbox(ctx, "", 1)
	if err != nil {
		return nil, err
	}
	defer box.close()
	if err := c.nc.PublishRequest(natsSubject, box.subject, data); err != nil {
		return nil, err
	}
	msg, err := box.next(ctx)
	if err != nil {
		return nil, err
	}
	return msg.Data, nil
}

// roundTrip returns once the server has dealt with all that was sent. A server
// refuses a subject out of band, in words that hold operation.
func (c *Conn) roundTrip(ctx context.Context, operation string) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if err := c.nc.FlushWithContext(ctx); errors.Is(err, nats.ErrConnectionClosed) {
		return errInterrupted
	} else if err != nil {
		return err
	}
	if err := c.nc.LastError(); errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), operation) {
		return err
	}
	return nil
}
