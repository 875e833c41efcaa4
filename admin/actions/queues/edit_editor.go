package queues

import (
	"context"
	"fmt"
	"os"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/content"
)

// withEditor lets the operator edit a message, and passes the new body to use.
// If that fails the file stays, since it holds their work.
func withEditor(ctx context.Context, call *admin.Call, message backend.Message, use func(body []byte) error) error {
	draft := content.RawDraft(message)
	if !call.Args.Bool("raw") {
		var err error
		if draft, err = call.Reader.Read(message).Draft(); err != nil {
			return backend.Errorf(backend.Invalid, "message %s cannot be edited as text", message.ID).WithQuote(err).
				WithHint("--as names its format, and --raw gives the editor its bytes")
		}
	}
	file, err := kit.NewEditorFile(draft)
	if err != nil {
		return err
	}
	editor, err := file.Command(ctx, call.Args.Text("editor"))
	if err == nil {
		editor.Stdin, editor.Stdout, editor.Stderr = call.Stdin, os.Stderr, os.Stderr // stdout is for the result
		if err = editor.Run(); err != nil {
			err = fmt.Errorf("the editor failed, and nothing was changed: %w", err)
		}
	}
	if err != nil {
		file.Remove()
		return err
	}
	if err := useEdit(file, draft, use); err != nil {
		call.Notef("your edit is in %s", file.Path)
		return err
	}
	file.Remove()
	return nil
}

func useEdit(file *kit.EditorFile, draft *content.Draft, use func(body []byte) error) error {
	text, err := file.Read()
	if err != nil {
		return err
	}
	body, err := draft.Body(text)
	if err != nil {
		return backend.Errorf(backend.Invalid, "the edit cannot be stored, and nothing was changed").WithQuote(err)
	}
	return use(body)
}
