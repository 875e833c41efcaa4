package probe_test

import (
	"strings"
	"testing"

	"qdesk/admin/actions"
	"qdesk/backend/all"
	"qdesk/backend/probe"
)

func TestContextTestNamesRealCommands(t *testing.T) {
	table := actions.Table(all.Drivers())
	for _, command := range probe.Commands() {
		if action, _ := table.Find(strings.Fields(command)); action == nil || action.Command != command {
			t.Errorf("there is no command %q", command)
		}
	}
}
