package node

import (
	"context"
	"fmt"

	"qdesk/admin/intake"
	"qdesk/backend"
	"qdesk/durable"
)

// terminal is an open Destination. The word is that of IBM's broker, whose nodes have Out, Failure and Catch terminals.
type terminal interface {
	// store returns nil once the message is safe. An Invalid error means that it can never go there.
	store(ctx context.Context, message backend.Message) error
}

// openDestinations opens a receive node's `to`, and `failure` if there is one.
func (n *Node) openDestinations(ctx context.Context) (to, failure terminal, err error) {
	s := n.settings
	destination := *s.To
	if destination.Reply {
		destination.Context = s.From.Context
	}
	if to, err = n.openTerminal(ctx, destination); err != nil {
		return nil, nil, fmt.Errorf("to %s: %w", s.To, err)
	}
	if s.Failure != nil {
		if failure, err = n.openTerminal(ctx, *s.Failure); err != nil {
			return nil, nil, fmt.Errorf("failure %s: %w", s.Failure, err)
		}
	}
	return to, failure, nil
}

// openTerminal finds what is wrong with a destination at the node's start, not at its first message.
func (n *Node) openTerminal(ctx context.Context, d Destination) (terminal, error) {
	if len(d.Exec) > 0 {
		return n.openProgram(d)
	}
	if d.File != "" {
		return fileTerminal(d.File), durable.AppendLines(string(d.File), nil)
	}
	conn, err := n.host.Contexts(ctx, d.ContextName())
	if err != nil {
		return nil, err
	}
	if d.Topic != "" {
		publisher, err := backend.As[backend.Publisher](conn, "publish on topics")
		return topicTerminal{publisher, d.Topic}, err
	}
	sender, err := backend.As[backend.Sender](conn, "put messages on queues")
	if err != nil {
		return nil, err
	}
	if d.Reply {
		return replyTerminal{sender}, nil
	}
	return queueTerminal{sender, d.Queue}, ensureQueue(ctx, conn, d.ContextName(), d.Queue)
}

// ensureQueue creates a missing queue on the local context only: elsewhere a typing error must not make one.
func ensureQueue(ctx context.Context, conn backend.Conn, contextName, queue string) error {
	if contextName == localContext {
		_, err := intake.CreateMissing(ctx, conn, queue, false)
		return err
	}
	inquirer, err := backend.As[backend.QueueInquirer](conn, "inquire queues")
	if err != nil {
		return err
	}
	if _, err = inquirer.InquireQueue(ctx, queue); backend.KindOf(err) == backend.Denied {
		return nil // the right to put does not imply the right to inquire
	}
	return err
}

type queueTerminal struct {
	sender backend.Sender
	queue  string
}

func (q queueTerminal) store(ctx context.Context, message backend.Message) error {
	sent, err := q.sender.Send(ctx, q.queue, []backend.Message{message})
	if err != nil {
		return err
	}
	return sent[0].Err
}

// replyTerminal answers each request with the message itself, on the queue that it names.
type replyTerminal struct{ sender backend.Sender }

func (t replyTerminal) store(ctx context.Context, message backend.Message) error {
	queue, _ := message.Attribute(intake.ReplyToAttribute)
	if queue == "" {
		return invalid("it has no %s attribute", intake.ReplyToAttribute)
	}
	message.Attributes = without(message.Attributes, intake.ReplyToAttribute)
	err := queueTerminal{t.sender, queue}.store(ctx, message)
	if backend.KindOf(err) == backend.NotFound {
		return invalid("%w", err) // the requester has gone, and waiting will not bring it back
	}
	return err
}

type topicTerminal struct {
	publisher backend.Publisher
	topic     string
}

func (t topicTerminal) store(ctx context.Context, message backend.Message) error {
	_, err := t.publisher.Publish(ctx, t.topic, message)
	return err
}

// fileTerminal appends one JSON message a line. It opens the file for each
// message, so that the file can be rotated under a running node.
type fileTerminal string

func (f fileTerminal) store(_ context.Context, message backend.Message) error {
	line, err := backend.MarshalJSON(message)
	if err != nil {
		return err
	}
	return durable.AppendLines(string(f), append(line, '\n'))
}
