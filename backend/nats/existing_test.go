package nats_test

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats"
)

// QDESK_TEST_NATS_URL runs this against an empty server of another version.
func TestAConsumersBrowseShowsWhatItGets(t *testing.T) {
	t.Parallel()
	url := cmp.Or(os.Getenv("QDESK_TEST_NATS_URL"), startLoopbackServer(t, &server.Options{}).ClientURL())
	u, js := userOf(t, nats.Settings{URL: url}), otherProgram(t, url)
	stream := must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"s.*"}}))
	publish := func(bodies string) {
		for body := range strings.FieldsSeq(bodies) {
			must(js.Publish(t.Context(), "s."+body[:1], []byte(body)))
		}
	}
	publish("a1 b2 a3")
	since := time.Now()
	publish("a4 b5 c6 b7")
	cases := map[string]jetstream.ConsumerConfig{
		"a1 a3 a4 a8":       {FilterSubject: "s.a"},
		"a8 b9":             {DeliverPolicy: jetstream.DeliverNewPolicy},
		"b9":                {DeliverPolicy: jetstream.DeliverNewPolicy, FilterSubject: "s.b"},
		"c6 b7 a8 b9":       {DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: 6},
		"a4 b5 c6 b7 a8 b9": {DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &since},
		"b7 a8 b9":          {DeliverPolicy: jetstream.DeliverLastPolicy},
		"a4 a8":             {DeliverPolicy: jetstream.DeliverLastPolicy, FilterSubject: "s.a"},
		"a4 c6 b7 a8 b9":    {DeliverPolicy: jetstream.DeliverLastPerSubjectPolicy, FilterSubject: "s.*"},
	}
	nameOf := strings.NewReplacer(" ", "-").Replace
	for want, config := range cases {
		config.Durable = nameOf(want)
		must(stream.CreateConsumer(t.Context(), config))
	}
	publish("a8 b9")
	for want := range cases {
		queue, bodies := "stream:S/"+nameOf(want), strings.Fields(want)
		u.holds(queue, bodies...)
		first := must(must(stream.Consumer(t.Context(), nameOf(want))).Next())
		u.holds(queue, bodies...)
		u.must(first.DoubleAck(t.Context()))
		u.holds(queue, bodies[1:]...)
	}
}

func TestAnAgeThatTheServerDoesNotGiveIsUnknown(t *testing.T) {
	t.Parallel()
	plain := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true}))
	plain.Start()
	t.Cleanup(plain.Shutdown)
	if !plain.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	// As 2.9 answers: without "ts".
	old := otherProgram(t, plain.ClientURL()).Conn()
	must(old.Subscribe("$JS.API.STREAM.INFO.S", func(request *client.Msg) {
		_ = request.Respond(json.RawMessage(`{"config":{"name":"S"},"state":{"messages":3,"first_ts":"2020-01-01T00:00:00Z"}}`))
	}))
	must(0, old.Flush())
	queue := must(userOf(t, nats.Settings{URL: plain.ClientURL()}).conn.InquireQueue(t.Context(), "stream:S"))
	if queue.Depth != backend.CountOf(3) || queue.OldestSeconds != (backend.Count{}) {
		t.Errorf("the depth is %v and the oldest age %v", queue.Depth, queue.OldestSeconds)
	}
}
