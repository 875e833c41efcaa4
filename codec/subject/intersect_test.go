package subject_test

import (
	"testing"

	"qdesk/codec/subject"
)

func TestIntersectMatchesWhatBothPatternsMatch(t *testing.T) {
	patterns := []string{">", "*", "A", "B", "A.>", "A.*", "*.B", "A.B", "*.>", "A.B.>", "*.*.A", "B.*.*"}
	literals := []string{"A", "B", "A.A", "A.B", "B.B", "A.B.A", "A.A.B", "B.B.A", "A.B.A.B"}
	for _, a := range patterns {
		for _, b := range patterns {
			both, meet := subject.Intersect(a, b)
			for _, literal := range literals {
				want := subject.Match(a, literal) && subject.Match(b, literal)
				if got := meet && subject.Match(both, literal); got != want {
					t.Errorf("%s and %s give %q, which matches %s: %t", a, b, both, literal, got)
				}
			}
		}
	}
}
