package views

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"qdesk/ui/uitest"
)

// browse opens the messages of the first queue.
func (w world) browse(count int) *uitest.Console {
	w.t.Helper()
	console := w.open(standard)
	console.WaitFor("▌local")
	console.Press("enter")
	console.WaitForMatch(fmt.Sprintf(`Messages of \S+ \(%d\)`, count))
	return console
}

func TestAWrappedBodyIsShownUnwrappedAndSavedAsStored(t *testing.T) {
	t.Parallel()
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(`{"customer":{"name":"Ada","tier":2},"total":1.50}`))
	check(t, writer.Close())
	stored := `{"Type":"Notification","TopicArn":"arn:aws:sns:eu-west-1:1:sales","Message":"` + base64.StdEncoding.EncodeToString(zipped.Bytes()) + `"}`
	w := newWorld(t)
	w.queue("orders", stored)
	console := w.browse(1)
	console.WaitFor("SNS envelope › base64 (a guess) › gzip › JSON", `"name": "Ada",`, `"total": 1.50`)
	console.Press("x")
	console.WaitFor("raw, as stored", `{"Type":"Notification"`)
	console.Press("x")
	console.WaitForMatch(`000000  7b 22 54 79 .* \{"Type":"Notific`)

	console.Press("x", "enter")
	console.WaitFor("arn:aws:sns:eu-west-1:1:sales", `"tier": 2`)
	console.Press("-")
	console.WaitFor(`"customer": { … 2 folded },`)
	console.Type("/tier\r")
	console.WaitForMatch(`▌ +"tier": 2`)
	console.Press("space")
	console.WaitForMatch(`▌ +"customer": \{ … 2 folded`)

	file := filepath.Join(t.TempDir(), "body")
	for _, outcome := range []string{"Done: saved", "exists"} {
		console.Press("ctrl+s")
		console.Type(file + "\r")
		console.WaitFor(outcome)
	}
	if saved, err := os.ReadFile(file); err != nil || string(saved) != stored {
		t.Fatalf("saved %q, %v", saved, err)
	}
}

func TestARemoteUserCannotSaveABody(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "a")
	w.caller.Remote = true
	console := w.browse(1)
	console.Press("ctrl+s")
	console.WaitFor("runs only on the server's own terminal")
}

func TestFindGroupMarkAndMove(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `{"error":"timeout","n":1}`, `{"error":"refused","n":2}`, `{"error":"timeout","n":3}`)
	w.queue("parked")
	console := w.browse(3)
	console.Type("f.n >\r")
	console.WaitFor("is not a jq expression")
	console.Type(" 1\r")
	console.WaitFor("· .n > 1 (2)")

	console.Press("q")
	console.Type("b.error\r")
	console.WaitForMatch(`▌ +2  timeout\s+1  refused`)
	console.Press("enter", "a")
	console.WaitFor(".error = timeout (2)", "2 marked")
	console.Type("mparked\r")
	agree(console)
	console.WaitFor("Done: move 2 chosen messages", "2 moved", "= timeout (0)")
	w.expectBodies("parked", `{"error":"timeout","n":1}`, `{"error":"timeout","n":3}`)

	console.Press("m")
	console.WaitFor("no row is selected")
	console.Press("q")
	console.WaitForMatch(`▌ +0  timeout`)
	console.Press("q")
	console.WaitFor("Messages of local/orders (1)")
	console.Type("Cparked\r")
	agree(console)
	console.WaitFor("Done: copy 1 chosen message", "Messages of local/orders (1)")
	w.expectBodies("orders", `{"error":"refused","n":2}`)
}

func TestDeleteAMessageAndRestoreIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "first", "second")
	console := w.browse(2)
	console.Press("j", "ctrl+d")
	console.WaitFor("queue delete-messages")
	agree(console)
	console.WaitFor("Messages of local/orders (1)", "1 deleted")
	w.expectBodies("orders", "first")

	console.Command("trash")
	console.WaitFor("Trash (1)", "r restore")
	console.Press("enter")
	console.WaitFor("Messages (1)", "second")
	console.Press("q", "r")
	console.WaitFor("trash restore")
	console.Press("enter")
	agree(console)
	console.WaitForMatch(`▌.* to .*orders`)
	w.expectBodies("orders", "first", "second")
}

func TestEditStartsFromTheBodyAndRefusesWhatItWouldAlter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", "\ufeffto\tAda\r\nqty 1", "\xff\x00")
	console := w.browse(2)
	console.Type("e0\r")
	console.WaitFor("-qty 1", "+qty 10")
	agree(console)
	console.WaitFor("Done: replaced", "Messages of local/orders (1)")
	w.expectBodies("orders", "\xff\x00", "\ufeffto\tAda\r\nqty 10")
	console.Press("e")
	console.WaitFor("cannot be edited as text", "no format reads it")
	console.Press("esc", "x", "e")
	console.WaitFor("not UTF-8 text")
}
