package kit

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/backend"
)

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
