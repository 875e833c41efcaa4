package subject_test

import (
	"strings"
	"testing"

	"qdesk/codec/subject"
)

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		text             string
		pattern, literal bool
	}{
		{"ORDERS.NEW", true, true},
		{"NEW ORDERS.é", true, true},
		{strings.Repeat("a", 127) + "." + strings.Repeat("a", 127), true, true},
		{"*.NEW", true, false},
		{">", true, false},
		{"", false, false},
		{"A..B", false, false},
		{"A.", false, false},
		{"A.>.B", false, false},
		{"abc*xyz", false, false},
		{"A\r\nB", false, false},
		{"\xff", false, false},
		{strings.Repeat("a", 128), false, false},
		{strings.Repeat("a.", 100) + "a", false, false},
		{strings.Repeat("abc.", 64) + "a", false, false},
	} {
		if pattern, literal := subject.ValidatePattern(c.text), subject.ValidateLiteral(c.text); (pattern == nil) != c.pattern || (literal == nil) != c.literal {
			t.Errorf("%q: as a pattern %v, as a literal %v", c.text, pattern, literal)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, literal string
		want             bool
	}{
		{"A.B", "A.B", true},
		{"A.B", "A.b", false},
		{"A", "A.B", false},
		{"A.*", "A.B", true},
		{"A.*", "A", false},
		{"A.*", "A.B.C", false},
		{"*.B.>", "A.B.C.D", true},
		{"A.>", "A", false},
		{">", "A", true},
	} {
		if got := subject.Match(c.pattern, c.literal); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.literal, got)
		}
	}
}
