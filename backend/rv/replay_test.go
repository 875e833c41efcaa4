package rv

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"iter"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/codec/tibrv"
)

// recording is one frame that sassrv's client or server wrote.
type recording struct{ Name, From, Hex string }

type recordings []recording

func load(t *testing.T, file string) (all recordings) {
	t.Helper()
	backendtest.Must(t, json.Unmarshal(backendtest.SharedData(t, "rendezvous/"+file+".json"), &all))
	return all
}

func (r recording) bytes() []byte {
	data, _ := hex.DecodeString(r.Hex)
	return data
}

func (all recordings) named(t *testing.T, name string) []byte {
	t.Helper()
	for _, r := range all {
		if r.Name == name {
			return r.bytes()
		}
	}
	t.Fatalf("no recording %q", name)
	return nil
}

// peer is the daemon's end of a connection, played by the test.
type peer struct {
	*testing.T
	net.Conn
}

func (p peer) say(data []byte) {
	p.Helper()
	_, err := p.Write(data)
	backendtest.Must(p.T, err)
}

func (p peer) expect(want []byte) {
	p.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(p, got); err != nil || !bytes.Equal(got, want) {
		p.Fatalf("the client sent\n%q, want\n%q (%v)", got, want, err)
	}
}

// echo answers a flush.
func (p peer) echo() {
	p.Helper()
	data, err := tibrv.Read(p)
	backendtest.Must(p.T, err)
	p.say(data)
}

// later runs the client's side while the test plays the daemon's.
func later[T any](call func() (T, error)) func() (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	return func() (T, error) {
		err := <-done
		return result, err
	}
}

func play(t *testing.T, ctx context.Context, script recordings) (peer, func() (*Conn, error)) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	backendtest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	recorded := transport{address: listener.Addr().String(), service: "22500", network: "127.0.0.1", user: "nobody", token: func() string { return "6636F2857340E" }}
	opened := later(func() (*Conn, error) { return open(ctx, recorded, slog.New(slog.DiscardHandler)) })
	socket, err := listener.Accept()
	backendtest.Must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	backendtest.Must(t, socket.SetDeadline(time.Now().Add(30*time.Second)))
	p := peer{t, socket}
	for _, r := range script {
		if r.From == "daemon" {
			p.say(r.bytes())
		} else {
			p.expect(r.bytes())
		}
	}
	return p, opened
}

// shakeHands replays the whole handshake, byte for byte.
func shakeHands(t *testing.T) (peer, *Conn) {
	p, opened := play(t, t.Context(), load(t, "handshake")[:10])
	conn, err := opened()
	backendtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return p, conn
}

// pose gives a session the name and the next inbox of the one that was recorded.
func pose(conn *Conn, id string, nextInbox uint64) {
	conn.session.mu.Lock()
	defer conn.session.mu.Unlock()
	conn.session.id, conn.session.lastInbox = id, nextInbox-1
}

func recordedBody(t *testing.T, data []byte) []byte {
	envelope, err := tibrv.Decode(data)
	backendtest.Must(t, err)
	field, _ := envelope.Get("data")
	return bodyOf(field.Message()...)
}

func TestRecordedRefusals(t *testing.T) {
	handshake := load(t, "handshake")
	for i, code := range []string{"5", "18"} {
		p, opened := play(t, t.Context(), handshake[:6])
		p.say(handshake[10+i].bytes())
		if _, err := opened(); err == nil || backend.Describe(err).VendorCode != code || backend.KindOf(err) != backend.Invalid {
			t.Errorf("got %v, want the refusal %s", err, code)
		}
	}
}

