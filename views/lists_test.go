package views

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
	"qdesk/ui"
	"qdesk/ui/uitest"
)

func quit(console *uitest.Console) {
	console.Press("ctrl+c")
	console.WaitForExit()
}

func TestAThousandQueuesOpenDeepestFirstForOneReadingOfEach(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	for i := range 1000 {
		server.CreateQueue(fmt.Sprintf("q%03d", i), nil)
	}
	server.Seed("q999", 7)
	server.Seed("q500", 30)
	console := openSQS(t, server, "q500")
	console.WaitForMatch(`DEPTH▼.*\n▌prod +q500 +30 .*\n prod +q999 +7 .*\n prod +q000 `)
	console.Press("3", "2")
	console.WaitFor("Queues (1,000)")
	quit(console)
	if reads := server.Requests("GetQueueAttributes"); reads >= 1500 {
		t.Errorf("%d readings of 1,000 queues", reads)
	}
}

func TestOnlyOldFiguresAreReadAgainOnOpening(t *testing.T) {
	t.Parallel()
	for age, want := range map[time.Duration]bool{rankingAge / 2: false, rankingAge * 2: true} {
		snapshot := feed.Snapshot[backend.Queue]{At: time.Now(), Times: map[string]time.Time{"q": time.Now().Add(-age)}}
		if isTooOldToRank(snapshot) != want {
			t.Errorf("a figure that is %s old is read again: %v", age, !want)
		}
	}
}

func (r *remote) count(queues ...backend.Queue) *remote {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queues = queues
	return r
}

func aged(name string, depth, seconds int) backend.Queue {
	return backend.Queue{Name: name, Depth: backend.CountOf(depth), OldestSeconds: backend.CountOf(seconds)}
}

func TestOneKeySortsAndRowsWaitForTheCursor(t *testing.T) {
	t.Parallel()
	prod := (&remote{}).count(aged("a", 1, 60), aged("b", 9, 5), aged("c", 5, 600), backend.Queue{Name: "a-unknown"})
	console := newWorld(t, prod.as("prod")).open(standard)
	rows := func(title string, names ...string) {
		t.Helper()
		console.WaitForMatch(title + `.*\n▌prod +` + strings.Join(names, ` .*\n prod +`) + ` `)
	}
	rows("DEPTH▼", "b", "c", "a", "a-unknown")
	console.WaitFor("N by name", "W by age")
	console.Press("W")
	rows("OLDEST▼", "c", "a", "b", "a-unknown")
	console.WaitFor("B by depth")
	console.Press("W")
	rows("OLDEST▲", "b", "a", "c", "a-unknown")
	console.Press("N")
	rows("NAME▲", "a", "a-unknown", "b", "c")
	console.Press("B", "j")
	console.WaitFor("▌prod     c")
	console.Press(":") // however slow the machine, the rows are held while the prompt is open
	prod.count(aged("a", 777, 60), aged("b", 9, 5), aged("c", 5, 600))
	console.WaitForMatch(`\n prod +b .*\n▌prod +c .*\n prod +a +777`)
	console.Press("esc", "ctrl+r")
	console.WaitForMatch(`\n prod +a +777.*\n prod +b .*\n▌prod +c `)
}

func TestQueuesOnSQSSortByTheAgesThatTheFindingsRead(t *testing.T) {
	t.Parallel()
	server := awstest.Start(t)
	ages := awstest.StartAges(t, server.URL)
	for name, age := range map[string]time.Duration{"deep": time.Minute, "old": time.Hour} {
		server.CreateQueue(name, nil)
		server.Seed(name, len(name))
		ages.Set(name, age)
	}
	console := newWorld(t, withContext(t, "prod", strings.Replace(server.SettingsYAML(), server.URL, ages.URL, 1))).open(standard)
	console.WaitFor("W by age")
	console.Press("W")
	console.WaitForMatch(`OLDEST▼.*\n▌prod +old .* 1h`)
}

