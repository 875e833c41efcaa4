package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"unicode/utf8"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/themes"
	"qdesk/ui"
	"qdesk/views/message"
)

// edit is a message whose body is changed as text in a form.
type edit struct {
	message *message.Copy
	decoded bool
	// isCopy says that a new message is sent, so that its destination and the rest may be changed too.
	isCopy bool
	// draft is set once the form opens. Only work that holds the keys calls its Body.
	draft *content.Draft
}

// extension tells an editor the syntax. The edit may be nil.
func (e *edit) extension() string {
	if e == nil {
		return ".txt"
	}
	return e.draft.Extension
}

// isDocument is true of JSON and XML, which are read from their top.
func (e *edit) isDocument() bool { return e.extension() != ".txt" }

// startEdit opens the form on the body as the list shows it.
func (c *console) startEdit(d requestDraft) {
	m, reader, decoded := d.edit.message, d.edit.message.Reader(), d.edit.decoded
	prepare := func(context.Context) func() {
		draft, err := content.RawDraft(*m.Message), error(nil)
		if decoded {
			draft, err = reader.Read(*m.Message).Draft()
		}
		if err == nil && !utf8.Valid(draft.Text) {
			err = errors.New("it is not UTF-8 text, and the editor would alter it")
		}
		if err == nil {
			return func() { c.openEdit(d, draft) }
		}
		return func() {
			c.shell.Open(&ui.Notice{Title: "This body cannot be edited as text", Tone: themes.Warn, Text: ui.Document{
				{Text: capitalised(backend.Tell(err))},
				{
					Label: "Next", Tone: themes.Accent,
					Text: "B chooses its format; or save it with ctrl+s, and give the changed file to :" + d.action.Command,
				},
			}})
		}
	}
	if m.IsQuick() {
		prepare(c.ctx)()
		return
	}
	c.await("Reading the message", prepare)
}

func (c *console) openEdit(d requestDraft, draft *content.Draft) {
	m := d.edit.message
	d.edit.draft, d.suggested = draft, admin.Args{}
	if content.DeadLetterSource(m.Message) != "" {
		d.suggested = fill(d.action, roleArgs{admin.Replay: {"true"}})
	}
	body, _ := bodyParam(d.action)
	d.suggested[body.Name] = []string{string(draft.Text)}
	// The old body lets the plan show a diff without receiving the message.
	d.fixed = fill(d.action, roleArgs{admin.OldBody: {string(m.Body)}})
	if !d.edit.isCopy {
		maps.Copy(d.fixed, d.args)
	}
	c.openForm(d)
}

// describeReplay says where the copy of a dead letter goes, while the form would replay it.
func describeReplay(d requestDraft, width int) []ui.Line {
	if cmp.Or(d.values(admin.Replay)...) != "true" {
		return nil
	}
	source := content.DeadLetterSource(d.edit.message.Message)
	return []ui.Line{
		ui.Line{ui.Text(themes.Accent, "Edit and replay"), ui.Plain(": this dead letter came from " + source)}.Clip(width),
	}
}

// finishEdit turns the text back into a stored body, and runs the action with that.
func (c *console) finishEdit(d requestDraft, form *ui.Form) {
	param, _ := bodyParam(d.action)
	text := d.args.Text(param.Name)
	if d.hasFile() && (text == "" || text == string(d.edit.draft.Text)) {
		delete(d.args, param.Name)
		c.invoke(d, form)
		return
	}
	c.await("Writing the message", func(context.Context) func() {
		body, err := d.edit.draft.Body([]byte(text))
		return func() {
			if err != nil {
				form.Refuse("This cannot be stored: " + sentence(err))
				return
			}
			d.args[param.Name] = []string{string(body)}
			c.invoke(d, form)
		}
	})
}

// ownEditor opens a form's body in the operator's editor.
// It is nil for a remote user, since that would run on the server.
func (c *console) ownEditor(e *edit, refuse func(error)) func(string, func(string)) {
	if c.caller.Remote {
		return nil
	}
	return func(text string, done func(string)) {
		if c.editor == "" {
			refuse(errors.New("neither $VISUAL nor $EDITOR is set"))
			return
		}
		var changed []byte
		c.shell.Suspend(func(input io.Reader, output io.Writer) (err error) {
			changed, err = c.runEditor(&content.Draft{Text: []byte(text), Extension: e.extension()}, input, output)
			return err
		}, func(err error) {
			if err != nil {
				refuse(fmt.Errorf("the editor failed, and the text is as it was: %w", err))
				return
			}
			done(string(changed))
		})
	}
}

func (c *console) runEditor(draft *content.Draft, input io.Reader, output io.Writer) ([]byte, error) {
	file, err := kit.NewEditorFile(draft)
	if file != nil {
		defer file.Remove()
	}
	if err != nil {
		return nil, err
	}
	command, err := file.Command(c.ctx, c.editor)
	if err != nil {
		return nil, err
	}
	command.Stdin, command.Stdout, command.Stderr = input, output, output
	if err := command.Run(); err != nil {
		return nil, err
	}
	return file.Read()
}
