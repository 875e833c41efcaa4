package nats_test

import (
	"net"
	"strconv"
	"strings"
	"testing"

	natsclient "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

func counted(count int) []backend.Message {
	messages := make([]backend.Message, count)
	for i := range messages {
		messages[i].Body = []byte(strconv.Itoa(i + 1))
	}
	return messages
}

func TestEachMessageOfABatchHasItsOwnOutcome(t *testing.T) {
	u := newQueueUser(t)
	for name, c := range map[string]struct {
		options backend.Options
		// large is the place of a message of 1,000 bytes.
		large, stored int
	}{
		"whole":       {nil, 20, 2500},
		"full":        {backend.Options{"max-depth": {"1200"}}, 20, 1200},
		"large":       {backend.Options{"max-message-size": {"500"}}, 1020, 2499},
		"large-last":  {backend.Options{"max-message-size": {"500"}}, 999, 2499},
		"just-enough": {backend.Options{"max-message-size": {"1000"}}, 20, 2500}, // only without a batch's headers
	} {
		u.create(name, c.options)
		messages := counted(2500)
		messages[c.large].Body = []byte(strings.Repeat("x", 1000))
		bodies := map[string]string{}
		for i, sent := range must(u.conn.Send(t.Context(), name, messages)) {
			if sent.Err == nil {
				bodies[sent.ID] = string(messages[i].Body)
			}
		}
		stored := u.browse(name)
		if len(stored) != c.stored || len(bodies) != c.stored {
			t.Fatalf("%s: %d are stored and %d were acknowledged, want %d", name, len(stored), len(bodies), c.stored)
		}
		for _, message := range stored {
			if string(message.Body) != bodies[message.ID] || len(message.Attributes) > 0 {
				t.Fatalf("%s: %+v was acknowledged for %q", name, message, bodies[message.ID])
			}
		}
	}
}

func TestABatchThatDoesNotFitStoresNothing(t *testing.T) {
	u := newQueueUser(t)
	u.create("q", backend.Options{"max-depth": {"30"}})
	for _, want := range []int{20, 0} {
		if n := must(u.conn.SendBatch(t.Context(), "q", counted(20))); n != want || len(u.browse("q")) != 20 {
			t.Errorf("it stored %d, want %d, and the queue has %d", n, want, len(u.browse("q")))
		}
	}
}

func TestASealedQueueRefusesABatchAsItDoesAPut(t *testing.T) {
	u := newQueueUser(t)
	u.create("q", nil)
	u.must(u.conn.SealQueue(t.Context(), "q", true))
	u.refused(second(u.conn.SendBatch(t.Context(), "q", counted(20))), backend.Failed, "being deleted")
}

type socketDialer struct {
	*testing.T
	dir string
}

func (d socketDialer) Dial(_, _ string) (net.Conn, error) { return engine.Attach(d.Context(), d.dir) }

func TestTheStreamsOfAnEarlierReleaseComeToTakeBatches(t *testing.T) {
	t.Parallel()
	e, ctx := natstest.NewEngine(t), t.Context()
	u := queueUser{t, e.Connect()}
	u.create("q", backend.Options{"max-depth": {"30"}}, "old")
	u.must(u.conn.Ledger("S").Create(ctx, store.LedgerConfig{}))
	streams := func() (configs []jetstream.StreamConfig, js jetstream.JetStream) {
		nc := must(natsclient.Connect("nats://engine", natsclient.SkipHostLookup(), natsclient.NoReconnect(), natsclient.SetCustomDialer(socketDialer{t, e.Config.Dir})))
		t.Cleanup(nc.Close)
		js = must(jetstream.New(nc))
		for _, subject := range []string{"qdesk.queue.q", "cm.S.A"} {
			configs = append(configs, must(js.Stream(ctx, must(js.StreamNameBySubject(ctx, subject)))).CachedInfo().Config)
		}
		return configs, js
	}
	configs, js := streams()
	for _, config := range configs {
		config.AllowAtomicPublish = false
		must(js.UpdateStream(ctx, config))
	}
	if n := must(u.conn.SendBatch(ctx, "q", counted(10))); n != 0 {
		t.Errorf("a queue without batches took %d", n)
	}
	u.send("q", counted(10)...)

	e.Restart()
	u.conn = e.Connect()
	configs, _ = streams()
	if !configs[0].AllowAtomicPublish || !configs[1].AllowAtomicPublish || configs[0].MaxMsgs != 30 {
		t.Errorf("the streams are %+v", configs)
	}
	if n := must(u.conn.SendBatch(ctx, "q", counted(10))); n != 10 || len(u.browse("q")) != 21 {
		t.Errorf("it took %d, and the queue has %d", n, len(u.browse("q")))
	}
}
