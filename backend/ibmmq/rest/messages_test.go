package rest_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

func details(pairs ...string) (fields backend.Fields) {
	for pair := range slices.Chunk(pairs, 2) {
		fields.Add(pair[0], backend.Text(pair[1]))
	}
	return fields
}

func browse(t *testing.T, client *rest.Client) (messages []backend.Message) {
	t.Helper()
	for message, err := range client.Browse(t.Context(), "Q") {
		backendtest.Must(t, err)
		messages = append(messages, message)
	}
	return messages
}

func TestPersistence(t *testing.T) {
	for _, c := range []struct{ user, queueDefault, detail, want string }{
		{resttest.Operator, "YES", "", "persistent"},
		{resttest.Operator, "NO", "", "non_persistent"},
		{resttest.Operator, "YES", "non_persistent", "non_persistent"},
		{resttest.Application, "NO", "", "persistent"}, // this user cannot ask the queue
	} {
		server, message := start(t), hello
		server.Manager.Must(t, "ALTER QLOCAL(Q) DEFPSIST("+c.queueDefault+")")
		if c.detail != "" {
			message.Details = details("persistence", c.detail)
		}
		client := connect(t, server, as(c.user))
		backendtest.Must(t, send(t, client, message))
		want(t, fmt.Sprint(c), browse(t, client)[0].Details.Get("persistence").String(), c.want)
	}
}

func TestWhatWasReadCanBePutAgain(t *testing.T) {
	server := start(t)
	server.Manager.Must(t, "ALTER QMGR MAXMSGL(20000000)", "ALTER QLOCAL(Q) MAXMSGL(20000000)")
	client := connect(t, server)
	message := backend.Message{
		Body:    []byte(strings.Repeat("0123456789", 1<<20)),
		Details: details("priority", "7", "correlation_id", mq.ID{1}.String(), "reply_to_queue", "BACK", "reply_to_queue_manager", "QM2"),
		Attributes: []backend.Attribute{
			backend.TextAttribute("a", `x",b:"y`), backend.TextAttribute("b", ""), {Name: "c", Type: "Number", Value: []byte("-7")},
			{Name: "d", Type: "String.boolean", Value: []byte("true")}, {Name: "e", Type: "Number.r8", Value: []byte("1.5")},
		},
	}
	backendtest.Must(t, send(t, client, message))
	backendtest.Must(t, send(t, client, browse(t, client)[0]))
	got := browse(t, client)[1]
	want(t, "whole body", string(got.Body) == string(message.Body), true)
	want(t, "attributes", got.Attributes, message.Attributes)
	for _, detail := range message.Details {
		want(t, detail.Name, got.Details.Get(detail.Name).String(), detail.Value.String())
	}
}

