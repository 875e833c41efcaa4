package kit

import (
	"cmp"
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/backend"
)

// sendBatch is how many lines are handed to a driver at once.
const sendBatch = 100

// Accepted is a message that a system has taken.
type Accepted struct {
	ID       backend.OptionalText `json:"id"`
	Sequence backend.OptionalText `json:"sequence"`
	Context  string               `json:"context"`
	Queue    string               `json:"queue,omitempty"`
	Topic    string               `json:"topic,omitempty"`
	Line     int                  `json:"line,omitempty"`
}

type sendFunc func(ctx context.Context, messages []backend.Message) ([]backend.Sent, error)

// Outlet is where a draft goes, and how each message that got there is shown.
type Outlet[T any] struct {
	Draft
	Name   string
	Send   sendFunc
	Layout admin.Layout[T]
	// Receipt is given line 0 unless the draft has lines.
	Receipt func(sent backend.Sent, line int) T
}

// SendAll stops after the first batch in which a message fails, and shows every one that was accepted.
func (d Outlet[T]) SendAll(ctx context.Context) error {
	var total int64
	var failure error
	for batch, err := range Batches(ctx, d.Messages(), sendBatch, d.call.IsRegularFile(d.file)) {
		if err != nil {
			failure = err
			break
		}
		var taken []T
		taken, failure = d.sendBatch(ctx, batch)
		total += int64(len(taken))
		failure = cmp.Or(failure, d.show(taken, total))
		if failure != nil {
			break
		}
	}
	if total > 0 {
		d.call.Report(fmt.Sprintf("sent %s to %s", admin.Plural(total, "message"), d.Name))
	}
	if failure != nil && total > 0 && backend.KindOf(failure) != backend.Unknown {
		partial := backend.Describe(fmt.Errorf("stopped after %s: %w", admin.Plural(total, "message"), failure))
		partial.Kind = backend.Partial
		return partial
	}
	return failure
}

func (d Outlet[T]) sendBatch(ctx context.Context, batch []numbered) (taken []T, failure error) {
	messages := make([]backend.Message, len(batch))
	for i, item := range batch {
		messages[i] = item.Message
	}
	ctx, cancel := context.WithTimeout(ctx, admin.DefaultTimeout)
	defer cancel()
	outcomes, failure := d.Send(ctx, messages)
	for i, outcome := range outcomes {
		line := 0
		if d.lines {
			line = batch[i].line
		}
		switch {
		case outcome.Err == nil:
			taken = append(taken, d.Receipt(outcome, line))
		case failure != nil:
		case d.lines:
			failure = fmt.Errorf("line %d: %w", batch[i].line, outcome.Err)
		default:
			failure = outcome.Err
		}
	}
	return taken, failure
}

func (d Outlet[T]) show(taken []T, total int64) error {
	if len(taken) == 0 {
		return nil
	}
	if !d.lines {
		return d.call.Show(admin.Object(taken[0]))
	}
	d.call.Output.Progress(admin.Progress{Done: total, Text: admin.Plural(total, "message") + " sent"})
	return d.call.Show(d.Layout.Stream(taken...))
}

// delivered is an accepted message.
type delivered struct {
	Accepted
	// Repeated is 1 if the message was sent again after a lost reply. It is a count, as in a transfer's result.
	Repeated int `json:"repeated,omitempty"`
}

var deliveredLayout = admin.Layout[delivered]{
	{Title: "LINE", Cell: func(d delivered) string { return fmt.Sprint(d.Line) }},
	{Title: "ID", Cell: func(d delivered) string { return string(d.ID) }},
}

// Deliver sends the draft to a queue or topic, and says how many messages may be there twice.
func (d Draft) Deliver(ctx context.Context, destination Accepted, send sendFunc) error {
	var repeated int64
	receipt := func(sent backend.Sent, line int) delivered {
		row := delivered{Accepted: destination}
		row.ID, row.Sequence, row.Line = backend.OptionalText(sent.ID), backend.OptionalText(sent.Sequence), line
		if sent.Repeated {
			row.Repeated, repeated = 1, repeated+1
		}
		return row
	}
	err := Outlet[delivered]{d, destination.Queue + destination.Topic, send, deliveredLayout, receipt}.SendAll(ctx)
	NoteRepeats(d.call, repeated)
	return err
}

// NoteRepeats tells the operator of messages that were sent again after a lost reply.
func NoteRepeats(call *admin.Call, repeated int64) {
	if repeated > 0 {
		call.Notef("%s may be there twice: a send got no clear answer, and was repeated", admin.Plural(repeated, "message"))
	}
}
