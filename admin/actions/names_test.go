package actions_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend/all"
)

// Completion and the hints go by a parameter's type, so one without it has neither.
func TestEveryParameterThatNamesSomethingHasItsType(t *testing.T) {
	signs := map[admin.ParamType]*regexp.Regexp{
		admin.QueueName:   regexp.MustCompile(`(^|-)queues?:|^(to|destination|reply-to):|: (\w+: )?(the |only the )?queues? (that|to|for|on)\b|\bQUEUE\b`),
		admin.TopicName:   regexp.MustCompile(`(^|-)(topic|subject)s?:|: (the |only the )?(topic|subject)s? (that|to)\b`),
		admin.NodeName:    regexp.MustCompile(`(^|-)nodes?:`),
		admin.ContextName: regexp.MustCompile(`(^|-)contexts?:|: (the|one) context\b`),
	}
	// These are on another queue manager, the subject line of an email, and a way to map subjects.
	elsewhere := []string{"queue create --remote-queue", "queue set --remote-queue", "topic publish --subject", "context add --subjects"}
	checked := map[admin.ParamType]int{}
	for _, action := range actions.Table(all.Drivers()) {
		for _, param := range action.Params {
			where := action.Command + " " + param.Display()
			if param.Type != admin.Text && !param.Type.IsName() || len(param.Choices) > 0 || slices.Contains(elsewhere, where) {
				continue
			}
			for kind, sign := range signs {
				if !sign.MatchString(param.Name+": "+param.Help) && !sign.MatchString(string(param.Role)+":") {
					continue
				}
				checked[kind]++
				if param.Type != kind {
					t.Errorf("%s (%s) has type %d, want %d", where, param.Help, param.Type, kind)
				}
			}
		}
	}
	if len(checked) != len(signs) {
		t.Errorf("checked only %v", checked)
	}
}

func TestOnlyADestinationIsOnTheOtherContext(t *testing.T) {
	var got []string
	for _, action := range actions.Table(all.Drivers()) {
		for _, param := range action.Params {
			if param.Type.IsInContext() && action.ContextFor(param, admin.Args{"to-context": {"far"}}) == "far" {
				got = append(got, action.Command+" "+param.Display())
			}
		}
	}
	if want := "queue edit --to, queue move DESTINATION, queue copy DESTINATION, trash restore --to"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
