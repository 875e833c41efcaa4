package probe

import (
	"fmt"
	"testing"

	"qdesk/backend"
)

func TestCommandsGoByTheirWorstRight(t *testing.T) {
	grants := []backend.Grant{
		{Right: backend.MayGet, Verdict: backend.NotKnown, Detail: "untried"},
		{Right: backend.MayPut, Verdict: backend.Refused, Detail: "needs put"},
		{Right: backend.MayBrowse, Verdict: backend.Allowed},
	}
	steps, summary, err := judge(grants)
	got := ""
	for _, step := range steps {
		got += fmt.Sprintf("%s %s %s;", step.Name, step.Outcome, step.Detail)
	}
	const want = "browse allowed ;put denied needs put;get not_known untried;move not_known untried;edit denied needs put;"
	if got != want || summary != "1 allowed, 2 denied, 2 not known" || err != nil {
		t.Errorf("got %s, %s, %v", got, summary, err)
	}
	if _, _, err := judge(grants[:2]); backend.KindOf(err) != backend.Denied {
		t.Errorf("a login that may do nothing gave %v", err)
	}
}

func TestAMoveGoesByRemovalWhereThatIsARightOfItsOwn(t *testing.T) {
	steps, _, _ := judge([]backend.Grant{
		{Right: backend.MayBrowse, Verdict: backend.Allowed}, {Right: backend.MayGet, Verdict: backend.Allowed},
		{Right: backend.MayRemove, Verdict: backend.Refused},
	})
	if move := steps[len(steps)-1]; move.Name != "move" || move.Outcome != Outcome(backend.Refused) {
		t.Errorf("got %+v", steps)
	}
}
