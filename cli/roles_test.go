package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/backendtest"
)

// step is a command that works once those before it have run.
type step struct {
	danger backend.Danger
	line   string
	// from is a command whose output gives $1 in line, as the group in pick.
	from, pick string
	stdin      string
	// exit is 0, except where the command waits for an answer that nobody gives.
	exit int
	// unbound marks a command that names no context, and shows only the user's own.
	unbound bool
}

const (
	read    = backend.Read
	write   = backend.Write
	destroy = backend.Destroy

	holdOne = "queue get orders --manual -c prod -o json"
	firstID = `"id": "([^"]+)"`
	receipt = `"receipt": ?"([^"]+)"`
)

var tour = []step{
	{danger: read, line: "check -c prod"},
	{danger: write, line: "mute prod/dead-letters/orders --planned -c prod"},
	{danger: read, line: "mutes -c prod"},
	{danger: read, line: "report -c prod"},
	{danger: read, line: "diff prod qm1 --queues orders", exit: 8},
	{danger: write, line: "unmute prod/dead-letters/orders -c prod"},
	{danger: write, line: "alert test -c local", exit: 3},

	{danger: write, line: "queue create orders -c local"},
	{danger: write, line: "queue create spare -c local"},
	{danger: write, line: "queue put orders - --lines -c local", stdin: "a\nb\nc\nd\ne\nf\ng\nh\n"},
	{danger: read, line: "queue list -c local"},
	{danger: read, line: "queue inquire orders -c prod"},
	{danger: write, line: "queue set orders --visibility 5m -c prod"},
	{danger: read, line: "queue browse orders -c local"},
	{danger: read, line: "queue triage orders -c local"},
	{danger: read, line: "find nothing-like-it -c local", exit: 3},
	{danger: read, line: "queue triage orders -c local"},
	{danger: read, line: "find a -c local"},
	{danger: read, line: "queue dump orders - -c local"},
	{danger: write, line: "queue load spare - -c local", stdin: `{"body":"loaded"}` + "\n"},
	{danger: write, line: "queue copy orders spare --limit 1 -c local"},
	{danger: write, line: "queue move orders spare --limit 1 -c local"},
	{danger: write, line: "queue redrive replies --to orders -c prod"},
	{danger: write, line: "queue get orders -c local"},
	{danger: write, line: "queue receive orders --count 1 -c local"},
	{danger: write, line: "queue request orders ask --reply-to replies --wait 1s -c prod", exit: 5},
	{danger: write, line: "queue release orders $1 -c prod", from: holdOne, pick: receipt},
	{danger: write, line: "queue confirm orders $1 -c prod", from: holdOne, pick: receipt},
	{danger: destroy, line: "queue edit orders $1 mended -c local", from: "queue browse orders -o json", pick: `"id": ?"([^"]+)"`},
	{danger: destroy, line: "queue delete-messages orders --grep mended -c local"},
	{danger: destroy, line: "queue purge orders -c local"},
	{danger: destroy, line: "queue delete spare -c local"},
	{danger: read, line: "trash list -c local"},
	{danger: write, line: "trash restore $1 --to orders -c local", from: "trash list -c local -o json", pick: firstID},

	{danger: write, line: "topic create alerts -c prod"},
	{danger: write, line: "topic set alerts --display-name Alerts -c prod"},
	{danger: read, line: "topic list -c prod"},
	{danger: read, line: "topic inquire alerts -c prod"},
	{danger: write, line: "topic subscribe alerts --queue orders -c prod"},
	{danger: read, line: "topic subscriptions alerts -c prod"},
	{danger: read, line: "flow --topic alerts -c prod"},
	{danger: write, line: "topic publish alerts hello -c prod"},
	{danger: destroy, line: "topic unsubscribe $1 -c prod", from: "topic subscriptions alerts -c prod -o json", pick: firstID},
	{danger: write, line: "topic sweep -c prod"},
	{danger: destroy, line: "topic delete alerts -c prod"},
	{danger: read, line: "topic tail NEWS --timeout 300ms -c local"},
	{danger: read, line: "topic record NEWS - --duration 50ms -c local"},
	{danger: read, line: "topic traffic --every 100ms --count 1 -c local"},
	{danger: write, line: "topic replay - --subject NEWS -c local", stdin: `{"body":"again"}` + "\n"},
	{danger: write, line: "topic request PRICES ask --wait 100ms -c local", exit: 5},

	{danger: read, line: "topic tree -c qm1"},
	{danger: read, line: "qmgr status -c qm1"},
	{danger: read, line: "queue handles ORDERS -c qm1"},
	{danger: write, line: "queue inhibit ORDERS --put -c qm1"},
	{danger: read, line: "channel list -c qm1"},
	{danger: read, line: "channel inquire TO.QM2 -c qm1"},
	{danger: write, line: "channel ping TO.QM2 -c qm1"},
	{danger: write, line: "channel start TO.QM2 -c qm1"},
	{danger: write, line: "channel stop TO.QM2 -c qm1"},
	{danger: read, line: "mqsc - -c qm1", stdin: "DISPLAY QLOCAL(ORDERS)"},
	{danger: write, line: "mqsc - -c qm1", stdin: "DEFINE QLOCAL(MORE)"},
	{danger: destroy, line: "mqsc - -c qm1", stdin: "CLEAR QLOCAL(ORDERS)"},

	{danger: write, line: "node start out"},
	{danger: read, line: "node list"},
	{danger: read, line: "node status out"},
	{danger: read, line: "node report"},
	{danger: read, line: "node members worker"},
	{danger: write, line: "node trace out --user"},
	{danger: write, line: "node advisory out --level warn"},
	{danger: write, line: "ledger add-listener out AUDIT ORDERS.NEW"},
	{danger: write, line: "node send out - --lines", stdin: "a\nb\nc\n"},
	{danger: read, line: "ledger review out"},
	{danger: read, line: "ledger messages out"},
	{danger: destroy, line: "ledger expire-messages out ORDERS.NEW 1"},
	{danger: destroy, line: "ledger remove-listener out AUDIT ORDERS.NEW"},
	{danger: destroy, line: "ledger disallow-listener out BILLING"},
	{danger: write, line: "ledger allow-listener out BILLING"},
	{danger: destroy, line: "ledger remove-send-state out ORDERS.NEW"},
	{danger: write, line: "ledger sweep out"},
	{danger: write, line: "node stop out"},

	{danger: read, line: "log -c local"},
	{danger: read, line: "audit -c local"},
	{danger: read, line: "job list -c prod"},
	{danger: read, line: "context test prod"},
	{danger: read, line: "engine status"},
	{danger: read, line: "context list", unbound: true},
	{danger: read, line: "decode --as mq --format MQSTR -", stdin: "text", unbound: true},
}

