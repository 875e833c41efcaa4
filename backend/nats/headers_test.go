package nats_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats"
)

func TestOtherProgramsHeadersStayPlain(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		url, ctx := start(t, plainConfig), t.Context()
		u, js := userOf(t, nats.Settings{URL: url}), otherProgram(t, url)
		must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "S", Subjects: []string{"s"}, AllowRollup: true}))
		plain := client.Header{"traceparent": {"00-ab-cd-01"}, "Via": {"b", "a", "b"}, "Empty": {""}, "Status": {"shipped"}, "city": {"Köln, 50667"}}
		header := client.Header{"Nats-Msg-Id": {"7"}, "Nats-Expected-Stream": {"S"}, "Nats-Rollup": {"sub"}}
		for name, values := range plain {
			header[name] = values
		}
		must(js.PublishMsg(ctx, &client.Msg{Subject: "s", Header: header, Data: []byte("body")}))
		var dumped backend.Message
		u.must(dumped.UnmarshalJSON(must(backend.DumpLines(u.browse("stream:S")))))
		u.create("q", nil)
		u.send("q", dumped, dumped)
		u.send("q", u.browse("q")[0])
		u.holds("q", "body", "body", "body")

		stream := must(js.Stream(ctx, must(js.StreamNameBySubject(ctx, "qdesk.queue.q"))))
		got := must(stream.GetMsg(ctx, 3)).Header
		for _, own := range []string{"Qdesk-Details", "Nats-Stream", "Nats-Subject", "Nats-Sequence", "Nats-Time-Stamp"} {
			got.Del(own)
		}
		if !reflect.DeepEqual(got, plain) {
			t.Errorf("another reader finds %v, want %v", got, plain)
		}
	})
}

func TestNoAttributeGivesTheServerAnOrder(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		u, text := userOf(t, nats.Settings{URL: start(t, plainConfig)}), backend.TextAttribute
		message := backend.Message{Attributes: []backend.Attribute{
			text("z", "1"), text("Nats-Msg-Id", "7"), text("Nats-Rollup", "all"), text("Nats-TTL", "1s"), text("Nats-Expected-Stream", "no"),
			text("X-Nats-Msg-Id", "7"), text("note", "Nats-Rollup: all"), text("z", "a\r\nb: c"), text("Qdesk-Order", "0"),
			text("Status", "503"), text("a b", " c "), {Name: "n", Type: backend.NumberType, Value: []byte("1")}, text("z", "3"), text("a", "2"),
		}}
		u.create("q", nil)
		u.send("q", message, message)
		got := slices.Concat(u.browse("q"), u.receive("q", 1))
		if len(got) != 3 {
			t.Fatalf("read %d messages", len(got))
		}
		for _, got := range got {
			if !reflect.DeepEqual(got.Attributes, message.Attributes) {
				t.Errorf("the attributes are %q", got.Attributes)
			}
		}
	})
}

func TestAReleasesMessageReadsAsItWasPut(t *testing.T) {
	t.Parallel()
	url := startCurrent(t, plainConfig)
	u := userOf(t, nats.Settings{URL: url})
	u.create("q", nil)
	header := client.Header{"Qdesk-Attribute": {"z:String:a+b", "n:Number:1"}, "Qdesk-Group-Id": {"g"}, "added": {"x"}}
	must(otherProgram(t, url).PublishMsg(t.Context(), &client.Msg{Subject: "qdesk.queue.q", Header: header}))
	want := []backend.Attribute{backend.TextAttribute("z", "a b"), {Name: "n", Type: "Number", Value: []byte("1")}, backend.TextAttribute("added", "x")}
	if got := u.browse("q")[0]; !reflect.DeepEqual(got.Attributes, want) || got.GroupID != "g" {
		t.Errorf("read %+v", got)
	}
}

func TestPlainSubjects(t *testing.T) {
	t.Parallel()
	url, ctx := startCurrent(t, plainConfig), t.Context()
	u, js := userOf(t, nats.Settings{URL: url, Subjects: "plain", InboxPrefix: "mine"}), otherProgram(t, url)
	other := js.Conn()
	must(other.Subscribe("orders.100%", func(msg *client.Msg) { _ = msg.Respond([]byte(msg.Header.Get("traceparent"))) }))
	must(0, other.Flush())
	request := backend.Message{Attributes: []backend.Attribute{backend.TextAttribute("traceparent", "00-ab")}}
	if reply := must(u.conn.Request(ctx, "orders.100%", request, time.Minute)); string(reply.Body) != "00-ab" {
		t.Errorf("the reply is %+v", reply)
	}
	tail := must(u.conn.Tail(ctx, ">"))
	defer tail.Close()
	if streams := must(js.AccountInfo(ctx)).Streams; streams != 0 {
		t.Errorf("%d streams were made", streams)
	}
	u.create("q", nil, "private")
	u.browse("q")
	must(userOf(t, nats.Settings{URL: url}).conn.Publish(ctx, "orders.new", backend.Message{}))
	answer := must(other.SubscribeSync(other.NewInbox()))
	must(0, other.PublishRequest("orders.new", answer.Subject, nil))
	var heard backend.Message
	for _, want := range []string{"rv.orders.new", "orders.new"} {
		if heard = must(tail.Next(ctx)); heard.Details.Get(backend.TopicDetail).String() != want {
			t.Fatalf("heard %+v, want %s", heard, want)
		}
	}
	must(u.conn.Publish(ctx, heard.Details.Get(backend.ReplyDetail).String(), backend.Message{}))
	must(answer.NextMsg(time.Minute))

	for _, subject := range []string{"$JS.API.STREAM.DELETE.X", "$JS.ACK.a", "$SYS.REQ.a", "$KV.qdesk_nodes.n", "qdesk.queue.q", "cm.a.b", "cmrecord.a"} {
		u.refused(second(u.conn.Publish(ctx, subject, backend.Message{})), backend.Denied, "no topic")
		u.refused(second(u.conn.Request(ctx, subject, backend.Message{}, time.Second)), backend.Denied, "no topic")
		u.refused(second(u.conn.Tail(ctx, subject)), backend.Denied, "no topic")
	}
	u.refused(second(u.conn.Tail(ctx, "mine.>")), backend.Denied, "no topic")
	u.refused(second(u.conn.Publish(ctx, "a b", backend.Message{})), backend.Invalid, "space")
	imported := userOf(t, nats.Settings{URL: url, Subjects: "plain", APIPrefix: "JS.shop"})
	u.refused(second(imported.conn.Publish(ctx, "JS.shop.STREAM.DELETE.X", backend.Message{})), backend.Denied, "no topic")
	u.holds("q", "private")
}
