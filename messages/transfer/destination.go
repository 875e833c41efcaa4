package transfer

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"qdesk/backend"
)

// QueueDestination is a queue of any system as the destination of one transfer.
type QueueDestination struct {
	Info  backend.Queue
	put   putFunc
	queue string
	DestinationOptions
	// Drops is what the queue has no place for.
	Drops backend.Drops
	// Batch is for [Spec.Batch].
	Batch int

	order GroupOrder
}

// DestinationOptions say how messages are fitted to a FIFO queue.
type DestinationOptions struct {
	// Group is given to messages that have none.
	Group string
	// Ordered says that the source is FIFO, so the order of its groups counts wherever they go.
	Ordered bool
	// From makes the destination take each message off that queue of the same system,
	// in the transaction that puts it. The system must be a [backend.Relocator].
	From string
	// Salt, with a message's ID, makes its deduplication id, so that a message that is stored twice arrives
	// once. It is for a source whose ids are unique. Without one, each message gets a new deduplication id.
	Salt string
	// Tally, if set, counts what became of the messages that were stored.
	Tally *Tally
}

type putFunc func(context.Context, []backend.Message) []backend.Sent

// ToQueue inquires a destination, so that one that cannot work is found before the source is touched.
func ToQueue(
	ctx context.Context, conn backend.Conn, queue string, options DestinationOptions,
) (*QueueDestination, error) {
	put, err := putter(conn, options.From, queue)
	if err != nil {
		return nil, err
	}
	inquirer, err := backend.As[backend.QueueInquirer](conn, "hold queues")
	if err != nil {
		return nil, err
	}
	info, err := backend.InquireToUse(ctx, inquirer, queue)
	if info.Unchecked != "" {
		err = nil // only a put can tell whether it is there
	}
	if err = cmp.Or(err, info.ViewOnly, info.KeepsNothing); err != nil {
		return nil, err
	}
	return &QueueDestination{
		Info: info, put: put, queue: queue, DestinationOptions: options,
		Drops: backend.FeaturesOf(conn).Drops, Batch: batchOf(conn),
	}, nil
}

func putter(conn backend.Conn, from, to string) (putFunc, error) {
	if from != "" {
		relocator, err := backend.As[backend.Relocator](conn, "move messages in a transaction")
		return func(ctx context.Context, messages []backend.Message) []backend.Sent {
			sent := make([]backend.Sent, len(messages))
			for i, err := range explainRefusals(relocator.Relocate(ctx, from, to, messages)) {
				sent[i].Err = err
			}
			return sent
		}, err
	}
	sender, err := backend.As[backend.Sender](conn, "put messages")
	return func(ctx context.Context, messages []backend.Message) []backend.Sent {
		sent, err := sender.Send(ctx, to, messages)
		if err != nil {
			return slices.Repeat([]backend.Sent{{Err: err}}, len(messages))
		}
		return sent
	}, err
}

// Store sends the messages in order.
func (d *QueueDestination) Store(ctx context.Context, messages []backend.Message) []error {
	errs := make([]error, len(messages))
	var places []int
	for i, message := range messages {
		if errs[i] = d.Check(message); errs[i] == nil {
			places = append(places, i)
		}
		d.stopGroup(message, errs[i])
	}
	d.send(ctx, messages, places, errs)
	failedBefore := false
	for _, i := range places {
		// A FIFO driver holds back a group after a failure, but a group that we gave has no order to keep.
		if errs[i] != nil && failedBefore && d.Info.FIFO && messages[i].GroupID == "" {
			d.send(ctx, messages, []int{i}, errs)
		}
		failedBefore = failedBefore || backend.KindOf(errs[i]) == backend.Invalid
		// A message that a driver held back is no reason to stop the other groups.
		if errs[i] != nil && backend.KindOf(errs[i]) == backend.Failed {
			errs[i] = cmp.Or(d.Check(messages[i]), errs[i])
		}
		d.stopGroup(messages[i], errs[i])
	}
	return errs
}

// Check returns why a message cannot go to the queue, as far as that is known without sending it.
func (d *QueueDestination) Check(message backend.Message) error {
	if err := d.order.Check(message.GroupID); err != nil {
		return err
	}
	if limit := d.Info.MaxMessageSize; limit.Known && int64(len(message.Body)) > limit.N {
		return backend.Errorf(backend.Invalid, "its body is %d bytes, and %s takes at most %d",
			len(message.Body), d.queue, limit.N)
	}
	return nil
}

func (d *QueueDestination) stopGroup(message backend.Message, failure error) {
	if failure != nil && (d.Ordered || d.Info.FIFO) {
		d.order.Stop(message.GroupID)
	}
}

// send sets errs for the messages at those places.
func (d *QueueDestination) send(ctx context.Context, messages []backend.Message, places []int, errs []error) {
	if len(places) == 0 {
		return
	}
	outgoing := make([]backend.Message, len(places))
	for i, place := range places {
		outgoing[i] = d.fit(messages[place])
	}
	for i, sent := range d.put(ctx, outgoing) {
		errs[places[i]] = sent.Err
		if sent.Err == nil {
			d.Tally.Add(messages[places[i]], d.Drops, sent.Repeated)
		}
		if sent.Err == nil && d.Tally != nil && d.Tally.OnSent != nil {
			outgoing[i].ID = cmp.Or(sent.ID, outgoing[i].ID)
			d.Tally.OnSent(d.Info, outgoing[i])
		}
	}
}

// fit never passes on a message's own deduplication id to a FIFO queue: one
// that has seen it in the last five minutes accepts the message and drops it.
// And a message that was stored somewhere stays durable, whatever the queue's default.
func (d *QueueDestination) fit(message backend.Message) backend.Message {
	message.Durable = true
	if d.Info.FIFO {
		sum := sha256.Sum256([]byte(cmp.Or(d.Salt, rand.Text()) + message.ID))
		message.GroupID, message.DedupID = cmp.Or(message.GroupID, d.Group), hex.EncodeToString(sum[:16])
	}
	return message
}