func TestWhatRESTCannotWriteIsRefused(t *testing.T) {
	server := start(t)
	client := connect(t, server)
	refused := []backend.Message{
		{Body: []byte{0xff}}, {Details: details("format", "MQHRF2")}, {Body: []byte("é"), Details: details("ccsid", "819")},
		{Details: details("reply_to_queue", "A\r\nB")}, mqmsg.FromMQ(mq.NewDescriptor(), []byte("opaque")),
	}
	for _, attribute := range []backend.Attribute{
		backend.TextAttribute("a", "x\r\nibm-mq-md-expiry: 1"), backend.TextAttribute("a", `x";string,b;"y`), backend.TextAttribute("a", `x\`),
		backend.TextAttribute("a,b", "x"), backend.TextAttribute("a", strings.Repeat("x", 40_000)),
		{Name: "a", Type: "Binary", Value: []byte("x")}, {Name: "a", Type: "Number", Value: []byte("12345678901234567890")},
	} {
		refused = append(refused, backend.Message{Attributes: []backend.Attribute{attribute}})
	}
	sent, err := client.Send(t.Context(), "Q", append(refused, hello))
	backendtest.Must(t, err, sent[len(refused)].Err)
	for _, outcome := range sent[:len(refused)] {
		wantError(t, outcome.Err, backend.Invalid, "native build")
	}
	want(t, "puts", server.Requests("POST", "/message"), 1)
	_, err = client.Publish(t.Context(), "../queue/Q", hello)
	wantError(t, err, backend.Invalid)
}

func TestZeroIDIsRefused(t *testing.T) {
	server := start(t)
	server.Manager.PutText(t, "Q", "precious")
	zero := mq.ID{}.String()
	for _, err := range connect(t, server).Remove(t.Context(), "Q", []backend.Message{{ID: zero}, {ID: "ID:" + zero}, {}}) {
		wantError(t, err, backend.Invalid)
	}
	want(t, "requests", server.Requests("", ""), 0)
}

func TestUnreadableMessagesShowAndDoNotBlock(t *testing.T) {
	server, dead, twin := start(t), mq.NewDescriptor(), mq.NewDescriptor()
	dead.Format, twin.Format, twin.MsgID = mq.FormatDead, mq.FormatString, mq.ID{9}
	deadID := server.Manager.Put(t, "Q", dead, []byte("DLH "))
	server.Manager.Put(t, "Q", mq.NewDescriptor(), []byte{0xff})
	server.Manager.Put(t, "Q", twin, []byte("first twin"))
	server.Manager.Put(t, "Q", twin, []byte("second twin"))
	client := connect(t, server)
	var unreadable []bool
	listed := browse(t, client)
	for _, message := range listed {
		unreadable = append(unreadable, message.Unreadable != nil)
	}
	want(t, "unreadable", unreadable, []bool{true, true, false, true})
	want(t, "the dead letter", listed[0].ID+listed[0].Details.Get("format").String(), deadID.String()+mq.FormatDead)

	for _, body := range []string{"first twin", "second twin"} {
		got, err := client.Receive(t.Context(), "Q", backend.ReceiveOptions{Max: 5})
		if err != nil || len(got) != 1 || string(got[0].Body) != body {
			t.Fatalf("received %v, %v; want %s", got, err, body)
		}
		backendtest.Must(t, client.Confirm(t.Context(), "Q", []string{got[0].Receipt})...)
	}
	want(t, "left", server.Manager.Bodies(t, "Q"), []string{"DLH ", "\xff"})
}

func TestBrowseGoesPastTheFirstListAndTellsOfAnInhibit(t *testing.T) {
	server := start(t)
	ids := server.Manager.PutText(t, "Q", slices.Repeat([]string{"x"}, 230)...)
	client := connect(t, server)
	want(t, "all in order", slices.EqualFunc(browse(t, client), ids, func(m backend.Message, id mq.ID) bool { return m.ID == id.String() }), true)
	server.Manager.Must(t, "ALTER QLOCAL(Q) GET(DISABLED)")
	_, err := client.Receive(t.Context(), "Q", backend.ReceiveOptions{Max: 1})
	wantError(t, err, backend.Failed, "2016")
}

func TestTailCleansUpOnEveryWayOut(t *testing.T) {
	for name, run := range map[string]func(*testing.T, *resttest.Server, *rest.Client){
		"closed client": func(t *testing.T, _ *resttest.Server, client *rest.Client) {
			_, err := client.Tail(t.Context(), "a/#")
			backendtest.Must(t, err, client.Close())
		},
		"lost answer to the subscription": func(t *testing.T, server *resttest.Server, client *rest.Client) {
			server.Inject(resttest.Fault{Path: "/mqsc", Nth: 2, After: true})
			_, err := client.Tail(t.Context(), "a/#")
			wantError(t, err, backend.Unknown)
		},
		"failed poll": func(t *testing.T, server *resttest.Server, client *rest.Client) {
			server.Inject(resttest.Fault{Path: "/messagelist", Nth: 2, Status: 503})
			tail, err := client.Tail(t.Context(), "a/#")
			backendtest.Must(t, err)
			_, err = tail.Next(t.Context())
			wantError(t, err, backend.Unreachable)
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			run(t, server, connect(t, server))
			want(t, "subscribed", slices.ContainsFunc(server.Manager.Commands(), func(c string) bool { return strings.HasPrefix(c, "DEFINE SUB") }), true)
			want(t, "left", slices.Concat(server.Manager.RunText("DISPLAY SUB(QDESK*)").Rows, server.Manager.RunText("DISPLAY QUEUE(QDESK*)").Rows), nil)
		})
	}
}

func TestTailSaysWhatItCouldNotRemove(t *testing.T) {
	server := start(t)
	tail, err := connect(t, server).Tail(t.Context(), "a")
	backendtest.Must(t, err)
	backendtest.Eventually(t, "a poll", func() bool { return server.Requests("GET", "/messagelist") > 1 })
	server.Manager.Deny("*", mqtest.Administer)
	wantError(t, tail.Close(), backend.Denied, "DELETE SUB('QDESK.TAIL.")
}

func TestEventsAreDerivedFromStatus(t *testing.T) {
	server := start(t)
	manager, client := server.Manager, connect(t, server)
	manager.Must(t, "ALTER QLOCAL(Q) MAXDEPTH(5)", "DEFINE CHANNEL(TO.B) CHLTYPE(SVRCONN)")
	client.WatchEvery(time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	next, stop := iter.Pull2(client.Events(ctx))
	defer stop()
	for _, step := range []struct {
		change func()
		name   string
	}{
		{func() { manager.PutText(t, "Q", "1", "2", "3", "4") }, "QUEUE.NEARLY_FULL.Q"},
		{func() { manager.PutText(t, "Q", "5") }, "QUEUE.FULL.Q"},
		{func() { manager.SetChannelStatus(t, "TO.B", "RETRYING") }, "CHANNEL.RETRYING.TO.B"},
		{func() { server.Inject(resttest.Fault{Status: 503}) }, "STATUS.UNAVAILABLE.QUEUE"},
		{func() {}, "STATUS.AVAILABLE.QUEUE"},
		{func() { manager.SetChannelStatus(t, "TO.B", "STOPPED") }, "CHANNEL.STOPPED.TO.B"},
		{func() { manager.SetChannelStatus(t, "TO.B", "") }, "CHANNEL.CLEARED.TO.B"},
		{func() { manager.Must(t, "CLEAR QLOCAL(Q)") }, "QUEUE.DEPTH_NORMAL.Q"},
	} {
		step.change()
		entry, err, _ := next()
		if err != nil || entry.Name != step.name || entry.Source != backend.SourceMQ || entry.Fields.Get("derived") != backend.Bool(true) {
			t.Fatalf("got %+v, %v; want %s", entry, err, step.name)
		}
	}
}
