package views

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
)

func advisory(class backend.Class, node, summary string) backend.Entry {
	return backend.Entry{
		Time: time.Now(), Class: class, Source: backend.SourceRVCM, Name: "DELIVERY.FAILED.ORDERS.NEW",
		Node: backend.OptionalText(node), Summary: summary, Fields: backend.Fields{{Name: "seqno_end", Value: backend.Int(88)}},
	}
}

func TestLogFollowsPausesFiltersAndSaves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.log(advisory(backend.ClassInfo, "in", "first"), advisory(backend.ClassWarn, "out", "second"))
	console := w.open(standard)
	console.WaitFor("Activity", "second")
	console.Press("5", "s")
	console.WaitFor("Log (2)", "paused", "seqno_end  88")

	w.log(advisory(backend.ClassError, "in", "third"))
	console.WaitFor("Log (2)", "paused, 1 new")
	console.Press("G")
	console.WaitFor("Log (3)", "following", "third")
	console.Press("w")
	console.WaitFor("2 match")
	console.Press("n")
	console.WaitFor("node:in", "1 match")

	file := filepath.Join(t.TempDir(), "log.jsonl")
	console.Press("ctrl+s", "ctrl+u")
	console.Type(file + "\r")
	console.WaitFor("1 line of the log")
	saved, err := os.ReadFile(file)
	check(t, err)
	if strings.Count(string(saved), "\n") != 1 || !strings.Contains(string(saved), `"summary":"third"`) {
		t.Errorf("saved %s", saved)
	}
	console.Press("ctrl+s", "ctrl+u")
	console.Type(file + "\r")
	console.WaitFor("already")
}

func TestRemoteCallerCannotSaveTheLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.caller.Remote = true
	console := w.open(standard)
	console.Press("5", "ctrl+s")
	console.WaitFor("Not now:", "only on the server")

	file := filepath.Join(t.TempDir(), "log.jsonl")
	console.Command("log --file " + file)
	console.WaitFor("Not allowed")
	if _, err := os.Stat(file); !os.IsNotExist(err) {
		t.Errorf("the file was made: %v", err)
	}
}

func TestLogExplainsNarrowsAndChoosesColumns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, (&remote{}).as("prod"))
	here, there := advisory(backend.ClassError, "out", "happened here"), advisory(backend.ClassError, "out", "happened there")
	here.Context, there.Context = "local", "prod"
	w.log(here, there)
	console := w.open(standard)
	console.Press("5")
	console.WaitFor("Log (2)", "the listeners named will not get them")
	console.Command("ctx prod")
	console.WaitFor("Log of prod (1)", "happened there")
	console.WaitGone("happened here")
	console.Command("ctx all")
	console.WaitFor("Log (2)", "happened here")

	console.Press("C")
	console.WaitFor("task")
	console.Press("space", "tab", "tab", "tab", "space", "enter")
	console.WaitForMatch(`\n CLASS +CONTEXT +WHERE +EVENT`)
}

func TestFloodOfAdvisoriesLeavesAdminEntries(t *testing.T) {
	t.Parallel()
	log := newLog(&console{})
	command := &activity.Line{Entry: backend.Entry{Source: backend.SourceAdmin, Name: "expireMessages"}}
	advisory := func() *activity.Line { return &activity.Line{Entry: backend.Entry{Source: backend.SourceRVCM}} }
	flood := func() {
		for range 3 {
			entries := make([]*activity.Line, logLimit*2/3)
			for i := range entries {
				entries[i] = advisory()
			}
			log.Append(entries, 0)
		}
	}
	log.Append([]*activity.Line{advisory(), command}, 0)
	flood()
	log.SetFollowing(false)
	log.Append([]*activity.Line{command}, 0)
	flood()
	log.SetFollowing(true)
	if rows := log.Rows(); len(rows) != logLimit+2 || rows[0] != command || rows[1] != command || !slices.Equal(rows, log.All()) {
		t.Errorf("%d rows, starting with %+v", len(rows), rows[0])
	}
}

func TestRepeatsTakeOneRowUntilTheyAreUnfolded(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	console := w.open(standard)
	entry := backend.Entry{Time: time.Now(), Class: backend.ClassWarn, Source: "RVCM", Name: "DELIVERY.FAILED.A", Context: "prod", Summary: "a message expired"}
	w.log(entry)
	for n := range 30 {
		for _, listener := range []string{"BILLING", "SHIPPING"} {
			entry.Name, entry.Summary = "DELIVERY.NO_RESPONSE."+listener, fmt.Sprintf("%s has %d unconfirmed", listener, 100+n)
			w.log(entry)
		}
	}
	const folded = `prod +a message expired *\n.*prod +30x BILLING has 129 unconfirmed *\n.*prod +30x SHIPPING has 129`
	console.WaitForMatch(folded)
	console.Press("5")
	console.WaitFor("Log (61)")
	console.WaitForMatch(folded)
	console.Press("u")
	console.WaitForMatch(`prod +BILLING has 128 unconfirmed *\n.*prod +SHIPPING has 128`)
	// A filter finds an entry that a later one stands for.
	console.Press("u", "/")
	console.Type("billing 107\r")
	console.WaitFor("8x BILLING has 107", "1 match")
}
