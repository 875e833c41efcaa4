package queues

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/content"
)

// A diff is for reading in a dialog.
const (
	maxDiffLines     = 200
	maxDiffLineBytes = 1000
	maxDiffedBytes   = 2 << 20
)

// diffMessages is a unified diff of the attributes, the body as stored, and what it holds where that is another text.
func diffMessages(reader content.Reader, before, after backend.Message) []string {
	var lines []string
	if was, is := kit.AttributesCell(before), kit.AttributesCell(after); was != is {
		lines = append(lines, "-attributes: "+was, "+attributes: "+is)
	}
	lines = append(lines, diffBodies(before.Body, after.Body)...)
	was, _ := reader.Read(before).Texts() // past a limit, the stored body says it all
	is, _ := reader.Read(after).Texts()
	if !bytes.Equal(was[0], before.Body) && !bytes.Equal(is[0], after.Body) && !bytes.Equal(was[0], is[0]) {
		lines = slices.Concat(lines, []string{"decoded:"}, diffBodies(was[0], is[0]))
	}
	if more := len(lines) - maxDiffLines; more > 0 {
		lines = append(lines[:maxDiffLines], "… and "+admin.Plural(more, "more line"))
	}
	for i, line := range lines {
		if len(line) > maxDiffLineBytes {
			lines[i] = strings.ToValidUTF8(line[:maxDiffLineBytes], "") + "…"
		}
	}
	return lines
}

// diffBodies lays JSON out first, so that a change in a one-line document stands alone.
func diffBodies(before, after []byte) []string {
	if bytes.Equal(before, after) {
		return nil
	}
	if max(len(before), len(after)) > maxDiffedBytes {
		return []string{fmt.Sprintf("-a body of %d bytes", len(before)), fmt.Sprintf("+a body of %d bytes", len(after))}
	}
	was, is := string(before), string(after)
	var wasJSON, isJSON bytes.Buffer
	switch {
	case !utf8.Valid(before) || !utf8.Valid(after):
		was, is = hex.Dump(before), hex.Dump(after)
	case json.Indent(&wasJSON, before, "", "  ") == nil && json.Indent(&isJSON, after, "", "  ") == nil && wasJSON.String() != isJSON.String():
		was, is = wasJSON.String(), isJSON.String()
	}
	return strings.Split(strings.TrimSuffix(udiff.Unified("original", "edited", was+"\n", is+"\n"), "\n"), "\n")
}

// withEditor lets the operator edit a body in a private file, and passes the
// result to use. If that fails the file stays, since it holds their work.
func withEditor(ctx context.Context, call *admin.Call, body []byte, use func(edited []byte) error) error {
	folder, err := os.MkdirTemp("", "qdesk-edit-")
	if err != nil {
		return err
	}
	path := filepath.Join(folder, "body.txt")
	if json.Valid(body) {
		path = filepath.Join(folder, "body.json")
	}
	edited, err := runEditor(ctx, call, path, body)
	if err == nil {
		if err = use(edited); err != nil {
			call.Notef("your edit is in %s", path)
			return err
		}
	}
	_ = os.RemoveAll(folder) // it is private, and the outcome matters more
	return err
}

func runEditor(ctx context.Context, call *admin.Call, path string, body []byte) ([]byte, error) {
	words, err := admin.SplitWords(call.Args.Text("editor"))
	if err != nil || len(words) == 0 {
		return nil, backend.Errorf(backend.Invalid, "--editor must be a program, with any arguments")
	}
	if err := os.WriteFile(path, body, 0o600); err != nil {
		return nil, err
	}
	editor := exec.CommandContext(ctx, words[0], append(words[1:], path)...)
	editor.Env = backend.ProgramEnvironment()
	editor.Stdin, editor.Stdout, editor.Stderr = call.Stdin, os.Stderr, os.Stderr // stdout is for the result
	if err := editor.Run(); err != nil {
		return nil, fmt.Errorf("the editor failed, and nothing was changed: %w", err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	edited, err := kit.ReadBody(file)
	// Most editors end the last line whether or not it was ended before.
	if line, ended := bytes.CutSuffix(edited, []byte("\n")); ended && !bytes.HasSuffix(body, []byte("\n")) {
		edited = bytes.TrimSuffix(line, []byte("\r"))
	}
	return edited, err
}
