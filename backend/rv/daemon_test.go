package rv_test

import (
	"bytes"
	"context"
	"runtime"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/rv"
	"qdesk/backend/rv/rvtest"
	"qdesk/codec/tibrv"
)

const capabilities = `TopicLister Publisher Requester Tailer LossCounter EventSource Featured TransportReporter
	PublishChecker AudienceReader`

func TestConformance(t *testing.T) {
	daemon := rvtest.Start(t)
	backendtest.Run(t, capabilities, backendtest.Traits{Settings: rv.Driver.NewSettings(), Connect: func(t *testing.T) backend.Conn { return daemon.Connect(t) }})
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func tail(t testing.TB, conn *rv.Conn, pattern string) backend.Tail {
	t.Helper()
	tail, err := conn.Tail(t.Context(), pattern)
	backendtest.Must(t, err)
	return tail
}

func publish(t testing.TB, conn *rv.Conn, topic string, body []byte) {
	t.Helper()
	_, err := conn.Publish(t.Context(), topic, backend.Message{Body: body})
	backendtest.Must(t, err)
}

func wantBody(t testing.TB, tail backend.Tail, want []byte) {
	t.Helper()
	if got, err := tail.Next(patient(t)); err != nil || !bytes.Equal(got.Body, want) {
		t.Fatalf("got %.80q, %v; want %.80q", got.Body, err, want)
	}
}

// watch returns a function that waits for the next advisory of a name.
func watch(t *testing.T, conn *rv.Conn) func(name string) backend.Entry {
	entries := make(chan backend.Entry, 100)
	go func() {
		defer close(entries)
		for entry := range conn.Events(t.Context()) {
			entries <- entry
		}
	}()
	await := func(name string) backend.Entry {
		t.Helper()
		for deadline := time.After(time.Minute); ; {
			select {
			case entry := <-entries:
				if entry.Name == name {
					return entry
				}
			case <-deadline:
				t.Fatalf("no %s came", name)
			}
		}
	}
	await("RVD.CONNECTED")
	return await
}

const (
	emptyMessage = "\x00\x00\x00\x08\x99\x55\xee\xaa"
	// damagedMessage is as long as it says, but its field is cut short.
	damagedMessage = "\x00\x00\x00\x0a\x99\x55\xee\xaa\x09x"
)

func TestEveryBodyArrivesUnchanged(t *testing.T) {
	conn := rvtest.Start(t).Connect(t)
	all, some := tail(t, conn, "*.B"), tail(t, conn, "A.*")
	for _, body := range []string{"", "text é", "zero\x00byte", "\xff\xfe", emptyMessage, damagedMessage, strings.Repeat("x", 5<<20)} {
		publish(t, conn, "A.B", []byte(body))
		wantBody(t, all, []byte(body))
		wantBody(t, some, []byte(body))
	}
}

func TestWhatMayNotBeSent(t *testing.T) {
	conn := rvtest.Start(t).Connect(t)
	for _, topic := range []string{"_RVCM.X", "_RVCMQ.X", "_RVFT.X", "_RV.INFO.SYSTEM.X", "_RVCM", "A.*", "A..B", strings.Repeat("abc.", 45) + "d"} {
		_, published := conn.Publish(t.Context(), topic, backend.Message{})
		_, requested := conn.Request(t.Context(), topic, backend.Message{}, time.Second)
		_, replyTo := conn.Publish(t.Context(), "A", backend.Message{Details: backend.Fields{{Name: backend.ReplyDetail, Value: backend.Text(topic)}}})
		for _, err := range []error{published, requested, replyTo} {
			if backend.KindOf(err) != backend.Invalid {
				t.Errorf("%s: got %v", topic, err)
			}
		}
	}
	if _, err := conn.Publish(t.Context(), "A", backend.Message{Body: make([]byte, tibrv.MaxMessageBytes)}); backend.KindOf(err) != backend.Invalid {
		t.Errorf("an oversized body: %v", err)
	}
	publish(t, conn, "_LOCAL.A", nil)
}

func TestReconnectListensAgain(t *testing.T) {
	daemon := rvtest.Start(t)
	conn := daemon.Connect(t)
	await, kept, closed := watch(t, conn), tail(t, conn, ">"), tail(t, conn, "B")
	daemon.Stop()
	if lost, failed := await("RVD.DISCONNECTED"), await("RVD.RECONNECT_FAILED"); lost.Class != backend.ClassWarn || failed.Class != backend.ClassError {
		t.Errorf("got %+v and %+v", lost, failed)
	}
	if _, err := conn.Publish(t.Context(), "A", backend.Message{}); backend.KindOf(err) != backend.Unreachable {
		t.Errorf("publish during the outage: %v", err)
	}
	backendtest.Must(t, closed.Close())
	daemon.Resume()
	await("RVD.CONNECTED")
	if daemon.Listens(">") != 1 || daemon.Listens("B") != 0 {
		t.Errorf("%d listens on > and %d on B", daemon.Listens(">"), daemon.Listens("B"))
	}
	pastAdvisories := func() backend.Message {
		for {
			message, err := kept.Next(patient(t))
			backendtest.Must(t, err)
			if !strings.HasPrefix(message.Details.Get(backend.TopicDetail).String(), "_RV.INFO.SYSTEM.LISTEN") {
				return message
			}
		}
	}
	publish(t, conn, "A", []byte("after"))
	if got := pastAdvisories(); string(got.Body) != "after" {
		t.Errorf("got %q", got.Body)
	}
}

func TestABrokenStreamIsDroppedWithItsReason(t *testing.T) {
	daemon := rvtest.Start(t)
	await := watch(t, daemon.Connect(t))
	for data, want := range map[string]string{
		"\xff\xff\xff\xff\x99\x55\xee\xaa": "limit of 64 MiB", "\x00\x00\x00\x02\x99\x55\xee\xaa": "does not start",
		"HTTP/1.1": "does not start", damagedMessage: "runs past the end",
	} {
		daemon.Inject([]byte(data))
		if got := await("RVD.DISCONNECTED").Summary; !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
		await("RVD.CONNECTED")
	}
}

func TestOddBodiesHarmNothingElse(t *testing.T) {
	daemon := rvtest.Start(t)
	conn := daemon.Connect(t)
	await, messages := watch(t, conn), tail(t, conn, "Z")
	encode := func(fields ...tibrv.Field) []byte {
		data, err := tibrv.Append(nil, fields)
		backendtest.Must(t, err)
		return data
	}
	sub, kind := tibrv.SubjectField("sub", "Z"), tibrv.String("mtype", "D")
	daemon.Inject(bytes.Replace(encode(sub, kind, tibrv.Opaque("data", []byte(damagedMessage))), []byte("data\x00\x07"), []byte("data\x00\x01"), 1))
	wantBody(t, messages, []byte(damagedMessage))
	daemon.Inject(encode(sub, kind, tibrv.Int("data", tibrv.TypeI32, 7)))
	wantBody(t, messages, encode(tibrv.Int("_data_", tibrv.TypeI32, 7)))

	daemon.Advise("ODD", "LOUD", tibrv.String("text", strings.Repeat("x", 1<<20)), tibrv.Nested("data", tibrv.Message{tibrv.String("card", "4111")}))
	if entry, _ := backend.MarshalJSON(await("LOUD")); len(entry) > 2000 || bytes.Contains(entry, []byte(`4111"`)) || !bytes.Contains(entry, []byte("WARN")) {
		t.Errorf("got %.3000s", entry)
	}
}

func TestSubjectsInUseAreTopics(t *testing.T) {
	daemon := rvtest.Start(t)
	conn := daemon.Connect(t)
	tail(t, daemon.Connect(t), "ORDERS.>")
	tail(t, daemon.Connect(t), "ORDERS.NEW")
	publish(t, conn, "SEEN", nil)
	list := func() string {
		topics, err := conn.ListTopics(t.Context())
		backendtest.Must(t, err)
		var rows []string
		for _, topic := range topics {
			rows = append(rows, topic.Name+"="+topic.Subscribers.Value().String())
		}
		return strings.Join(rows, " ")
	}
	if got := list(); got != "ORDERS.>=1 ORDERS.NEW=2 SEEN=0" {
		t.Errorf("got %s", got)
	}
	daemon.IgnoreQueries()
	if got := list(); got != "SEEN=" {
		t.Errorf("without answers from the daemon: got %s", got)
	}
}

// flood sends count messages past a tail that nobody reads, and returns once the client has dealt with them.
func flood(t testing.TB, daemon *rvtest.Daemon, conn *rv.Conn, count, size int) {
	data, err := tibrv.Frame{Kind: "D", Subject: "FLOOD", Body: make([]byte, size)}.Encode()
	backendtest.Must(t, err)
	for range count {
		daemon.Inject(data)
	}
	publish(t, conn, "END", nil)
}

func TestASlowReaderLosesOnlyWhatIsCounted(t *testing.T) {
	for _, c := range []struct{ count, size int }{{17_000, 1}, {40, 1 << 20}} {
		daemon := rvtest.Start(t)
		conn := daemon.Connect(t)
		slow := tail(t, conn, "FLOOD")
		flood(t, daemon, conn, c.count, c.size)
		if slow.Dropped() == 0 {
			t.Fatalf("%+v: nothing was dropped", c)
		}
		ctx := patient(t)
		for range int64(c.count) - slow.Dropped() {
			_, err := slow.Next(ctx)
			backendtest.Must(t, err)
		}
		publish(t, conn, "FLOOD", []byte("next"))
		wantBody(t, slow, []byte("next"))
	}
}

// BenchmarkTailOfAStalledReader compares the live heap after ten times the traffic. Flat is 1.
func BenchmarkTailOfAStalledReader(b *testing.B) {
	const first, size = 40_000, 1024
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		daemon := rvtest.Start(b)
		conn := daemon.Connect(b)
		slow := tail(b, conn, "FLOOD")
		flood(b, daemon, conn, first, size)
		before := heap()
		flood(b, daemon, conn, 9*first, size)
		after := heap()
		kept := 0
		for ctx := patient(b); ; kept++ {
			message, err := slow.Next(ctx)
			backendtest.Must(b, err)
			if len(message.Body) == 0 {
				break
			}
			if kept == 0 {
				publish(b, conn, "FLOOD", nil) // an empty body marks the end
			}
		}
		b.ReportMetric(after/before, "heap-at-10x-ratio")
		b.ReportMetric(after/(1<<20), "heap-MiB")
		b.ReportMetric(float64(int64(kept)+slow.Dropped())/(10*first), "accounted-for-ratio")
	}
}
