package safetext_test

import (
	"testing"

	"qdesk/codec/safetext"
)

func TestMarkdownCode(t *testing.T) {
	for text, want := range map[string]string{
		"a|b": "`a|b`", "[x](y) <img>": "`[x](y) <img>`", "a`b``c": "```a`b``c```", "`x": "`` `x ``",
		"": "`  `", " a ": "`  a  `", "a\n\n# b\x1b": "`a\\n\\n# b\\x1b`",
	} {
		if got := safetext.MarkdownCode(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
