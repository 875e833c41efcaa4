package certified_test

import (
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/nodes/certified"
)

const benchWindow = 200

var benchBody = make([]byte, 256)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// BenchmarkSendAndConfirm compares the rate of messages sent, delivered and
// confirmed with that of a bare JetStream stream and consumer on the same engine.
func BenchmarkSendAndConfirm(b *testing.B) {
	b.Run("fsync", func(b *testing.B) { benchmarkSendAndConfirm(b, true, 3) })
	b.Run("no-fsync", func(b *testing.B) { benchmarkSendAndConfirm(b, false, 40) })
}

func benchmarkSendAndConfirm(b *testing.B, sync bool, windows int) {
	w := &world{t: b, engine: natstest.NewEngine(b)}
	w.engine.Config.NoSync = !sync
	w.engine.Restart()
	w.store = w.engine.Connect()
	s, err := certified.OpenSender(b.Context(), w.store, certified.SenderConfig{Name: senderName, AddListeners: held("BILLING A").AddListeners})
	w.check(err)
	defer s.Close()
	l, err := certified.OpenListener(b.Context(), w.engine.Connect(), certified.ListenerConfig{Name: "BILLING", Pattern: "A", RequestOld: true})
	w.check(err)
	defer l.Close()
	bare := newBareStream(w)
	messages := slices.Repeat([]certified.Outgoing{{Subject: "A", Message: backend.Message{Body: benchBody}}}, benchWindow)

	var ratios, rates []float64
	for b.Loop() {
		for range 7 {
			bareTime := seconds(func() { overlap(w, windows, bare.publish, bare.consume) })
			certifiedTime := seconds(func() {
				overlap(w, windows, func() error {
					_, err := s.Send(b.Context(), messages)
					return err
				}, func() int {
					batch := w.next(l)
					w.check(l.Confirm(b.Context(), batch...))
					return len(batch)
				})
			})
			ratios, rates = append(ratios, bareTime/certifiedTime), append(rates, float64(windows*benchWindow)/certifiedTime)
		}
	}
	b.ReportMetric(median(ratios), "certified/bare-ratio")
	b.ReportMetric(median(rates), "msgs/s")
}

// overlap sends windows while receiving, until all have been received.
func overlap(w *world, windows int, send func() error, receive func() int) {
	sent := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < windows && err == nil; i++ {
			err = send()
		}
		sent <- err
	}()
	for received := 0; received < windows*benchWindow; {
		received += receive()
	}
	w.check(<-sent)
}

// bareStream is the least that JetStream needs to hold a message until one reader has acknowledged it.
type bareStream struct {
	w         *world
	publisher jetstream.JetStream
	messages  jetstream.MessagesContext
}

// Dial reaches the engine's socket.
func (s *bareStream) Dial(_, _ string) (net.Conn, error) {
	return engine.Attach(s.w.t.Context(), s.w.engine.Config.Dir)
}

func newBareStream(w *world) *bareStream {
	s := &bareStream{w: w}
	connect := func() jetstream.JetStream {
		nc, err := nats.Connect("nats://engine", nats.SkipHostLookup(), nats.SetCustomDialer(s))
		w.check(err)
		w.t.Cleanup(nc.Close)
		js, err := jetstream.New(nc)
		w.check(err)
		return js
	}
	s.publisher = connect()
	stream, err := connect().CreateStream(w.t.Context(), jetstream.StreamConfig{Name: "BARE", Subjects: []string{"bare"}, Retention: jetstream.InterestPolicy})
	w.check(err)
	consumer, err := stream.CreateConsumer(w.t.Context(), jetstream.ConsumerConfig{Durable: "reader", AckPolicy: jetstream.AckExplicitPolicy})
	w.check(err)
	s.messages, err = consumer.Messages()
	w.check(err)
	w.t.Cleanup(s.messages.Stop)
	return s
}

func (s *bareStream) publish() error {
	acks := make([]jetstream.PubAckFuture, benchWindow)
	for i := range acks {
		var err error
		if acks[i], err = s.publisher.PublishAsync("bare", benchBody); err != nil {
			return err
		}
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		}
	}
	return nil
}

// consume acknowledges a window, and waits for the engine's answer to the last, as Confirm does.
func (s *bareStream) consume() int {
	for i := range benchWindow {
		message, err := s.messages.Next()
		if err == nil && i < benchWindow-1 {
			err = message.Ack()
		} else if err == nil {
			err = message.DoubleAck(s.w.t.Context())
		}
		if err != nil {
			s.w.t.Fatal(err)
		}
	}
	return benchWindow
}

// BenchmarkReview compares a review of 1,000,000 held messages with one of 10,000 on the same 100 subjects.
func BenchmarkReview(b *testing.B) {
	const subjects = 100
	w := &world{t: b, engine: natstest.NewEngine(b)}
	w.store = w.engine.Connect()
	fill := func(name string, count int) func() {
		config, round := certified.SenderConfig{Name: name}, make([]certified.Outgoing, subjects)
		for i := range round {
			round[i] = certified.Outgoing{Subject: fmt.Sprint("ORDERS.", i), Message: backend.Message{Body: benchBody[:64]}}
			config.AddListeners = append(config.AddListeners, certified.Agreement{Listener: "BILLING", Subject: round[i].Subject})
		}
		s := w.sender(config)
		_, err := s.Send(b.Context(), slices.Repeat(round, count/subjects))
		w.check(err)
		return func() {
			ledger, err := certified.Review(b.Context(), w.store, name, ">")
			w.check(err)
			equal(b, []int{len(ledger.Rows), int(ledger.Rows[0].TotalMsgs)}, []int{subjects, count / subjects})
		}
	}
	small, large := fill("SMALL", 10_000), fill("LARGE", 1_000_000)
	var smallTimes, largeTimes []float64
	for b.Loop() {
		for range 21 {
			smallTimes, largeTimes = append(smallTimes, seconds(small)), append(largeTimes, seconds(large))
		}
	}
	b.ReportMetric(median(largeTimes)/median(smallTimes), "1M/10k-ratio")
	b.ReportMetric(1000*median(largeTimes), "ms/review")
}
