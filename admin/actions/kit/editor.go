package kit

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/content"
)

// EditorFile is a draft in a private file, for the operator's own editor.
type EditorFile struct {
	Path string
	// endsLine says that the draft did.
	endsLine bool
}

// NewEditorFile writes the draft.
func NewEditorFile(draft *content.Draft) (*EditorFile, error) {
	folder, err := os.MkdirTemp("", "qdesk-edit-")
	if err != nil {
		return nil, err
	}
	file := &EditorFile{filepath.Join(folder, "body"+draft.Extension), bytes.HasSuffix(draft.Text, []byte("\n"))}
	return file, os.WriteFile(file.Path, draft.Text, 0o600)
}

// Command opens the file in an editor, which is a program with any arguments.
func (f *EditorFile) Command(ctx context.Context, editor string) (*exec.Cmd, error) {
	words, err := admin.SplitWords(editor)
	if err != nil || len(words) == 0 {
		return nil, backend.Errorf(backend.Invalid, "the editor must be a program, with any arguments")
	}
	command := exec.CommandContext(ctx, words[0], append(words[1:], f.Path)...)
	command.Env = backend.ProgramEnvironment()
	return command, nil
}

// Read returns the text as the editor left it.
func (f *EditorFile) Read() ([]byte, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := ReadBody(file)
	// Most editors end the last line whether or not it was ended before.
	if line, ended := bytes.CutSuffix(text, []byte("\n")); ended && !f.endsLine {
		text = bytes.TrimSuffix(line, []byte("\r"))
	}
	return text, err
}

// Remove deletes the file. It is private, so failing to is no matter.
func (f *EditorFile) Remove() { _ = os.RemoveAll(filepath.Dir(f.Path)) }
