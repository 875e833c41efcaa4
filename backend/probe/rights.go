package probe

import (
	"fmt"
	"slices"
	"strings"

	"qdesk/backend"
)

// ability is a group of commands that need the same rights.
type ability struct {
	name     string
	needs    []backend.Right
	commands []string
}

func by(right backend.Right, commands ...string) ability {
	return ability{string(right), []backend.Right{right}, commands}
}

// abilities are about the queue that messages come from. Where they go needs put.
var abilities = []ability{
	by(backend.MayList, "queue list"),
	by(backend.MayInquire, "queue inquire"),
	by(backend.MayBrowse, "queue browse", "queue dump", "queue triage", "queue copy"),
	by(backend.MayPut, "queue put", "queue load", "trash restore"),
	by(backend.MayGet, "queue get", "queue receive"),
	by(backend.MayConfirm, "queue confirm"),
	by(backend.MayRelease, "queue release"),
	{"move", []backend.Right{backend.MayBrowse, backend.MayRemove}, []string{"queue move", "queue delete-messages"}},
	{"edit", []backend.Right{backend.MayBrowse, backend.MayRemove, backend.MayPut}, []string{"queue edit"}},
	by(backend.MayPurge, "queue purge"),
	by(backend.MayAdminister, "queue set"),
	by(backend.MayListTopics, "topic list"),
	by(backend.MayPublish, "topic publish"),
	by(backend.MayTail, "topic tail"),
	by(backend.MayCommand, "mqsc"),
}

// step goes by the worst verdict among the ability's rights. There is none if the system lacks one of them.
func (a ability) step(grants []backend.Grant) (step Step, applies bool) {
	rank := func(grant backend.Grant) int {
		return slices.Index([]backend.Verdict{backend.Allowed, backend.NotKnown, backend.Refused}, grant.Verdict)
	}
	var worst backend.Grant
	find := func(right backend.Right) int {
		return slices.IndexFunc(grants, func(grant backend.Grant) bool { return grant.Right == right })
	}
	for _, right := range a.needs {
		i := find(right)
		if i < 0 && right == backend.MayRemove {
			i = find(backend.MayGet)
		}
		if i < 0 {
			return Step{}, false
		}
		if rank(grants[i]) > rank(worst) {
			worst = grants[i]
		}
	}
	return Step{Name: a.name, Outcome: Outcome(worst.Verdict), Detail: worst.Detail, Commands: a.commands}, true
}

// judge makes a step of each ability. A narrow login is no failure, but one that was refused all that it tried is.
func judge(grants []backend.Grant) (steps []Step, summary string, err error) {
	count := map[backend.Verdict]int{}
	var refusals []string
	for _, ability := range abilities {
		step, applies := ability.step(grants)
		if !applies {
			continue
		}
		steps = append(steps, step)
		count[backend.Verdict(step.Outcome)]++
		if step.Outcome == Outcome(backend.Refused) && !slices.Contains(refusals, step.Detail) {
			refusals = append(refusals, step.Detail)
		}
	}
	if count[backend.Allowed] == 0 && len(refusals) > 0 {
		return steps, "", backend.Errorf(backend.Denied, "nothing that was tried is allowed: %s",
			strings.Join(refusals, "; ")).
			WithHint("ask for those permissions, or try a queue that the login is meant for with --queue")
	}
	const format = "%d allowed, %d denied, %d not known"
	return steps, fmt.Sprintf(format, count[backend.Allowed], count[backend.Refused], count[backend.NotKnown]), nil
}
