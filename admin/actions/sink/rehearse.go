package sink

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/tuple"
	"qdesk/nodes/sink"
)

// rehearse shows the messages that a run would send now. It writes no file.
func (j *sinkJob) rehearse(ctx context.Context) error {
	input, err := j.openInput()
	if err != nil {
		return err
	}
	defer input.close()
	layout := admin.Layout[backend.Message]{
		{Title: "ROW", Cell: func(m backend.Message) string { return m.Sequence }},
		{Title: "BYTES", Cell: func(m backend.Message) string { return fmt.Sprint(len(m.Body)) }},
		{Title: "BODY", Cell: j.rehearsedBody},
	}
	failed := 0
	err = j.eachBatch(ctx, input, func(batch []sink.Input) error {
		messages, rejects := j.composeAll(batch)
		failed += len(rejects)
		return cmp.Or(j.call.Show(layout.Stream(messages...)), j.noteRejects(rejects))
	})
	if err == nil && failed > 0 {
		return backend.Errorf(backend.Partial, "%s would not be sent", admin.Plural(failed, "row"))
	}
	return err
}

// composeAll gives each message its row's number as its sequence.
func (j *sinkJob) composeAll(batch []sink.Input) (messages []backend.Message, rejects []sink.Reject) {
	for _, input := range batch {
		message, err := backend.Message{}, input.Err
		if err == nil {
			message, _, err = j.composer.Compose(input.Row)
		}
		message.Sequence = fmt.Sprint(input.Number)
		if err == nil {
			messages = append(messages, message)
		} else {
			rejects = append(rejects, input.Reject(err))
		}
	}
	return messages, rejects
}

// rehearsedBody is the whole body without MQ's header: in hex for the class bytes, else as text.
func (j *sinkJob) rehearsedBody(message backend.Message) string {
	body := message.Body
	if parts := j.call.Reader.Read(message).MQ; parts != nil {
		body = parts.Data
	}
	if j.config.Resolved.Layout.Class == tuple.Bytes {
		return hex.EncodeToString(body)
	}
	return string(body)
}
