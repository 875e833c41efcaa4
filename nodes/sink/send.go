package sink

import (
	"context"
	"slices"

	"qdesk/backend"
)

// smallBody is under the size limit that any system has for a topic by default.
const smallBody = 32 << 10

// tooLongCodes are MQ's reasons for a message that is longer than a queue, a queue manager or a channel allows.
var tooLongCodes = []string{"2010", "2030", "2031", "2218"}

// sendFunc is [backend.Sender.Send] to one destination. Its outcomes may end at the first that halts.
type sendFunc func(context.Context, []backend.Message) ([]backend.Sent, error)

func senderOn(conn backend.Conn, to Destination) (sendFunc, error) {
	if to.Topic != "" {
		publisher, err := backend.As[backend.Publisher](conn, "publish on topics")
		return (&topicSender{publisher: publisher, topic: to.Topic}).send, err
	}
	sender, err := backend.As[backend.Sender](conn, "put messages on queues")
	return func(ctx context.Context, messages []backend.Message) ([]backend.Sent, error) {
		return sender.Send(ctx, to.Queue, messages)
	}, err
}

type topicSender struct {
	publisher backend.Publisher
	topic     string
	// proven is set once the topic has taken a message.
	proven bool
}

func (t *topicSender) send(ctx context.Context, messages []backend.Message) (outcomes []backend.Sent, _ error) {
	for _, message := range messages {
		sent := backend.Publish(ctx, t.publisher, t.topic, message)
		err := sent.Err
		refused := backend.KindOf(err) == backend.Invalid
		if refused && !t.isAtFault(message, err) {
			if len(outcomes) == 0 {
				return nil, err
			}
			// Settle the rows before it; it comes first in the next send.
			return append(outcomes, backend.Sent{Err: backend.Errorf(backend.Failed, "%w", err)}), nil
		}
		outcomes, t.proven = append(outcomes, sent), t.proven || err == nil
		if err != nil && !refused {
			break
		}
	}
	return outcomes, nil
}

// isAtFault tells a bad message from a bad topic or channel, which a publisher reports with the same kind.
func (t *topicSender) isAtFault(message backend.Message, err error) bool {
	return t.proven || len(message.Body) > smallBody || slices.Contains(tooLongCodes, backend.Describe(err).VendorCode)
}
