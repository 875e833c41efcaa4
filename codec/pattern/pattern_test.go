package pattern

import "testing"

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		pattern Pattern
		name    string
		want    bool
	}{
		{"orders", "orders", true}, {"orders", "orders-dlq", false}, {"orders*", "orders", true}, {"*-dlq", "a-dlq-b", false},
		{"a*b*b", "ab", false}, {"a*b*b", "abb", true}, {"*", "", true}, {"ACCT.*", "ACCT.IN.EU", true}, {"ACCT.*", "ACCTS", false},
		{"READINGS.>", "READINGS.EU.1", true}, {"READINGS.>", "READINGS", false},
		{"prod/pay-*", "pay-in", true}, {"test/pay-*", "pay-in", false}, {"pr*/pay-*", "pay-in", true}, {"prod*", "pay-in", false},
		{"price/*", "price/fruit", true},
	} {
		if got := c.pattern.Matches("prod", c.name); got != c.want {
			t.Errorf("%s on prod's %s: %v", c.pattern, c.name, got)
		}
	}
}
