package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

type engineEstate struct {
	*drill
	js jetstream.JetStream
}

// Dial implements [nats.CustomDialer].
func (e engineEstate) Dial(string, string) (net.Conn, error) {
	return engine.Attach(e.Context(), config.InHome(e.home).Engine())
}

func (e engineEstate) publish(subject string, messages, size int) {
	for range messages {
		got(e.js.Publish(e.Context(), subject, bytes.Repeat([]byte("m"), size)))
	}
}

func (e engineEstate) purging(subject string) func() {
	stream := got(e.js.Stream(e.Context(), got(e.js.StreamNameBySubject(e.Context(), subject))))
	return func() { must(e, stream.Purge(e.Context())) }
}

// queue is one that only qdesk can make, with another client's messages. It returns what empties it.
func (e engineEstate) queue(name string, messages int, options ...string) (purge func()) {
	e.qdesk(append([]string{"queue", "create", name}, options...)...)
	e.publish("qdesk.queue."+name, messages, 1)
	return e.purging("qdesk.queue." + name)
}

func (e engineEstate) stream(settings jetstream.StreamConfig, messages int) (purge func()) {
	settings.Storage = jetstream.MemoryStorage
	got(e.js.CreateStream(e.Context(), settings))
	e.publish(settings.Name, messages, 1)
	return e.purging(settings.Name)
}

func (e engineEstate) consumer(stream string, settings jetstream.ConsumerConfig) jetstream.Consumer {
	settings.Durable = "worker"
	return got(e.js.CreateConsumer(e.Context(), stream, settings))
}

func (d *drill) onEngine(far awsEstate) {
	d.qdesk("queue", "list")
	e := engineEstate{drill: d}
	conn := got(nats.Connect("nats://127.0.0.1", nats.SetCustomDialer(e), nats.NoReconnect()))
	d.Cleanup(conn.Close)
	e.js = got(jetstream.New(conn))
	e.addHealthy()

	e.plantSlow("local/queue-stalled/unread", "3 messages that nobody takes", e.queue("unread", 3))
	e.plant("local/queue-full/narrow", "full at 2: puts are refused", e.queue("narrow", 2, "--max-depth", "2"))
	e.plant("local/dead-letters/unreadable", "from a node", e.queue("unreadable", 1))
	e.queue("relay-in", 0)
	far.queue("scratch-relayed", nil, 0)
	e.qdesk("node", "start", "relay")
	far.remove("scratch-relayed")
	e.publish("qdesk.queue.relay-in", 2, 1)
	e.plantSlow("local/node-stuck/relay", "scratch-relayed", func() { far.queue("scratch-relayed", nil, 0) })
	e.queue("outbox", 0)
	e.publish("qdesk.queue.outbox", 1, 96_000)
	e.qdesk("node", "start", "sender")
	e.plantSlow("local/ledger-full/sender", "also listener BILLING is offline", func() { e.qdesk("node", "start", "billing") })

	work := func(name string) jetstream.StreamConfig {
		return jetstream.StreamConfig{Name: name, Retention: jetstream.WorkQueuePolicy}
	}
	e.plantSlow("local/queue-stalled/stream:EVENTS/worker", "5 messages that nobody takes", e.stream(jetstream.StreamConfig{Name: "EVENTS"}, 5))
	e.consumer("EVENTS", jetstream.ConsumerConfig{})
	e.stream(work("RENDER"), 1)
	held := got(e.consumer("RENDER", jetstream.ConsumerConfig{AckWait: time.Hour}).Next())
	e.plantSlow("local/stuck-in-flight/stream:RENDER/worker", "1 message stuck in flight", func() { must(e, held.Ack()) })
	e.plantSlow("local/out-of-deliveries/stream:JOBS/worker", "2 messages out of deliveries", e.stream(work("JOBS"), 3))
	jobs := e.consumer("JOBS", jetstream.ConsumerConfig{MaxDeliver: 1})
	first, second, third := got(jobs.Next()), got(jobs.Next()), got(jobs.Next())
	must(e, first.Nak(), second.Nak(), third.DoubleAck(e.Context()))
	_, _ = jobs.Next(jetstream.FetchMaxWait(100 * time.Millisecond))
	e.plant("local/out-of-deliveries/stream:MAIL/worker", "1 message out of deliveries", e.stream(jetstream.StreamConfig{Name: "MAIL"}, 1))
	mail := e.consumer("MAIL", jetstream.ConsumerConfig{MaxDeliver: 2})
	must(e, got(mail.Next()).Nak(), got(mail.Next()).Nak())
	_, _ = mail.Next(jetstream.FetchMaxWait(100 * time.Millisecond)) // the server gives up when it is next asked
	lossy := work("LOSSY")
	lossy.MaxMsgs = 4
	e.plant("local/queue-full/stream:LOSSY", "each put drops an unread message", e.stream(lossy, 6))
}

func (e engineEstate) addHealthy() {
	const logs = 30
	for i := range logs {
		name := fmt.Sprint("LOG", i)
		e.stream(jetstream.StreamConfig{Name: name}, 2)
		e.consumer(name, jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverNewPolicy})
	}
	e.stream(jetstream.StreamConfig{Name: "CAPPED", MaxMsgs: 10}, 25)
	e.stream(jetstream.StreamConfig{Name: "CLICKS"}, 0)
	e.traffic = append(e.traffic, func(int) { e.publish("CLICKS", 120, 1) })

	// Its reader is always fifty messages behind.
	e.stream(jetstream.StreamConfig{Name: "BUSY", Retention: jetstream.WorkQueuePolicy}, 50)
	busy := e.consumer("BUSY", jetstream.ConsumerConfig{})
	ctx, stop := context.WithCancel(e.Context())
	var working sync.WaitGroup
	working.Go(func() {
		for backend.Pause(ctx, 100*time.Millisecond) == nil {
			_, _ = e.js.Publish(ctx, "BUSY", nil)
			if message, err := busy.Next(); err == nil {
				_ = message.Ack()
			}
		}
	})
	e.Cleanup(func() { stop(); working.Wait() })
	e.healthy += 2*logs + 4
}
