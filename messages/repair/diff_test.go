package repair

import (
	"encoding/base64"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/messages/content"
)

func TestADiffShowsWhatChangedInsideAWrapper(t *testing.T) {
	wrapped := func(text string) backend.Message {
		return backend.Message{Body: base64.StdEncoding.AppendEncode(nil, []byte(text))}
	}
	before, after := wrapped(`{"total":1}`), wrapped(`{"total":2}`)
	diff := strings.Join(Diff(content.Reader{}, before, after), "\n")
	for _, want := range []string{`-  "total": 1`, `+  "total": 2`} {
		if !strings.Contains(diff, want) {
			t.Errorf("the diff lacks %q:\n%s", want, diff)
		}
	}
}
