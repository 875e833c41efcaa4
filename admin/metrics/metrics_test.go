package metrics

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

// estate has a figure for every metric.
func estate() findings.State {
	at, n := time.Unix(1000, 0), backend.CountOf[int]
	sender := node.Status{Name: "out", Kind: node.Output, Delivery: node.Certified, State: node.Running}
	for _, each := range nodeCounters {
		if !each.rare {
			sender.Counters.Add(each.counter, backend.Int(7))
		}
	}
	row := certified.LedgerRow{TotalMsgs: 2, TotalSize: 10, Listeners: []certified.ListenerRow{{Name: "BILLING", Unconfirmed: 2}}}
	return findings.State{
		Context: "p", QueueReadAt: func(string) time.Time { return at },
		Readings: []findings.Reading{{Of: findings.Queues, At: at}, {Of: findings.Nodes, At: at}, {Of: findings.Ledgers, At: at}},
		Queues: []backend.Queue{
			{Name: "orders", Depth: n(5), InFlight: n(0), Delayed: n(1), MaxDepth: n(9), Readers: n(2), OldestSeconds: n(60)},
			{Name: "alias"}, {Name: "denied", Error: "no"}, {Name: "a\"\n\x1b\xff", Depth: n(1)}, {Name: "orders", Depth: n(6)},
		},
		Nodes:   []node.Status{sender, {Name: "idle", State: node.Stopped}},
		Ledgers: map[string][]certified.LedgerRow{"out": {row, row}},
	}
}

func expect(t *testing.T, text string, present, absent []string) {
	t.Helper()
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v %v", problems, err)
	}
	for _, line := range present {
		if !strings.Contains(text, "\nqdesk_"+line+"\n") {
			t.Errorf("no %s in:\n%s", line, text)
		}
	}
	for _, part := range absent {
		if strings.Contains(text, part) {
			t.Errorf("%s in:\n%s", part, text)
		}
	}
}

func TestWhatIsKnownIsGivenAndWhatIsNotIsAbsent(t *testing.T) {
	open := findings.Finding{Context: "p", Rule: "dead-letters", Severity: findings.Warning}
	muted := open
	muted.MutedUntil = time.Now()
	expect(t, Text([]findings.State{estate()}, []findings.Finding{open, open, muted}), []string{
		`context_up{context="p"} 1`,
		`queue_messages{context="p",queue="orders"} 5`,
		`queue_in_flight_messages{context="p",queue="orders"} 0`,
		`queue_oldest_message_age_seconds{context="p",queue="orders"} 60`,
		`queue_read_timestamp_seconds{context="p",queue="orders"} 1000`,
		`queue_messages{context="p",queue="a\"\\n\\x1b\\xff"} 1`,
		`queue_up{context="p",queue="denied"} 0`,
		`node_sent_total{context="p",node="out"} 7`,
		`node_lost_total{context="p",node="out"} 0`,
		`node_state{context="p",node="idle",state="stopped"} 1`,
		`ledger_messages{context="p",node="out"} 4`,
		`ledger_unconfirmed_messages{context="p",node="out",listener="BILLING"} 4`,
		`findings{context="p",rule="dead-letters",severity="warning",muted="false"} 2`,
		`findings{context="p",rule="dead-letters",severity="warning",muted="true"} 1`,
	}, []string{`messages{context="p",queue="alias"}`, `seconds{context="p",queue="denied"}`, `_total{context="p",node="idle"}`, `"orders"} 6` + "\n"})
}

func TestOldFiguresDoNotPoseAsFresh(t *testing.T) {
	away, failure := estate(), errors.New("no answer")
	away.Err = failure
	expect(t, Text([]findings.State{away}, nil), []string{`context_up{context="p"} 0`}, []string{"qdesk_queue", "qdesk_node", "qdesk_ledger"})

	for i, gone := range map[int]string{1: "qdesk_node", 2: "qdesk_ledger"} {
		state := estate()
		state.Readings[i].Err = failure
		present := []string{`listing_up{context="p",listing="` + string(state.Readings[i].Of) + `"} 0`, `queue_messages{context="p",queue="orders"} 5`}
		expect(t, Text([]findings.State{state}, nil), present, []string{gone, "qdesk_ledger"})
	}
}