func TestWhatIsNotADaemon(t *testing.T) {
	p, opened := play(t, t.Context(), nil)
	p.say([]byte("SSH-2.0-OpenSSH_9.6\r\n"))
	if _, err := opened(); err == nil || !strings.Contains(err.Error(), "not a Rendezvous daemon") {
		t.Errorf("another protocol: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, opened = play(t, ctx, nil)
	cancel()
	if _, err := opened(); backend.KindOf(err) != backend.Unreachable {
		t.Errorf("a silent peer: %v", err)
	}
}

func TestRecordedListenAndCancel(t *testing.T) {
	p, conn := shakeHands(t)
	exchanges := load(t, "exchanges")
	listening := later(func() (backend.Tail, error) { return conn.Tail(t.Context(), "SVC.*") })
	p.expect(exchanges.named(t, "listen, wildcard"))
	p.echo()
	tail, err := listening()
	backendtest.Must(t, err)
	backendtest.Must(t, tail.Close())
	p.expect(exchanges.named(t, "cancel"))
}

func TestRecordedPublishes(t *testing.T) {
	p, conn := shakeHands(t)
	for _, r := range append(load(t, "fields"), load(t, "exchanges")[5]) {
		if !tibrv.IsMessage(r.bytes()) {
			continue // the two largest are stored without their filling
		}
		f, err := tibrv.DecodeFrame(r.bytes())
		backendtest.Must(t, err)
		published := later(func() (string, error) { return conn.Publish(t.Context(), f.Subject, frame{Frame: f}.message()) })
		p.expect(r.bytes())
		p.echo()
		_, err = published()
		backendtest.Must(t, err)
	}
}

func TestAPublishWithoutItsFlushIsUnknown(t *testing.T) {
	p, conn := shakeHands(t)
	published := later(func() (string, error) { return conn.Publish(t.Context(), "A", backend.Message{}) })
	for range 2 {
		_, err := tibrv.Read(p)
		backendtest.Must(t, err)
	}
	backendtest.Must(t, p.Close())
	if _, err := published(); backend.KindOf(err) != backend.Unknown {
		t.Errorf("got %v", err)
	}
}

func TestRecordedDeliveries(t *testing.T) {
	p, conn := shakeHands(t)
	exchanges := load(t, "exchanges")
	tail, _, err := conn.listen(t.Context(), ">")
	backendtest.Must(t, err)
	p.say(bodyOf()) // a ping
	for name, want := range map[string][]byte{
		"the same, as delivered":          recordedBody(t, exchanges.named(t, "the same, as delivered")),
		"data is a bare string":           []byte("bare"),
		"extra envelope field after data": bodyOf(tibrv.Int("a", tibrv.TypeI32, 1)),
	} {
		p.say(exchanges.named(t, name))
		if got, err := tail.Next(t.Context()); err != nil || !bytes.Equal(got.Body, want) {
			t.Errorf("%s: got %q, %v; want %q", name, got.Body, err, want)
		}
	}
}

func TestRecordedRequest(t *testing.T) {
	p, conn := shakeHands(t)
	exchanges := load(t, "exchanges")
	pose(conn, "7F000001.6636F288508AB", 1)
	answered := later(func() (backend.Message, error) {
		return conn.Request(t.Context(), "GO.SVC", backend.Message{Body: bodyOf(tibrv.String("ask", "ping"))}, time.Minute)
	})
	p.expect(exchanges.named(t, "request"))
	p.say(exchanges.named(t, "reply, as delivered"))
	p.echo()
	if reply, err := answered(); err != nil || !bytes.Equal(reply.Body, bodyOf(tibrv.String("answer", "pong from Go"))) {
		t.Errorf("got %q, %v", reply.Body, err)
	}
}

func TestRecordedQueries(t *testing.T) {
	p, conn := shakeHands(t)
	exchanges := load(t, "exchanges")
	pose(conn, "7F000001.16636F284A4466", 3)
	ask := func(what string, more ...tibrv.Field) tibrv.Message {
		answered := later(func() (tibrv.Message, error) { return conn.session.query(t.Context(), what, more...) })
		p.expect(exchanges.named(t, "daemon query: "+what))
		p.say(exchanges.named(t, "daemon answer: "+what))
		answer, err := answered()
		backendtest.Must(t, err)
		return answer
	}
	sessions := ask("sessions")
	if listens := ask("subscriptions", tibrv.String("session", sessions[0].Text())); len(sessions) != 3 || listens[1].Text() != "SVC.*" {
		t.Errorf("sessions %v, listens %v", sessions, listens)
	}
}

func TestRecordedAdvisories(t *testing.T) {
	p, conn := shakeHands(t)
	next, stop := iter.Pull2(conn.Events(t.Context()))
	defer stop()
	pull := func() (backend.Entry, error) {
		entry, err, _ := next()
		return entry, err
	}
	listening := later(pull)
	_, err := tibrv.Read(p)
	backendtest.Must(t, err)
	p.echo()
	_, err = listening()
	backendtest.Must(t, err)
	want := []string{
		"connected to the daemon", "nobody connected on 127.0.0.1", "nobody left 127.0.0.1",
		"7F000001.16636F284A4466 listens on GO.SVC", "7F000001.6636F2857340E listens on SVC.*", "7F000001.6636F288DA113 listens on NEWS.X",
		"7F000001.6636F2857340E no longer listens on SVC.*", "7F000001.DAEMON.6636F28493CFF listens on G.A",
		"transport 7F000001.6636F289FDDDE has gone", "daemon 127.0.0.1 is up 90 s: 114 messages sent, 125 received, 0 packets missed",
	}
	for i, r := range load(t, "advisories") {
		p.say(r.bytes())
		entry, err := pull()
		name, _, _ := strings.Cut(r.Name, ",")
		if err != nil || entry.Summary != want[i] || entry.Class != backend.ClassInfo || !strings.HasPrefix(entry.Name, strings.Fields(name)[0]) {
			t.Errorf("%s: got %+v, %v", r.Name, entry, err)
		}
	}
}
