package node

import (
	"context"
	"strconv"
	"time"

	"qdesk/backend"
)

const (
	// MaxMessageBytes is the largest message that a request can carry to a node.
	MaxMessageBytes = 8 << 20
	// requestBytes keeps a request of many messages within a cluster's default payload limit.
	requestBytes = 512 << 10
)

// SendCommand answers with the number of each message that left. With no error, the rest are to be sent again.
const SendCommand command[SendArgs, []uint64] = "send"

// SendArgs are the messages of one request.
type SendArgs struct {
	Override
	Messages []sendMessage `json:"messages"`
}

// sendMessage has its body in base64 always, so that a request's size is known in advance.
type sendMessage struct {
	Body       []byte              `json:"body"`
	Attributes []backend.Attribute `json:"attributes"`
	TimeLimit  time.Duration       `json:"time_limit,omitempty"`
}

// Send has a running output node send messages in order, and never tries twice.
// It returns one outcome for each message up to the first that failed. A
// certified message's Sequence is its number, given once it is in the ledger.
func (c *Client) Send(ctx context.Context, name, subject string, messages []backend.Message) []backend.Sent {
	return c.SendAs(ctx, name, Override{Subject: subject}, messages)
}

// SendAs is Send with another subject or exchange than the node's.
func (c *Client) SendAs(
	ctx context.Context, name string, override Override, messages []backend.Message,
) []backend.Sent {
	var outcomes []backend.Sent
	for len(outcomes) < len(messages) {
		rest := messages[len(outcomes):]
		if size := rest[0].Size(); size > MaxMessageBytes {
			err := invalid("the message has %d bytes, and a node takes at most %d MiB", size, MaxMessageBytes>>20)
			return append(outcomes, backend.Sent{Err: err})
		}
		seqnos, err := ask(ctx, c, name, SendCommand, SendArgs{override, firstRequest(rest)})
		for _, seqno := range seqnos {
			var sent backend.Sent
			if seqno > 0 {
				sent.Sequence = strconv.FormatUint(seqno, 10)
			}
			outcomes = append(outcomes, sent)
		}
		if backend.KindOf(err) == backend.Unknown {
			err = backend.Describe(err).
				WithHint("this message, and any after it, may be stored: `qdesk ledger review %s` shows the last number sent", name)
		}
		if err != nil {
			return append(outcomes, backend.Sent{Err: err})
		}
	}
	return outcomes
}

func firstRequest(messages []backend.Message) []sendMessage {
	var request []sendMessage
	size := 0
	for _, message := range messages {
		if size += message.Size(); size > requestBytes && len(request) > 0 {
			break
		}
		request = append(request, sendMessage{message.Body, message.Attributes, TimeLimitOf(message)})
	}
	return request
}

// timeLimitDetail carries a message's own time limit, in nanoseconds, on its way to the ledger.
const timeLimitDetail = "time_limit_ns"

// LimitTime gives a message for [Client.Send] a time limit of its own. 0 leaves it the node's.
func LimitTime(message *backend.Message, limit time.Duration) {
	if limit > 0 {
		message.Details.Add(timeLimitDetail, backend.Int(int64(limit)))
	}
}

// TimeLimitOf returns what [LimitTime] gave a message.
func TimeLimitOf(message backend.Message) time.Duration {
	limit, _ := message.Details.Get(timeLimitDetail).Int64()
	return time.Duration(limit)
}
