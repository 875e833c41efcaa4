package findings

import (
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/nodes/node"
)

func TestALossIsAFindingForAnHour(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for counter, want := range map[string]Finding{
		node.CounterGaps:       {Severity: Warning, Evidence: "number unknown"},
		node.CounterOverflowed: {Severity: Warning, Evidence: "2 messages in the trash"},
		node.CounterDropped:    {Severity: Critical, Evidence: "2 messages lost"},
		node.CounterLost:       {Severity: Critical, Evidence: "2 messages lost"},
	} {
		nodes := []node.Status{{Name: "calm"}, {Name: "in", LastLoss: at, Counters: backend.Fields{{Name: counter, Value: backend.Int(2)}}}}
		found := nodeLoss(State{Now: at.Add(59 * time.Minute), Nodes: nodes}, Thresholds{})
		if len(found) != 1 || found[0].Severity != want.Severity || !strings.Contains(found[0].Evidence, want.Evidence) {
			t.Errorf("%s gives %+v", counter, found)
		}
		if found := nodeLoss(State{Now: at.Add(time.Hour), Nodes: nodes}, Thresholds{}); len(found) != 0 {
			t.Errorf("%s still gives %+v", counter, found)
		}
	}
}
