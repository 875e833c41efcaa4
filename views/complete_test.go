package views

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/ui"
	"qdesk/ui/uitest"
)

const longName = "acme-prod-euw1-orders-service-events-dlq"

func markProduction(options *admin.Options) {
	options.Settings.Contexts[len(options.Settings.Contexts)-1].Production = true
}

func expectAbsent(t *testing.T, console *uitest.Console, text string) {
	t.Helper()
	if screen := console.Screen(); strings.Contains(screen, text) {
		t.Errorf("%q is shown:\n%s", text, screen)
	}
}

func TestAFormCompletesFromInsideAName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("a", "one")
	w.queue(longName)
	console := w.open(standard)
	console.WaitFor("Queues (2)")
	console.Command("queue move a")
	console.WaitFor("› destination")
	console.Type("events-dlq")
	console.WaitFor("1 match", "tab complete")
	console.Press("tab")
	console.WaitForMatch(`destination\* +` + longName)
	console.Press("tab")
	console.WaitFor("› to-context")
	console.Type("oc\t")
	console.WaitForMatch(`to-context +local`)
	console.Press("enter")
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("Done")
	w.expectBodies(longName, "one")
}

func TestNeitherEnterNorTabReplacesAWholeName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("a", "one")
	w.queue("old-orders")
	w.queue("orders")
	w.queue("orders-dlq")
	console := w.open(standard)
	console.WaitFor("Queues (4)")
	console.Command("queue move a")
	console.WaitFor("› destination")
	console.Type("orders-dl\r")
	console.WaitFor("did you mean orders-dlq?")
	console.Press("backspace", "backspace", "backspace")
	console.WaitFor("3 matches", "tab next field", "↓ choose")
	console.Press("down", "down")
	console.WaitForMatch(`destination\* +orders-dlq`)
	console.Press("up", "up", "tab", "enter")
	console.WaitFor("[ Cancel ]")
	console.Press("tab", "enter")
	console.WaitFor("Done")
	w.expectBodies("orders", "one")

	console.Press("a")
	console.WaitFor("queue create")
	console.Type("old\t\r")
	console.WaitFor("Queues (5)")
	w.expectBodies("old")
}

func TestADestinationCompletesFromItsOwnContext(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("far-away").as("prod"), (&remote{hangs: true}).as("slow"))
	w.queue("a")
	w.queue("far-from-it")
	console := w.open(standard)
	for _, scope := range []string{"all", "local"} {
		console.Command("ctx " + scope)
		console.WaitFor("far-from-it")
		console.Type(":queue move a --to-context=pr\tfar")
		console.WaitFor("--to-context=prod far", "1 match", "far-away")
		console.Press("tab")
		console.WaitFor(":queue move a --to-context=prod far-away")
		console.Press("esc")
		console.Type(":queue move a far\t")
		console.WaitFor(":queue move a far-from-it")
		console.Press("esc")

		console.Command("queue move a -c local")
		console.WaitFor("› destination")
		console.Type("\tslow\x1b[Zfar\t")
		console.WaitFor("› to-context") // nothing to complete, and no wait for it
		console.Press("ctrl+u")
		console.Type("prod\x1b[Z")
		console.WaitFor("1 match")
		console.Press("tab")
		console.WaitForMatch(`destination\* +far-away`)
		console.Press("esc")
		console.WaitGone("destination*")
	}
}

func TestThePromptQuotesWhatItCompletes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("two words")
	console := w.open(standard)
	console.WaitFor("two words")
	console.Type(":queue inquire words")
	console.WaitFor("1 match", "tab complete", "queue inquire QUEUE")
	console.Press("tab", "enter")
	console.WaitFor("queue inquire · local/two words")
	console.Command("queue lsit")
	console.WaitFor("did you mean list?")
	console.Command("topcis")
	console.WaitFor("did you mean topics?")
	console.Command("ctx lcoal")
	console.WaitFor("did you mean local?")
}

func TestARemoteUserIsOfferedOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("team-work").as("team"), new(remote).hold("hidden-work").as("vault"))
	w.caller.Remote, w.caller.Contexts = true, []string{"team"}
	console := w.open(standard)
	console.WaitFor("team-work")
	for _, line := range []string{"ctx ", "queue move x --to-context ", "queue inquire work", "queue move x --to-context vault work"} {
		console.Type(":" + line)
		console.WaitFor(":" + line)
		console.Press("esc")
	}
	console.Command("queue inquire hidden-wor")
	console.WaitFor("enter close")
	console.Press("esc")
	console.Command("ctx")
	console.WaitFor("Contexts (1)")
	expectAbsent(t, console, "vault")
	if strings.Contains(console.Output(), "hidden-work") {
		t.Error("a queue of another's context was shown")
	}
}

