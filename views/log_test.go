package views

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
