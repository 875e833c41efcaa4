package views

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/audit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/ui/uitest"
)

func withUI(settings config.UI) func(*admin.Options) {
	return func(options *admin.Options) { options.Settings.UI = settings }
}

func (r *remote) hold(names ...string) *remote {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queues = nil
	for _, name := range names {
		r.queues = append(r.queues, backend.Queue{Name: name})
	}
	return r
}

func (w world) openQueues(environ ...string) *uitest.Console {
	w.t.Helper()
	console := w.open(standard, environ...)
	console.Press("2")
	console.WaitFor("Queues (")
	return console
}

func waitForOutput(console *uitest.Console, text string) {
	console.WaitUntil("to be sent "+text, func(string) bool { return strings.Contains(console.Output(), text) })
}

func TestProductionShowsWithoutColour(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("scratch").as("dev"), func(o *admin.Options) { o.Settings.Contexts[0].Production = true })
	w.queue("orders", "a")
	console := w.openQueues("NO_COLOR=1")
	console.WaitFor("scratch", "orders")
	console.Press("g")
	console.WaitForMatch(`(?s)PRODUCTION.*▌local +PROD +orders.*dev +scratch`)
	console.WaitFor("/ filter")
	console.Press("j")
	console.WaitGone("PRODUCTION")

	console.Press("a")
	console.WaitFor("queue create", "‹ dev ›")
	console.Press("shift+tab", "space")
	console.WaitFor("PRODUCTION: local")
	console.Press("esc")
	console.WaitGone("PRODUCTION")
	console.Command("queue put orders b")
	console.WaitFor("PRODUCTION: local", "[ Cancel ]")
	w.expectBodies("orders", "a")
}

func TestBulkPurgeAsksOnceAndAuditsEach(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("far").as("dev"))
	w.queue("alpha", "1", "2")
	w.queue("beta", "3")
	w.queue("gamma", "4")
	console := w.openQueues()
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
	for _, command := range bulkCommands {
		action, _ := actions.Table(all.Drivers()).Find(strings.Fields(command))
		if action == nil || (draft{action: action, args: named(action.On[0], "local", "x").args}).isIncomplete() {
			t.Errorf("%s cannot run from a row's name", command)
		}
	}
}

func TestMarksDieWithTheirRows(t *testing.T) {
	t.Parallel()
	far := new(remote).hold("first", "second")
	console := newWorld(t, far.as("dev")).openQueues()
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

func TestReboundKeyRunsAndShowsInTheHelp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, withUI(config.UI{Keys: map[string]string{"queue inquire": "ctrl+p"}}))
	w.queue("orders")
	console := w.openQueues()
	console.WaitFor("▌local", "ctrl+p inquire")
	console.Press("?")
	console.WaitFor("Actions", "ctrl+p")
	console.Press("esc", "ctrl+p")
	console.WaitFor("queue inquire · local/orders")
}

func TestWrongKeysAreRefused(t *testing.T) {
	t.Parallel()
	table := actions.Table(all.Drivers())
	for want, keys := range map[string]map[string]string{
		`no action "queue burn"`: {"queue burn": "z"}, "reserved": {"queue purge": "q"}, "is not a key": {"queue purge": "ctrl-p"},
		"queue purge and queue put would both be p": {"queue purge": "p"}, "cannot be given a key": {"queue browse": "z"},
	} {
		if _, err := newKeymap(table, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", keys, err, want)
		}
	}
	_, err := newKeymap(table, map[string]string{"queue purge": "d", "queue inquire": "X"})
	check(t, err)
}

func TestThemesChangeTheColours(t *testing.T) {
	t.Parallel()
	accent := uint8(201)
	own := &config.ThemeFile{Accent: config.Colour{Index: &accent}}
	console := newWorld(t, withUI(config.UI{Theme: "mine.yaml", Own: own})).openQueues()
	waitForOutput(console, "38;5;201")
	console.Command("theme light")
	waitForOutput(console, "38;5;241")
	console.Command("theme mine.yaml")
	console.WaitFor("The themes are: auto, dark, light, high-contrast, custom")
}

func TestASCIIByLocaleOrSetting(t *testing.T) {
	t.Parallel()
	for locale, settings := range map[string]config.UI{"LANG=C": {}, "LANG=en_GB.UTF-8": {ASCII: true}} {
		w := newWorld(t, withUI(settings))
		w.queue("orders", "a")
		console := w.openQueues(locale)
		console.WaitFor(">local")
		console.Press("X")
		console.WaitFor("+- queue purge - local/orders")
		if strings.ContainsFunc(console.Screen(), func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("with %s the screen is not ASCII:\n%s", locale, console.Screen())
		}
	}
}

func TestWideModeShowsWhatWasCut(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("long-", 13) + "name"
	console := newWorld(t, new(remote).hold(name).as("dev")).openQueues()
	console.WaitFor("…")
	console.Press("ctrl+w")
	console.WaitFor(name)
	console.Press(slices.Repeat([]string{"right"}, 8)...)
	console.WaitFor("DELAYED", "NOTE")
}

func TestExportKeepsFormulasAsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("=SUM(A1,A2)", "other").as("dev"))
	path := filepath.Join(t.TempDir(), "queues.csv")
	console := w.openQueues()
	console.Type("/sum\r")
	console.WaitFor("=SUM", "1 match")
	console.Press("ctrl+e")
	console.WaitFor("A new file for 1 row")
	console.Paste(path)
	console.Press("enter")
	console.WaitFor("Done: saved 1 row")
	data, err := os.ReadFile(path)
	check(t, err)
	if text := string(data); !strings.HasPrefix(text, "CONTEXT,NAME,") || !strings.Contains(text, `dev,"'=SUM(A1,A2)",`) || strings.Contains(text, "other") {
		t.Errorf("the file holds %q", text)
	}
	console.Command("export " + path)
	console.WaitFor("choose another name")

	w.caller.Remote = true
	console = w.openQueues()
	console.WaitFor("=SUM")
	console.Command("export " + path + "2")
	waitForOutput(console, base64.StdEncoding.EncodeToString([]byte("CONTEXT,NAME")))
	if _, err := os.Stat(path + "2"); err == nil {
		t.Error("a remote user wrote a file")
	}
}

func TestHistoryOutlivesALocalRunWithoutContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	visitor := w
	visitor.caller.Remote = true
	for _, user := range []world{w, visitor} {
		console := user.openQueues()
		console.Command("queue put orders private")
		console.WaitFor("Done: put")
		console.Command("qeueu put orders private")
		if user.caller.Remote {
			console.Command("theme dark")
		}
		console.Command("queue inquire orders")
		console.WaitFor("max_message_size")
		console.Press("ctrl+c")
		console.WaitForExit()
	}
	lines, err := readHistory(w.core.Settings().Paths.History())
	if err != nil || !slices.Equal(lines, []string{"queue inquire orders"}) {
		t.Fatalf("kept %q: %v", lines, err)
	}
	console := w.openQueues()
	console.Press(":", "up")
	console.WaitFor(":queue inquire orders")
}
