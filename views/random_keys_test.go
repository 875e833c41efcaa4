package views

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"qdesk/ui"
)

// randomKeys leave out q and ctrl+c, which would end the console.
var randomKeys = strings.Fields(`enter enter enter esc tab space space up down left right pgdown j k g G f 1 2 3 4 5 ? / : ! o O n w s d p a
	b e i r t u x A B C J N R S T V W X ] 漢 ' ctrl+a ctrl+f ctrl+r ctrl+u ctrl+w`)

// leg is some keys, and a pattern for the screen that they must lead to.
type leg struct{ keys, shows string }

func TestRandomKeysAndSizesNeverCrash(t *testing.T) {
	t.Parallel()
	w, _ := openIncident(t)
	w.caller.Remote, w.caller.ReadOnly = true, true
	causes := leg{":queue triage orders-dlq\r", `Causes of local/orders-dlq \(3\)`}
	letters := leg{":queue browse orders-dlq\r", `Messages of local/orders-dlq \(60\)`}
	routes := map[string][]leg{
		"overview":        {{"", `Findings \([1-9]`}},
		"queues":          {{"2", `DEPTH▼`}},
		"ledger":          {{"4/orders-out\r", `▌orders-out`}, {"\r", `Ledger of orders-out \([1-9]`}},
		"ledger messages": {{":ledger messages orders-out ORDERS.NEW\r", `Messages of local/orders-out ORDERS.NEW \([1-9]`}},
		"causes":          {causes},
		"find":            {{":find ORD-4711\r", `(?s)Find ORD-4711 \([1-9].*as of`}},
		"rewrite":         {causes, {`w.currency = "EUR"`, `41 would change`}},
		"traffic":         {{":topic traffic --every 100ms\r", `Traffic of local/> \([1-9]`}},
		"column chooser":  {{"2", `DEPTH▼`}, {"V", `Choose the columns`}},
		"jq column":       {letters, {"J.app\r", `(?s)\.app .*\n▌.* 9\.\d\.\d `}},
		"unfolded log":    {{"5u", `u fold`}},
	}
	for name, route := range routes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Random keys soon leave a screen, so each short burst starts on it again, in a new console.
			for burst := range uint64(4) {
				t.Run(fmt.Sprint(burst), func(t *testing.T) {
					console := world{t, w.core, w.caller}.start(standard)
					for _, leg := range route {
						console.Type(leg.keys)
						console.WaitForMatch(leg.shows)
					}
					random := rand.New(rand.NewPCG(uint64(len(name)), burst))
					for range 6 {
						console.Resize(ui.Size{Width: 38 + random.IntN(20<<burst), Height: 11 + random.IntN(6<<burst)})
						for range 10 {
							console.Press(randomKeys[random.IntN(len(randomKeys))])
						}
					}
					console.Resize(standard)
					console.WaitUntil("to take keys again", func(screen string) bool {
						console.Press("esc", "4")
						return strings.Contains(screen, "Nodes (5)")
					})
				})
			}
		})
	}
}
