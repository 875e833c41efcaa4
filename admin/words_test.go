package admin

import (
	"slices"
	"testing"
)

func TestSplitWords(t *testing.T) {
	for line, want := range map[string][]string{
		` put  orders {"id":7} `:      {"put", "orders", `{"id":7}`},
		`tail ORDERS.> #1 $HOME it's`: {"tail", "ORDERS.>", "#1", "$HOME", "it's"},
		`'a b' "say \"hi\"" ''`:       {"a b", `say "hi"`, ""},
	} {
		got, err := SplitWords(line)
		again, _ := SplitWords(JoinWords(want))
		if err != nil || !slices.Equal(got, want) || !slices.Equal(again, want) {
			t.Errorf("%s splits into %q (%v) and joins back to %q, want %q", line, got, err, again, want)
		}
	}
	if _, err := SplitWords(`put 'open`); err == nil {
		t.Error("an open quote was accepted")
	}
}
