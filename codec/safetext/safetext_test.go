package safetext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLineShowsWhatATerminalWouldActOn(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 漢字 🙂":      "plain é 漢字 🙂",
		"\x1b]52;c;AAAA\a":  `\x1b]52;c;AAAA\x07`,
		"a\r\nb\t\x7f":      `a\r\nb\t\x7f`,
		"\u009b31m\u202eab": `\u009b31m\u202eab`,
		"\xff\x9b":          `\xff\x9b`,
		"\ufffd":            "\ufffd",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBlockKeepsLines(t *testing.T) {
	if got, want := Block("a\r\n\tb\x1b"), "a\\r\n    b\\x1b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCellDisarmsFormulas(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "+x": "'+x", "-x": "'-x", "@x": "'@x", "a=b": "a=b", "": ""} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzNothingUnsafeGetsThrough(f *testing.F) {
	f.Add("\x1bP\u0090\u2066\xc2\x7f")
	f.Fuzz(func(t *testing.T, text string) {
		if line := Line(text); !utf8.ValidString(line) || strings.ContainsFunc(line, isUnsafe) {
			t.Errorf("Line(%q) = %q", text, line)
		}
		encoded, _ := json.Marshal(text)
		var before, after string
		safe := JSON(encoded)
		if json.Unmarshal(encoded, &before) != nil || json.Unmarshal(safe, &after) != nil || before != after || strings.ContainsFunc(string(safe), isUnsafe) {
			t.Errorf("JSON(%s) = %s", encoded, safe)
		}
	})
}