// cancelJob has a test of its own, because a job starts in a console and has an owner.
const cancelJob = "job cancel"

func TestWhoMayCancelAJob(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.aws.Seed("orders", 300)
	for _, canceller := range []string{"operator", "admin"} {
		console := h.openQueues("operator")
		console.WaitFor("replies")
		console.Command("ctx prod")
		console.WaitFor("context prod")
		console.Command("queue move orders replies --rate 1")
		var running []string
		backendtest.Eventually(t, "the job to start", func() bool {
			if strings.Contains(console.Screen(), "[ Cancel ]") {
				console.Press("tab", "enter")
				console.WaitGone("[ Cancel ]")
			}
			running = regexp.MustCompile(`(?m)^(\w+) +operator +prod/orders +running`).FindStringSubmatch(h.expect("viewer", "job list", "", 0, ""))
			return running != nil
		})
		line := cancelJob + " " + running[1]
		h.expect("outsider", line, "", 3, "")
		h.expect("viewer", line, "", 4, "")
		h.expect(canceller, line, "", 0, "")
	}
}

func TestEveryActionIsOnTheTour(t *testing.T) {
	table := actions.Table(all.Drivers())
	for _, action := range table {
		toured := action.Command == cancelJob || slices.ContainsFunc(tour, func(s step) bool {
			found, _ := table.Find(strings.Fields(s.line))
			return found == action
		})
		if toured == action.LocalOnly {
			t.Errorf("%s: on the tour is %t, and local only is %t", action.Command, toured, action.LocalOnly)
		}
	}
}

