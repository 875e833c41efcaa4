package actions

import (
	"strings"
	"testing"

	"qdesk/backend/all"
	"qdesk/backend/probe"
)

func TestContextTestNamesRealCommands(t *testing.T) {
	table := Table(all.Drivers())
	for _, command := range probe.Commands() {
		if action, _ := table.Find(strings.Fields(command)); action == nil || action.Command != command {
			t.Errorf("there is no command %q", command)
		}
	}
}
