package views

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/ui"
	"qdesk/ui/uitest"
)

func zipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	check(t, writer.Close())
	return base64.StdEncoding.EncodeToString(out.Bytes())
}

func unzipped(t *testing.T, bodies []string) (texts []string) {
	t.Helper()
	for _, body := range bodies {
		reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(body)))
		check(t, err)
		text, err := io.ReadAll(reader)
		check(t, err)
		texts = append(texts, string(text))
	}
	return slices.Sorted(slices.Values(texts))
}

// browseDeadLetters shows the bodies as dead letters of orders on SQS.
func browseDeadLetters(t *testing.T, bodies ...string) (*awstest.Server, *uitest.Console) {
	t.Helper()
	server := awstest.Start(t)
	server.CreateQueue("dlq", nil)
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dlq", 3)})
	for _, body := range bodies {
		server.Put("dlq", awstest.Message{Body: body, DeadLetterSource: awstest.QueueARN("orders")})
	}
	console := openSQS(t, server, "dlq")
	console.Press("enter")
	agree(console)
	console.WaitFor("Messages of prod/dlq (")
	return server, console
}

func TestRewriteAGroupOfDeadLettersWithoutAnotherLook(t *testing.T) {
	t.Parallel()
	server, console := browseDeadLetters(t,
		zipped(t, `{"error":"qty","qty":"2","price":1.10}`), zipped(t, `{"error":"qty","qty":3}`),
		zipped(t, `{"error":"qty","qty":"many"}`), zipped(t, `{"error":"other"}`))
	receives := server.Requests("ReceiveMessage")
	console.Type("b.error\r")
	console.WaitForMatch(`▌ +3  qty`)
	console.Press("w")
	console.WaitFor("rewrite · prod/dlq · 3 messages", "where each came from", `"error": "qty"`)
	console.Press("enter")
	console.WaitFor("Type an expression")
	console.Type(".qty |= tonumber")
	console.WaitFor("1 would change · 1 the same · 1 would fail", `-  "qty": "2"`, `+  "qty": 2`, "stays")
	console.Type(" |")
	console.WaitFor("Not complete: this is not a jq expression", `+  "qty": 2`)
	console.Press("backspace", "enter")
	console.Resize(ui.Size{Width: 80, Height: 50})
	console.WaitFor("Redrive 3 chosen messages", "[ Cancel ]", `+  "qty": 2`)
	console.Press("esc")
	console.WaitFor(".qty |= tonumber", "1 would change")
	if now := server.Requests("ReceiveMessage"); now != receives {
		t.Fatalf("%d receives before the operator agreed", now-receives)
	}
	console.Press("enter")
	agree(console)
	console.WaitFor("Partly done")
	console.Press("enter")
	console.WaitForMatch(`▌ +1  qty`)
	want := []string{`{"error":"qty","qty":2,"price":1.10}`, `{"error":"qty","qty":3}`}
	if got := unzipped(t, server.Bodies("orders")); !slices.Equal(got, want) {
		t.Fatalf("orders holds %q, want %q", got, want)
	}
	console.Press("enter")
	console.WaitFor("= qty (1)", `"qty": "many"`)
}

func TestRewriteMarkedMessagesOnTheirOwnQueue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `{"n":1}`, `{"n":10}`, `{"n":20}`)
	console := w.browse(3)
	console.Press("space", "j", "space")
	console.Type("w.n += 1\t\tfixed=yes")
	console.WaitFor("2 would change", "+attributes: fixed=yes", `+  "n": 2`, `+  "n": 21`)
	console.Press("enter")
	console.WaitFor("Replace 2 messages of orders")
	agree(console)
	console.WaitFor("Done: replace", "Messages of local/orders (1)")
	w.expectBodies("orders", `{"n":10}`, `{"n":2}`, `{"n":21}`)

	console.Command("queue move orders orders --rewrite .n+=1")
	console.WaitFor("both the source and the destination")
}

// An id that is not there keeps the run reading to the end, and on IBM MQ a copy has its original's id.
func TestACopyOnItsOwnQueueIsNotRewrittenAgain(t *testing.T) {
	t.Parallel()
	manager := mqtest.New(t)
	manager.Must(t, "DEFINE QLOCAL(ORDERS)")
	ids := manager.PutText(t, "ORDERS", `{"n":1}`, "other", "other")
	settings := ibmmq.DriverWith(manager.Connect).NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.MQI = mqtest.Name, mqi.Config{Channel: "OPS", Connection: "127.0.0.1(1414)"}
	console := newWorld(t, func(options *admin.Options) {
		options.Settings.Contexts = append(options.Settings.Contexts, config.Context{Name: "qm1", Type: "ibmmq", Connection: settings})
	}).open(standard)
	console.Command("queue move ORDERS ORDERS -c qm1 --rewrite .n+=1 --id 00 --id " + ids[0].String())
	agree(console)
	console.WaitFor("1 of the chosen messages")
	if got, want := manager.Bodies(t, "ORDERS"), []string{"other", "other", `{"n":2}`}; !slices.Equal(got, want) {
		t.Fatalf("ORDERS holds %q, want %q", got, want)
	}
}

func TestTheMoveFormShowsTheDiffToo(t *testing.T) {
	t.Parallel()
	w := worldWith(t, backend.Message{Body: []byte(`<o><qty>1</qty></o>`)})
	w.queue("parked")
	console := w.browse(1)
	console.Type("mparked\t\t\t\t\t" + `.o.qty = "2"`)
	console.WaitFor("1 would change", "<qty>2</qty>")
	console.Press("enter")
	agree(console)
	console.WaitFor("Done: move")
	w.expectBodies("parked", `<o><qty>2</qty></o>`)
}

func TestActionsTakeAWholeGroup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.queue("orders", `{"e":"a"}`, `{"e":"b"}`, `{"e":"a"}`)
	w.queue("parked")
	console := w.browse(3)
	console.Type("b.e\r")
	console.WaitFor("Groups by .e", "w rewrite", "D dump")
	console.Type("mparked\r")
	agree(console)
	console.WaitForMatch(`▌ +0  a`)
	console.Press("ctrl+d")
	console.WaitFor("no row is selected")
	console.Press("j", "ctrl+d")
	agree(console)
	console.WaitForMatch(`▌ +0  b`)
	w.expectBodies("parked", `{"e":"a"}`, `{"e":"a"}`)
	w.expectBodies("orders")
}
