package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// formatRig is one format, as a reader that was told to use it has it.
type formatRig struct {
	testing.TB
	*content.Format
}

// newFormatRig puts the files into the settings folder.
func newFormatRig(tb testing.TB, s Settings, files map[string]string) formatRig {
	tb.Helper()
	folder := tb.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700); err != nil {
			tb.Fatal(err)
		}
	}
	if s.Schema != "" {
		s.Schema = backend.Path(filepath.Join(folder, string(s.Schema)))
	}
	if err := s.Validate(); err != nil {
		tb.Fatal(err)
	}
	return formatRig{tb, New(map[string]Settings{"f": s}, folder)[0]}
}

func (r formatRig) read(body string) *content.Content {
	return content.Reader{As: r.Format}.Read(backend.Message{Body: []byte(body)})
}

func (r formatRig) wantValue(body, want string) {
	r.Helper()
	c := r.read(body)
	if view, _ := c.Shown(); c.Err != nil || string(view.Data) != want {
		r.Errorf("%.200q is\n%s, %v; want\n%s", body, view.Data, c.Err, want)
	}
}

func (r formatRig) wantError(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got the error %v, want %s", err, want)
	}
}

func (r formatRig) parse(document string) any {
	r.Helper()
	value, err := jsondoc.Parse([]byte(document))
	if err != nil {
		r.Fatal(err)
	}
	return value
}

func (r formatRig) rewrite(body, document string) (string, error) {
	c := r.read(body)
	view, _ := c.Shown()
	changed, err := c.Rewrite(view, r.parse(document))
	return string(changed), err
}

func (r formatRig) wantRewritten(body, document, want string) {
	r.Helper()
	if got, err := r.rewrite(body, document); got != want || err != nil {
		r.Errorf("%q with %s is\n%q, %v; want\n%q", body, document, got, err, want)
	}
}

// wantStable checks that a body, if it fits, is encoded as it was.
func (r formatRig) wantStable(body []byte) (fits bool) {
	r.Helper()
	c := &content.Content{Data: append([]byte{}, body...)}
	tree, err := r.Decode(c)
	if err != nil {
		return false
	}
	if _, err := tree.JSON(); err != nil {
		return false
	}
	c.Tree = tree
	if again, err := r.Encode(c, tree.Value()); err != nil || string(again) != string(body) {
		r.Fatalf("%q is encoded as %q, %v", body, again, err)
	}
	return true
}

// split has a line for each record of a file: its value, or the error.
func (r formatRig) split(file string) string {
	var lines []string
	for record, err := range r.Records([]byte(file)) {
		view, _ := r.read(string(record)).Shown()
		if err != nil {
			view.Data = []byte(err.Error())
		}
		lines = append(lines, string(view.Data))
	}
	return strings.Join(lines, "\n")
}

func (r formatRig) wantRecords(file string, want ...string) {
	r.Helper()
	if got := r.split(file); got != strings.Join(want, "\n") {
		r.Errorf("%q has the records\n%s\nwant\n%s", file, got, strings.Join(want, "\n"))
	}
}
