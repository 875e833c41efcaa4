package spelling

import (
	"slices"
	"testing"
)

func TestAsk(t *testing.T) {
	names := []string{"orders", "orders-dlq", "q1", "q2", "q3", "q4", "x", "PAY.IN", "acme-prod-events-dlq", "größe", "list"}
	for word, want := range map[string]string{
		"odrers":     "did you mean orders?",
		"order":      "did you mean orders?",
		"orders-dql": "did you mean orders-dlq?",
		"lsit":       "did you mean list?",
		"pay.in":     "did you mean PAY.IN?",
		"grösse":     "did you mean größe?",
		"events-dlq": "did you mean acme-prod-events-dlq?",
		"q5":         "did you mean q1, q2 or q3?",
		"invoices":   "",
		"y":          "",
		"":           "",
		"list":       "",
	} {
		if got := Ask(word, names); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestMatchingLeadsWithTheVeryName(t *testing.T) {
	got := Matching("orders", []string{"old-orders", "ORDERS", "orders-dlq", "audit", "orders", "orders-dlq"})
	if want := []string{"orders", "ORDERS", "orders-dlq", "old-orders"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
