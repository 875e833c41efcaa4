package host

import (
	"cmp"
	"context"

	"qdesk/backend"
	"qdesk/durable"
	"qdesk/messages/intake"
	"qdesk/nodes/node"
)

// terminal is an open Destination. The word is that of IBM's broker, whose nodes have Out, Failure and Catch terminals.
type terminal interface {
	// store returns nil once the message is safe. An Invalid error means that it can never go there.
	store(ctx context.Context, message backend.Message) error
}

// openTerminal finds what is wrong with a destination at the node's start, not at its first message.
func (n *Node) openTerminal(ctx context.Context, d node.Destination) (terminal, error) {
	if len(d.Exec) > 0 {
		return n.openProgram(d)
	}
	if d.File != "" {
		return fileTerminal(d.File), durable.AppendLines(string(d.File), nil)
	}
	if d.Reply {
		d.Context = n.settings.From.Context
	}
	conn, err := n.host.Contexts(ctx, d.ContextName())
	if err != nil {
		return nil, err
	}
	drops := backend.FeaturesOf(conn).Drops
	if d.Topic != "" {
		publisher, err := backend.As[backend.Publisher](conn, "publish on topics")
		return topicTerminal{publisher, d.Topic, n.narrowsTo(d, drops.Topic, drops.Why)}, err
	}
	sender, err := backend.As[backend.Sender](conn, "put messages on queues")
	if err != nil {
		return nil, err
	}
	opened := queueTerminal{sender, d.Queue, n.narrowsTo(d, drops.Queue, drops.Why)}
	if d.Reply {
		return replyTerminal{opened}, nil
	}
	queue, err := ensureQueue(ctx, conn, d.ContextName(), d.Queue)
	if err == nil && queue.Unchecked != "" {
		n.announce(backend.ClassWarn, "DESTINATION.UNCHECKED", queue.Unchecked, nil)
	}
	if batcher, can := sender.(backend.BatchSender); can {
		return batchQueueTerminal{opened, batcher}, cmp.Or(err, queue.KeepsNothing)
	}
	return opened, cmp.Or(err, queue.KeepsNothing)
}

func (n *Node) narrowsTo(d node.Destination, drops backend.Parts, why string) *narrows {
	return &narrows{node: n, place: "for " + d.String(), drops: drops, why: why}
}

// ensureQueue creates a missing queue on the local context only: elsewhere a typing error must not make one.
// It returns what it learned of the queue, which may be nothing.
func ensureQueue(ctx context.Context, conn backend.Conn, contextName, name string) (backend.Queue, error) {
	if contextName == node.LocalContext {
		_, err := intake.CreateMissing(ctx, conn, name, false)
		return backend.Queue{}, err
	}
	inquirer, err := backend.As[backend.QueueInquirer](conn, "inquire queues")
	if err != nil {
		return backend.Queue{}, err
	}
	queue, err := inquirer.InquireQueue(ctx, name)
	if backend.KindOf(err) == backend.Denied || queue.Unchecked != "" {
		return queue, nil // the right to put does not imply the right to inquire
	}
	return queue, err
}

type queueTerminal struct {
	sender  backend.Sender
	queue   string
	narrows *narrows
}

func (q queueTerminal) Features() backend.Features { return backend.FeaturesOf(q.sender) }

func (q queueTerminal) store(ctx context.Context, message backend.Message) error {
	sent, err := q.sender.Send(ctx, q.queue, []backend.Message{message})
	if err != nil {
		return err
	}
	return q.narrows.sent(message, sent[0])
}

type batchQueueTerminal struct {
	queueTerminal
	batcher backend.BatchSender
}

func (q batchQueueTerminal) storeBatch(ctx context.Context, messages []backend.Message) (int, error) {
	n, err := q.batcher.SendBatch(ctx, q.queue, messages)
	for _, message := range messages[:n] {
		q.narrows.pass(message)
	}
	return n, err
}

// replyTerminal answers each request with the message itself, on the queue that it names.
type replyTerminal struct{ queueTerminal }

func (t replyTerminal) store(ctx context.Context, message backend.Message) error {
	if t.queue, _ = message.Attribute(intake.ReplyToAttribute); t.queue == "" {
		return invalid("it has no %s attribute", intake.ReplyToAttribute)
	}
	message.Attributes = node.Without(message.Attributes, intake.ReplyToAttribute)
	err := t.queueTerminal.store(ctx, message)
	if backend.KindOf(err) == backend.NotFound {
		return invalid("%w", err) // the requester has gone, and waiting will not bring it back
	}
	return err
}

type topicTerminal struct {
	publisher backend.Publisher
	topic     string
	narrows   *narrows
}

func (t topicTerminal) Features() backend.Features { return backend.FeaturesOf(t.publisher) }

func (t topicTerminal) store(ctx context.Context, message backend.Message) error {
	return t.narrows.sent(message, backend.Publish(ctx, t.publisher, t.topic, message))
}

// fileTerminal appends one JSON message a line. It opens the file for each
// write, so that the file can be rotated under a running node.
type fileTerminal string

func (f fileTerminal) store(ctx context.Context, message backend.Message) error {
	_, err := f.storeBatch(ctx, []backend.Message{message})
	return err
}

func (f fileTerminal) storeBatch(_ context.Context, messages []backend.Message) (int, error) {
	var lines []byte
	for _, message := range messages {
		line, err := backend.MarshalJSON(message)
		if err != nil {
			return 0, err
		}
		lines = append(append(lines, line...), '\n')
	}
	if err := durable.AppendLines(string(f), lines); err != nil {
		return 0, err
	}
	return len(messages), nil
}