func TestTheContextPicker(t *testing.T) {
	t.Parallel()
	w := newWorld(t, new(remote).hold("far").as("prod"), markProduction, new(remote).hold("trial").as("stage"))
	console := w.open(standard)
	console.Command("ctx")
	console.WaitForMatch(`▌all .*shown now.*\n local .*\n prod +test +PRODUCTION +\w+.*\n stage +test +\w+`)
	console.Type("/prod\r\r")
	console.WaitFor("context prod", "Queues (1)", "far")
	console.Command("ctx")
	console.WaitForMatch(`▌prod .*shown now.*\n stage +test +not checked`)
	console.Press("g", "enter")
	console.WaitFor("trial", "Queues (2)")
}

func TestAViewsCommandTakesAFilter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "one")
	w.queue("audit")
	console := w.open(standard)
	console.Command("queue delete-messages orders --limit 1 -c local")
	console.WaitFor("Cancel")
	console.Press("tab", "enter")
	console.WaitFor("Done")
	for _, view := range []string{"Overview", "Topics", "Nodes", "Log", "Trash", "Queues"} {
		console.Command(strings.ToLower(view) + " orders !dlq")
		console.WaitForMatch(strings.Replace(view, "Overview", "Findings", 1) + ` \(.*/orders !dlq`)
	}
	console.WaitFor("1 match")
	expectAbsent(t, console, "audit")
	console.Command("log --class NONE")
	console.WaitFor("must be one of")
	console.Press("esc")
	console.Command("trash list")
	console.WaitFor("Trash (1)")
	expectAbsent(t, console, "/list")
}

// Enter is left out where it would run what the keys have made of a command.
func TestRandomKeysInThePickerAndInCompletion(t *testing.T) {
	t.Parallel()
	var destroys destroyWatch
	names := []string{"\x1b[2Jorders", "two words", "'", "İstanbul", "漢字", strings.Repeat("long", 60), "bad\xff"}
	for i := range 200 {
		names = append(names, fmt.Sprintf("acme-%03d-orders", i))
	}
	w := newWorld(t, new(remote).hold(names...).as("prod"), markProduction, (&remote{hangs: true}).as("slow"), destroys.install)
	w.caller.Remote = true // so that no form can name a file
	w.queue("orders", "one")
	console := w.open(standard)
	keys := strings.Fields(`tab tab tab shift+tab down down down up up right left backspace space pgdown ctrl+u ctrl+w o r a i 0 - = ' İ 漢 / j G`)
	random := rand.New(rand.NewPCG(20, 3))
	starts := []struct{ typed, shows string }{
		{"ctx\r", "Contexts ("}, {"queue move orders -c prod\r", "› destination"}, {"queue move orders --to-context prod ", "matches"},
		{"queue inquire -c prod ", "matches"}, {"find --queues ", "match"}, {"queues ", "match"}, {"diff\r", "› a"},
	}
	for round := range 3 * len(starts) {
		start := starts[round%len(starts)]
		console.Resize(standard)
		var tried time.Time
		// Keys are dropped until the console has heard of its new size.
		console.WaitUntil("to take :"+start.typed, func(screen string) bool {
			if !tried.IsZero() && strings.Contains(screen, start.shows) && !strings.Contains(screen, "too small") {
				return true
			}
			if time.Since(tried) > time.Second {
				console.Press("esc", "esc", "esc", "esc", ":")
				console.Paste("ctx all")
				console.Press("enter", ":")
				line, runs := strings.CutSuffix(start.typed, "\r")
				console.Paste(line) // typed, its q could quit
				if runs {
					console.Press("enter")
				}
				tried = time.Now()
			}
			return false
		})
		console.Resize(ui.Size{Width: 40 + random.IntN(120), Height: 12 + random.IntN(30)})
		pool := keys
		if strings.HasSuffix(start.typed, "\r") {
			pool = append(slices.Clone(keys), "enter")
		}
		for range 30 {
			console.Press(pool[random.IntN(len(pool))])
		}
	}
	console.Resize(standard)
	console.Press("esc", "esc", "esc", "esc")
	console.Command("queues the-end")
	console.WaitFor("/the-end")
	if destroys.ran.Load() > 0 || strings.Contains(console.Output(), "\x1b[2Jorders") {
		t.Errorf("%d plans to destroy ran, or a name reached the terminal as it is", destroys.ran.Load())
	}
}
