package views

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/ui"
)

func TestEmptyScreensSayWhatToDo(t *testing.T) {
	t.Parallel()
	console := newWorld(t).open(standard)
	console.WaitFor("No queues yet", ":queue create orders", "qdesk demo")
	console.Press("3")
	console.WaitFor("No topics")
	console.Press("4")
	console.WaitFor("No nodes yet")
	console.Press("5")
	console.WaitFor("The log is empty")
	console.Press("2")
	console.Command("queue create orders")
	console.WaitForMatch(`▌local +orders`)
	console.Command("q")
	console.WaitForExit()
}

func TestFilterSortAndCompletion(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("audit", "1")
	w.queue("orders")
	w.queue("orders-dlq", "1", "2")
	console := w.open(standard)
	console.WaitFor("Queues (3)")

	console.WaitForMatch(`DEPTH▼.*\n▌local +orders-dlq.*\n local +audit`)
	console.Press("j", "O")
	console.WaitForMatch(`DEPTH▲.*\n local +orders .*\n▌local +audit`)
	console.Type("/ORD")
	console.WaitFor("/ORD  2 match")
	console.Type(" !dlq\r")
	console.WaitFor("1 match")
	console.Press("esc")
	console.WaitFor("audit")
	console.WaitForMatch(`▌local +orders  `)

	console.Type(":queue inq\tau\t")
	console.WaitFor(":queue inquire audit")
	console.Press("enter")
	console.WaitFor("queue inquire · local/audit")
	console.Command("queue frobnicate")
	console.WaitFor(`There is no command "queue frobnicate"`)
	console.Press("esc", "?")
	console.WaitFor("Put a message on a queue")
}

func TestTinyTerminalTakesNoKeys(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.start(ui.Size{Width: 20, Height: 5})
	console.WaitFor("Terminal too small", "need 40x12")
	console.Type(":q") // at a prompt, this would only be text
	console.WaitForExit()

	console = w.start(ui.Size{Width: 20, Height: 5})
	console.Resize(ui.Size{Width: 40, Height: 12})
	console.WaitFor("Overview")
	console.Press("2")
	console.WaitFor("▌local", "orders")
	console.Press("X")
	console.WaitFor("Type orders", "[ Cancel ]")
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "a\x1b[8mb\x1bP+q\x1b\\\u009b\u202e\rc"
	prod := &remote{queues: []backend.Queue{{Name: hostile, Error: hostile}}}
	w := newWorld(t, prod.as("prod"))
	w.queue("orders", hostile)
	w.log(backend.Entry{Time: time.Now(), Class: backend.ClassWarn, Source: backend.SourceRVCM, Name: "N", Summary: hostile})
	console := w.open(ui.Size{Width: 200, Height: 60})
	shown := func(times int) {
		t.Helper()
		console.WaitUntil("to show the text escaped", func(screen string) bool {
			return strings.Count(screen, `a\x1b[8mb\x1bP+q\x1b\\u009b\u202e\rc`) == times
		})
	}
	shown(3) // the name, its error and the activity pane
	console.WaitFor("▌")
	console.WaitFor("orders")
	console.Press("g", "enter")
	console.WaitFor("Messages of")
	shown(3) // the row, its preview and the activity pane
	console.Press("enter")
	shown(1)
	for _, raw := range []string{"\x1b[8m", "\x1bP+q", "\u009b", "\u202e"} {
		if strings.Contains(console.Output(), raw) {
			t.Errorf("%q reached the terminal", raw)
		}
	}
}

func TestAnyNoColorValueTurnsColourOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	colour := regexp.MustCompile(`\x1b\[[0-9;]*[34]8;5;`)
	for environ, want := range map[string]bool{"NO_COLOR=yes": false, "NO_COLOR=": true} {
		console := w.open(standard, environ)
		console.WaitFor("▌local")
		if got := colour.MatchString(console.Output()); got != want {
			t.Errorf("with %s, colour is %v", environ, got)
		}
	}
}

func TestActionKeysClashWithNothing(t *testing.T) {
	t.Parallel()
	reserved := strings.Fields("esc j k g G q ? / : ! 1 2 3 4 5 tab space c y n N o O w ctrl+r ctrl+c ctrl+w ctrl+s ctrl+a ctrl+e")
	taken := map[admin.ObjectKind][]string{}
	for _, action := range actions.Table(all.Drivers()) {
		for _, kind := range action.On {
			if action.Key != "" && slices.Contains(slices.Concat(reserved, taken[kind]), action.Key) {
				t.Errorf("%s: the key %s is taken on a %s", action.Command, action.Key, kind)
			}
			taken[kind] = append(taken[kind], action.Key)
		}
	}
}

func TestALongStatusIsShownToItsEnd(t *testing.T) {
	t.Parallel()
	console := newWorld(t).open(standard)
	console.Command("nonsense" + strings.Repeat("-and-more", 40))
	console.WaitFor("There is no command", "lists them all")
}

func TestAFrameThatCrossesAResizeLeavesNoScrollingRegion(t *testing.T) {
	t.Parallel()
	console := newWorld(t).open(ui.Size{Width: 80, Height: 16})
	console.WaitFor("? help")
	console.Resize(standard, "\x1b[1;16r")
	console.WaitUntil("to fill the terminal", func(screen string) bool {
		lines := strings.Split(screen, "\n")
		return len(lines) == standard.Height && strings.Contains(lines[0], "qdesk") &&
			strings.Contains(strings.Join(lines[standard.Height-2:], ""), "? help")
	})
}