func TestTheListsKeysAreNoActionsAndGiveWayToTheSettings(t *testing.T) {
	t.Parallel()
	for kind, keys := range map[admin.ObjectKind]string{
		admin.OnQueue: "NBWV", admin.OnTopic: "NV", admin.OnNode: "NBV", admin.OnChannel: "NV", admin.OnMessage: "WVJS",
		admin.OnFinding: "V", admin.OnTrash: "V", admin.OnJob: "V", admin.OnSubject: "V", admin.OnListener: "V",
	} {
		for _, action := range actions.Table(all.Drivers()).On(kind) {
			if len(action.Key) == 1 && strings.Contains(keys, action.Key) {
				t.Errorf("%s has %s on a %s", action.Command, action.Key, kind)
			}
		}
	}
	w := newWorld(t, withUI(config.UI{Keys: map[string]string{"queue inquire": "N"}}))
	w.queue("orders")
	console := w.open(ui.Size{Width: 200, Height: 60})
	console.WaitFor("▌local", "N inquire")
	console.WaitGone("N by name")
	console.Press("N")
	console.WaitFor("queue inquire · local/orders")
}

// longNames differ at the start, in the middle or at the end. Each is given with the word that tells it.
func longNames(padding string) (names, words []string) {
	for i, word := range strings.Fields("apex bolt test perf use2 offers refunds billing audits alerts dlq2 dlq3") {
		parts := []string{"acme", "prod", "euw1" + padding, "orders", "service" + padding, "events", "dlq"}
		parts[[]int{0, 0, 1, 1, 2, 3, 3, 3, 5, 5, 6, 6}[i]] = word
		names, words = append(names, strings.Join(parts, "-")), append(words, word)
	}
	return names, words
}

// expectEachWord goes down a table until each word has been seen in the row under the cursor.
func expectEachWord(t *testing.T, console *uitest.Console, words []string) {
	t.Helper()
	var rows []string
	for last := ""; len(rows) < len(words); console.Press("j") {
		console.WaitUntil("to move on from "+last, func(screen string) bool {
			_, row, found := strings.Cut(screen, "▌")
			row, _, _ = strings.Cut(row, "\n")
			for _, word := range words {
				if found && strings.Contains(row, word) && !strings.Contains(strings.Join(rows, " "), word) {
					rows, last = append(rows, word), row
					return true
				}
			}
			return false
		})
	}
}

func TestTwelveLongNamesAreToldApartInEveryTable(t *testing.T) {
	t.Parallel()
	for _, padding := range []string{"", "-xxxxxxxxx-yyyyyyyy"} {
		t.Run(fmt.Sprint(40+2*len(padding), " letters"), func(t *testing.T) {
			t.Parallel()
			names, words := longNames(padding)
			yaml := "nodes:\n"
			for _, name := range names {
				yaml += fmt.Sprintf("  %s: {kind: output, subject: S}\n", name[max(len(name)-64, 0):])
			}
			w := newWorld(t, func(options *admin.Options) {
				if padding == "" {
					settings, err := config.Parse(strings.NewReader(yaml), config.InHome(t.TempDir()), all.Drivers())
					check(t, err)
					options.Settings.Nodes = settings.Nodes
				}
			})
			for _, name := range names {
				w.queue(name, "needle", "hay")
				_, err := engineAs[backend.TopicAdmin](w).CreateTopic(t.Context(), name, nil)
				check(t, err)
			}
			console := w.start(standard)
			visit := func(keys, title string) {
				t.Helper()
				console.Type(keys)
				console.WaitForMatch(title)
				console.Press("g")
				console.WaitForMatch(`(NAME|OBJECT|WHERE|FROM) .*\n▌`)
				expectEachWord(t, console, words)
			}
			visit("", `Findings \(12\)`)
			visit("2", `Queues \(12\)`)
			visit("3", `Topics \(12\)`)
			if padding == "" {
				visit("4", `Nodes \(12\)`)
			}
			visit(":find needle\r", `Find needle \(12\).*as of`)
			for _, name := range names {
				console.Command("queue delete-messages " + name + " --limit 1")
				agree(console)
				console.WaitFor("Done:")
				console.Press("esc", "3")
				console.WaitGone("Done:")
			}
			visit(":trash\r", `Trash \(12\)`)
		})
	}
}

func TestTwoKeysLeadFromThePageToTheCause(t *testing.T) {
	t.Parallel()
	names, words := longNames("")
	var contexts []func(*admin.Options)
	for i, context := range []string{"acme-production-euw1", "acme-production-use2"} {
		server := awstest.Start(t)
		server.SetMaxWait(20 * time.Millisecond)
		for _, name := range names[6-i : 8] {
			server.CreateQueue(name, nil)
			server.SeedFunc(name, 1+1203*i, func(int) awstest.Message { return awstest.Message{Body: `{"error":"unknown currency"}`} })
		}
		contexts = append(contexts, withContext(t, context, strings.Replace(server.SettingsYAML(), "{", "{production: true, ", 1)))
	}
	console := newWorld(t, contexts...).start(standard)
	console.WaitFor("Findings (5)")
	for _, word := range words[5:8] {
		console.WaitForMatch(`warning +\S*use2 +PROD +\S*` + word + `\S*dlq +1,?204 dead letters`)
	}
	word := console.WaitForMatch(`▌.*(offers|refunds|billing).*204 dead letters`)[1]
	console.Press("enter")
	console.WaitFor("PRODUCTION", "receive", "[ Triage ]")
	console.Press("enter")
	console.WaitForMatch(`(?s)Causes of \S*` + word + `.*▌ *[\d,]+ .*unknown currency`)
}

func TestViewsAreAsTheyWereLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("audit", "1")
	w.queue("orders")
	w.queue("orders-dlq", "private")
	path, visitor := w.core.Settings().Paths.Views(), w
	visitor.caller.Remote = true
	const arranged = `STILL FILTERED +/orders shows only 2 of 3.*\n NAME▼ +DEPTH.*\n.orders-dlq`
	for _, user := range []world{visitor, w} {
		console := user.start(standard)
		console.WaitFor("1 dead letter")
		console.Type("/nothing\r2")
		console.WaitFor("Queues (3)", "audit")
		console.Type("NN/orders\rV \r\r")
		console.WaitFor("Messages of local/orders-dlq (1)")
		console.Type("/private\r1")
		console.WaitFor("1 dead letter")
		console.Press("2")
		console.WaitForMatch(arranged)
		console.Press("enter")
		console.WaitFor("/private  1 match")
		console.Type("5/password=x\r1/nothing\r")
		quit(console)
		stored, err := os.ReadFile(path)
		if os.IsNotExist(err) != user.caller.Remote || strings.Contains(string(stored), "private") || strings.Contains(string(stored), "password") {
			t.Fatalf("remote %v stored %s: %v", user.caller.Remote, stored, err)
		}
	}
	console := w.start(standard)
	console.WaitFor("1 dead letter")
	console.Press("2")
	console.WaitForMatch(arranged)
	console.Press("esc")
	console.WaitFor("audit")
	visitor.open(standard).WaitFor("DEPTH▼", "audit")
}

func TestAFileOfViewsThatCannotBeReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	path := w.core.Settings().Paths.Views()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	for content, want := range map[string]string{`{"version":1,"vie`: "damaged", `{"version":2,"views":[]}`: "format 2"} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		console := w.start(ui.Size{Width: 300, Height: 24})
		console.WaitFor("columns are not kept", want)
		console.Press("2")
		console.WaitFor("▌local")
		console.Press("N")
		console.WaitFor("NAME▲")
		quit(console)
		if now, _ := os.ReadFile(path); string(now) != content {
			t.Errorf("%s became %s", content, now)
		}
	}
}

func TestAColumnFromAJQExpression(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `{"n":{"v":100}}`, `{"n":"text"}`, `{"n":{"v":9}}`, `{}`)
	w.queue("other", `{"n":{"v":1}}`)
	console := w.open(standard)
	console.WaitFor("▌local    orders")
	console.Press("enter")
	console.WaitFor("Messages of local/orders (4)")
	console.Type("J.n.(\r")
	console.WaitFor("unexpected")
	console.Press("backspace")
	console.Type("v\r")
	console.WaitFor("Column .n.v: the expression failed on 1 message")
	console.Press("S")
	const sorted = `\.n\.v▲ .*\n.* 9 +\{.*\n.* 100 +\{.*\n.*\(the expression failed\) .*\n.* – +\{`
	console.WaitForMatch(sorted)
	console.Press("esc", "j", "enter")
	console.WaitFor("Messages of local/other (1)")
	console.WaitGone(".n.v")
	console.Press("esc", "k", "enter")
	console.WaitForMatch(sorted)
	console.Press("J", "ctrl+u", "enter")
	console.WaitGone(".n.v")
}

func TestAJQColumnFollowsATail(t *testing.T) {
	t.Parallel()
	daemon, withDaemon := onDaemon(t)
	console := newWorld(t, withDaemon).open(standard)
	console.Command("topic tail T -c floor")
	console.WaitFor("Messages appear here")
	daemon.Publish("T", []byte(`{"n":20}`))
	console.WaitFor("floor/T (1)")
	console.Type("J.n * 2\r")
	console.WaitFor(" 40 ")
	daemon.Publish("T", []byte(`{"n":333}`))
	console.WaitFor(" 666 ")
}