func TestEachRoleRunsExactlyWhatItMay(t *testing.T) {
	t.Parallel()
	for role, most := range map[string]backend.Danger{"viewer": read, "operator": write, "admin": destroy} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			h := newHost(t)
			h.aws.Seed("orders", 5)
			h.aws.Seed("replies", 1)
			for _, s := range tour {
				line := s.line + " --yes"
				if s.from != "" {
					output := h.expect("admin", s.from, "", 0, "")
					picked := regexp.MustCompile(s.pick).FindStringSubmatch(output)
					if picked == nil {
						t.Fatalf("%s: no %s in %s", s.from, s.pick, output)
					}
					line = strings.Replace(line, "$1", picked[1], 1)
				}
				if !s.unbound {
					h.expect("outsider", line, s.stdin, 4, "outsider may not use the context")
				}
				if s.danger <= most {
					h.expect(role, line, s.stdin, s.exit, "")
					continue
				}
				h.expect(role, line, s.stdin, 4, "the role "+role+" may not")
				h.expect("admin", line, s.stdin, s.exit, "") // the steps that follow need it done
			}
		})
	}
}

func TestASecondContextIsGuardedToo(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.aws.Seed("orders", 1)
	h.expect("outsider", "queue move orders replies --to-context prod --yes", "", 4, "may not use the context prod")
	if listed := h.expect("outsider", "context list", "", 0, ""); strings.Contains(listed, "prod") || !strings.Contains(listed, "test") {
		t.Errorf("the outsider's contexts are:\n%s", listed)
	}
}

func TestNoParameterReachesTheServer(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	path := filepath.Join(t.TempDir(), "private")
	walked := 0
	for _, action := range h.core.Actions() {
		if action.LocalOnly {
			h.expect("admin", action.Command, "", 4, "only on the server's own terminal")
			continue
		}
		words := action.Command
		for _, param := range action.Params {
			given := words + " " + param.Display() + " " + path
			if param.Positional {
				given, words = words+" "+path, words+" -"
			}
			if slices.Contains([]admin.ParamType{admin.InputFile, admin.OutputFile, admin.Program, admin.Secret}, param.Type) {
				h.expect("admin", given+" --yes", "", 4, param.Display()+" would reach the server's own files")
				walked++
			}
		}
	}
	if _, err := os.Stat(path); walked == 0 || !os.IsNotExist(err) {
		t.Errorf("after %d parameters, the file: %v", walked, err)
	}
}

func TestParametersNamedLikeFilesHaveSuchAType(t *testing.T) {
	suggestive := regexp.MustCompile(`(^|-)(files?|path|dir|directory|folder|document|checkpoint|errors|config|out|output|input|` +
		`editor|pager|program|exec|script|shell|password|secret|token|credentials|cert|keystore)($|-)`)
	for _, action := range actions.Table(all.Drivers()) {
		for _, param := range action.Params {
			isFreeText := len(param.Choices) == 0 && !slices.Contains([]admin.ParamType{admin.Int, admin.Bool, admin.Duration}, param.Type)
			if isFreeText && suggestive.MatchString(param.Name) && !param.ReachesHost("name") {
				t.Errorf("%s %s: give it the type InputFile, OutputFile, Program or Secret", action.Command, param.Display())
			}
		}
	}
}

func TestOnlyActionsHelpAndVersionRunRemotely(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	path := filepath.Join(t.TempDir(), "private")
	for _, line := range []string{
		"demo", "serve", "open " + path, "completion bash", "__complete queue", "__completeNoDesc queue", "--config " + path,
		"queue list --config " + path, "--log-file " + path + " queue list", "version --log-level trace",
	} {
		h.expect("admin", line, "", 4, "works only on the server's own terminal")
	}
	h.expect("admin", "sh", "", 2, `no command "sh"`)
	h.expect("admin", "help nothing", "", 2, `no command "nothing"`)
	h.expect("viewer", "version", "", 0, "")
	for _, line := range []string{"help", "--help", "help queue put", "queue"} {
		if help := h.expect("viewer", line, "", 0, ""); !strings.Contains(help, "--dry-run") || strings.Contains(help, "--config") || strings.Contains(help, "demo") {
			t.Errorf("%s shows:\n%s", line, help)
		}
	}
}
