package views

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// backwards is a format whose bodies are a name, spelled backwards after "@". It claims a queue, and calls read for each body.
func backwards(queue string, read func()) func(*admin.Options) {
	reverse := func(text []byte) (reversed []byte) {
		for i := range text {
			reversed = append(reversed, text[len(text)-1-i])
		}
		return reversed
	}
	format := &content.Format{
		Name: "backwards",
		Claims: func(place content.Place) int {
			if place.Queue == queue {
				return 1
			}
			return 0
		},
		Decode: func(c *content.Content) (*content.Node, error) {
			read()
			name, fits := bytes.CutPrefix(c.Data, []byte("@"))
			if !fits {
				return nil, errors.New("byte 0 is not @")
			}
			return &content.Node{Kind: content.Object, Len: 1, Child: func(int) content.Node {
				return content.Node{Name: "name", Text: string(reverse(name))}
			}}, nil
		},
		Encode: func(_ *content.Content, value any) ([]byte, error) {
			name, isText := value.(map[string]any)["name"].(string)
			if !isText {
				return nil, fmt.Errorf("%s has no name", jsondoc.Marshal(value))
			}
			return append([]byte("@"), reverse([]byte(name))...), nil
		},
	}
	return func(options *admin.Options) { options.Formats = append(options.Formats, format) }
}

func TestASlowFormatNeverHoldsUpTheScreen(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	defer open()
	w := newWorld(t, backwards("orders", func() { <-gate }))
	w.queue("orders", "@adA", "@boB", "@eoZ")
	console := w.browse(3)
	console.WaitFor("reading…")
	console.Press("j", "x")
	console.WaitFor("raw, as stored", "@boB")
	console.Press("x", "x")
	console.Type("/!zoe\r")
	console.WaitFor("0 match, 3 still to read")
	open()
	console.WaitFor("{name=Ada}", "{name=Bob}", "2 match")
	console.WaitGone("still to read")
	console.Press("g", "enter")
	console.WaitFor("· backwards", "name Ada")
}

func TestTheFilterAndAnExportReadRowsThatWereNeverShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, backwards("orders", func() {}))
	// Together these are more than a list keeps of its readings.
	bodies := make([]string, 40)
	for i := range bodies {
		bodies[i] = "@" + strings.Repeat("-", 200<<10) + fmt.Sprint(i%10, "n")
	}
	w.queue("orders", bodies...)
	console := w.browse(40)
	file := filepath.Join(t.TempDir(), "rows.csv")
	console.Command("export " + file)
	console.WaitFor("saved 40 rows")
	if rows, err := os.ReadFile(file); err != nil || bytes.Count(rows, []byte("{name=n")) != 40 {
		t.Fatalf("the export has %d bodies, %v", bytes.Count(rows, []byte("{name=n")), err)
	}
	console.Press("/")
	console.Paste("name=n7")
	console.WaitForMatch(`/name=n7  4 match `)
}

func TestAChosenFormatGoesAlongToActions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, backwards("elsewhere", func() {}))
	w.caller.Remote = true
	w.queue("orders", "@adA")
	console := w.browse(1)
	console.Type(":queue browse orders --as b\t")
	console.WaitFor("--as backwards")
	console.Press("esc", "B", "space", "enter")
	console.WaitFor("{name=Ada}", "read the bodies as")
	_, err := engineAs[backend.Sender](w).Send(t.Context(), "orders", []backend.Message{{Body: []byte("@oB")}})
	check(t, err)
	console.Press("ctrl+r")
	console.WaitFor("{name=Ada}", "{name=Bo}")
	console.Type(`w.name += "m"`)
	console.WaitFor(`+  "name": "Adam"`)
	console.Press("enter")
	console.WaitFor("[ Cancel ]")
	console.Press("pgdown")
	console.WaitFor("--as backwards")
	agree(console)
	console.WaitFor("Done: replace")
	w.expectBodies("orders", "@oB", "@madA")
}

func TestFindAndGroupCountWhatTheyCouldNotRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t, backwards("orders", func() {}))
	w.queue("orders", "@7", "@x", "broken", "@")
	console := w.browse(4)
	console.Type("ferror(\"no\")\r")
	console.WaitFor("no message could be searched", "message 1")
	console.Press("ctrl+u")
	console.Type(".name | tonumber == 7\r")
	console.WaitFor("== 7 (1)", "1 message could not be decoded, and the expression failed on 2 messages", "message 2")
	console.Press("q")
	console.Type("b.name | select(. != \"\") | tonumber\r")
	console.WaitFor("1  (could not be decoded)", "1  (the expression failed)", "1  7", "1  –")
	console.Press("enter")
	console.WaitFor("Groups › Messages", "byte 0 is not @")
}

func TestXMLReferencesReadAsTheirCharacters(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `<o><who>M&#252;ller &amp; Co</who></o>`, `{"who":"M\u00fcller"}`)
	console := w.browse(2)
	console.WaitFor(`<o><who>Müller & Co</who></o>`, "  <who>Müller & Co</who>")
	console.Type("/müller\rj")
	console.WaitFor("2 match", `"who": "Müller"`)
}

func TestADumpsRowsAreNotThoseOfItsQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "one")
	console := w.browse(1)
	file := filepath.Join(t.TempDir(), "dump.jsonl")
	console.Command("queue dump orders " + file)
	console.WaitFor("Done: dump")
	console.Press("2")
	console.Command("queue browse orders --from-file " + file)
	console.WaitFor("enter open", "one")
	if screen := console.Screen(); strings.Contains(screen, "m move") || strings.Contains(screen, "w rewrite") {
		t.Errorf("a dump's rows have the actions of a queue:\n%s", screen)
	}
}

func TestAQueuesFormLeavesOutTheCommandLinesFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders")
	console := w.open(standard)
	console.WaitFor("▌local")
	console.Command("queue browse")
	console.WaitFor("grep")
	console.Press("shift+tab", "shift+tab")
	console.WaitFor("hold", "‹ not set ›")
	if screen := console.Screen(); strings.Contains(screen, "decode") || strings.Contains(screen, "from-file") {
		t.Errorf("the form offers what a console cannot use:\n%s", screen)
	}
}
