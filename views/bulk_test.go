package views

import (
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/audit"
	"qdesk/backend"
	"qdesk/backend/all"
)

func TestBulkPurgeAsksOnceAndAuditsEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("far").as("dev"))
	w.queue("alpha", "1", "2")
	w.queue("beta", "3")
	w.queue("gamma", "4")
	console := w.open(standard)
	console.WaitFor("alpha", "beta", "gamma", "far")
	console.Press("g", "space", "space", "j", "space")
	console.WaitFor("3 marked")
	console.Press("X")
	console.WaitFor("local/alpha", "2 messages", "local/beta", "dev/far", "Left out", "Type 2 queues to confirm")
	console.Press("enter")
	console.WaitFor("nothing was changed")
	w.expectBodies("alpha", "1", "2")

	console.Press("X")
	console.WaitFor("Type 2 queues to confirm")
	console.Type("2 queues\r")
	console.WaitFor("Not all done", "Done: ", "Left out")
	w.expectBodies("alpha")
	w.expectBodies("beta")
	w.expectBodies("gamma", "4")
	records, err := w.core.ReadAudit(w.caller, audit.Query{Last: 100, Match: func(audit.Record) bool { return true }})
	check(t, err)
	encoded, err := backend.MarshalJSON(records)
	check(t, err)
	for _, command := range []string{"queue purge alpha", "queue purge beta"} {
		if !strings.Contains(string(encoded), command) {
			t.Errorf("the audit lacks %s: %s", command, encoded)
		}
	}
}

func TestBulkCommandsNeedOnlyTheRow(t *testing.T) {
	t.Parallel()
	bulk := slices.DeleteFunc(actions.Table(all.Drivers()), func(a *admin.Action) bool { return !a.Bulk })
	if len(bulk) == 0 {
		t.Fatal("no action works in bulk")
	}
	for _, action := range bulk {
		if (requestDraft{action: action, args: fill(action, named(action.On[0], "local", "x").args)}).isIncomplete() {
			t.Errorf("%s cannot run from a row's name", action.Command)
		}
	}
}

func TestMarksDieWithTheirRows(t *testing.T) {
	t.Parallel()
	far := new(remote).hold("first", "second")
	console := newWorld(t, far.as("dev")).open(standard)
	console.WaitFor("first", "second")
	console.Press("ctrl+a")
	console.WaitFor("2 marked")
	far.hold("first")
	console.Press("ctrl+r")
	console.WaitFor("1 marked")
	far.hold("first", "second")
	console.Press("ctrl+r")
	console.WaitFor("1 marked", "second")
}
