package views

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"qdesk/admin/feed"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/ui/uitest"
)

// withHiddenBacklog fills a queue off screen, after the console has read it as empty.
func withHiddenBacklog(t *testing.T) *uitest.Console {
	server := awstest.Start(t)
	for i := range 60 {
		server.CreateQueue(fmt.Sprintf("q%02d", i), nil)
	}
	console := openSQS(t, server, "q00")
	server.Seed("q59", 700)
	return console
}

func TestASortByAFigureReadsEveryQueue(t *testing.T) {
	t.Parallel()
	console := withHiddenBacklog(t)
	console.Press("N", "B")
	console.WaitForMatch(`prod +q59 +700`)
}

func TestAnExportWaitsForEveryQueue(t *testing.T) {
	t.Parallel()
	console, file := withHiddenBacklog(t), filepath.Join(t.TempDir(), "queues.csv")
	console.Type(":export " + file + "\r")
	console.WaitFor("saved 60 rows")
	if saved, _ := os.ReadFile(file); !strings.Contains(string(saved), "q59,700") {
		t.Errorf("saved:\n%s", saved)
	}
}

func TestRefreshReadsEveryQueueForTheFindings(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "z"} {
		server.CreateQueue(name, nil)
	}
	console := newWorld(t, withContext(t, "prod", server.SettingsYAML())).start(standard)
	console.WaitForMatch(`Nothing is wrong: 9 objects read; the oldest reading is \d+s old`)
	before := server.Requests("GetQueueAttributes")
	console.Press("ctrl+r")
	console.WaitUntil("every queue to be read", func(string) bool { return server.Requests("GetQueueAttributes") >= before+9 })
}

func TestOldFiguresShowTheirAge(t *testing.T) {
	t.Parallel()
	core := newWorld(t).core
	screen := newQueues(&console{core: core, monitor: watch.On(core)})
	screen.show([]feed.Snapshot[backend.Queue]{{
		Context: "prod", At: time.Now(), Times: map[string]time.Time{"old": time.Now().Add(-3 * time.Minute), "new": time.Now()},
		Rows: []backend.Queue{{Context: "prod", Name: "new"}, {Context: "prod", Name: "old", FIFO: true}},
	}})
	note := screen.noteColumn().Text
	heading, _ := screen.freshness()
	rows := screen.Rows()
	if note(rows[0]) != "" || note(rows[1]) != "3m old, FIFO" || !regexp.MustCompile(`\ds to 3m ago`).MatchString(fmt.Sprint(heading)) {
		t.Errorf("notes %q and %q under %v", note(rows[0]), note(rows[1]), heading)
	}
}

func TestAConsoleTriesAWrongPasswordOnce(t *testing.T) {
	t.Parallel()
	web := resttest.Start(t)
	console := newWorld(t, withContext(t, "qm", strings.Replace(web.Settings(), resttest.Password, "wrong", 1))).start(standard)
	expectTries := func(want int) {
		t.Helper()
		console.WaitUntil("a try", func(string) bool { return web.Requests("", "") >= want })
		console.Press("1")
		console.WaitFor("login refused; not retrying", "or on ctrl+r")
		console.Press("2")
		console.WaitFor("ctrl+r tries once")
		if tries := web.Requests("", ""); tries != want {
			t.Fatalf("%d tries, want %d", tries, want)
		}
	}
	expectTries(1)
	console.Press("ctrl+r")
	expectTries(2)
	console.Type(":queue inquire A -c qm\r")
	console.WaitFor("log in as ops")
	console.WaitUntil("the action's try", func(string) bool { return web.Requests("", "") == 3 })
}
