// Package rvtest is a Rendezvous daemon for tests, on loopback. It shows our
// reading of the recordings of sassrv, not the behaviour of TIBCO's rvd.
package rvtest

import (
	"bufio"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/rv"
	"qdesk/codec/subject"
	"qdesk/codec/tibrv"
)

const (
	host        = "7F000001"
	queryInbox  = "_INBOX." + host + ".DAEMON"
	inboxPrefix = "_INBOX."
)

// Daemon serves one service. It waits for a client that reads slowly.
type Daemon struct {
	// Address is host:port, which is a spelling of a context's daemon key.
	Address string

	t       testing.TB
	running sync.WaitGroup

	mu          sync.Mutex
	clients     []*client
	down, deaf  bool
	reservedUse []string
}

type client struct {
	socket   net.Conn
	id, user string
	listens  []string
}

// Start runs a daemon until the test ends. The test fails if a client sent on a reserved subject.
func Start(t testing.TB) *Daemon {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	backendtest.Must(t, err)
	d := &Daemon{Address: listener.Addr().String(), t: t}
	d.running.Go(func() { d.accept(listener) })
	t.Cleanup(func() {
		_ = listener.Close()
		d.Stop()
		d.running.Wait()
		if len(d.reservedUse) > 0 {
			t.Errorf("a client sent on the reserved subjects %q", d.reservedUse)
		}
	})
	return d
}

// Settings are those of a context on this daemon.
func (d *Daemon) Settings() *rv.Settings { return &rv.Settings{Daemon: d.Address, Service: "7500"} }

// Connect opens a connection that is closed when the test ends.
func (d *Daemon) Connect(t testing.TB) *rv.Conn {
	t.Helper()
	conn, err := d.Settings().Open(t.Context(), slog.New(slog.DiscardHandler))
	backendtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*rv.Conn)
}

// Stop hangs up on every client, now and until Resume. It keeps its port, which no other test can then take.
func (d *Daemon) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.down = true
	for _, c := range d.clients {
		_ = c.socket.Close()
	}
	d.clients = nil
}

// Resume undoes Stop.
func (d *Daemon) Resume() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.down = false
}

// IgnoreQueries makes it a daemon that does not say who listens.
func (d *Daemon) IgnoreQueries() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.deaf = true
}

// Listens counts the listens on exactly that subject or pattern.
func (d *Daemon) Listens(pattern string) (count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.clients {
		for _, listen := range c.listens {
			if listen == pattern {
				count++
			}
		}
	}
	return count
}

// Publish delivers a message as if it came from the network.
func (d *Daemon) Publish(name string, body []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.route(name, d.encode(tibrv.Frame{Kind: "D", Subject: name, Body: body}))
}

// Advise raises a SYSTEM advisory.
func (d *Daemon) Advise(class backend.Class, name string, fields ...tibrv.Field) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.advise(class, name, fields...)
}

// Inject writes bytes to every client as they are.
func (d *Daemon) Inject(data []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.clients {
		_, _ = c.socket.Write(data) // a client that has gone is noticed by its reader
	}
}

func (d *Daemon) accept(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		c := &client{socket: socket}
		d.mu.Lock()
		if d.down {
			_ = socket.Close()
		} else {
			d.clients = append(d.clients, c)
			d.running.Go(func() { d.serve(c) })
		}
		d.mu.Unlock()
	}
}

func (d *Daemon) serve(c *client) {
	reader := bufio.NewReader(c.socket)
	err := greet(c.socket, reader)
	for err == nil {
		var data []byte
		if data, err = tibrv.Read(reader); err == nil {
			err = d.handle(c, data)
		}
	}
	_ = c.socket.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clients = slices.DeleteFunc(d.clients, func(other *client) bool { return other == c })
	if c.id != "" {
		d.advise(backend.ClassInfo, "SESSION.STOP."+host, c.session()...)
	}
}

func greet(socket io.Writer, reader *bufio.Reader) error {
	options := [16]uint32{2, 2, 0, 1, 0, 0x04000000, 0x04000000}
	for _, record := range [][]uint32{{0, 4, 0}, options[:]} {
		if err := binary.Write(socket, binary.BigEndian, record); err != nil {
			return err
		}
		if _, err := reader.Discard(4 * len(record)); err != nil {
			return err
		}
	}
	options[0] = 1
	return binary.Write(socket, binary.BigEndian, options)
}

func (d *Daemon) handle(c *client, data []byte) error {
	f, err := tibrv.DecodeFrame(data)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case f.Kind == "I":
		return d.introduce(c, data)
	case f.Kind == "L":
		c.listens = append(c.listens, f.Subject)
		d.adviseListen("START", c, f.Subject)
	case f.Kind == "C":
		if i := slices.Index(c.listens, f.Subject); i >= 0 {
			c.listens = slices.Delete(c.listens, i, i+1)
			d.adviseListen("STOP", c, f.Subject)
		}
	case f.Subject == queryInbox:
		return d.answer(f)
	case isInternal(f.Subject) && !strings.HasPrefix(f.Subject, inboxPrefix):
		d.reservedUse = append(d.reservedUse, f.Subject)
	default:
		d.route(f.Subject, data)
	}
	return nil
}

func isInternal(name string) bool {
	return strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "_LOCAL.")
}

var loopback = netip.MustParseAddr("127.0.0.1")

func (c *client) session() []tibrv.Field {
	return []tibrv.Field{tibrv.Addr("hostaddr", loopback), tibrv.String("id", c.id), tibrv.String("userid", c.user)}
}

func (d *Daemon) introduce(c *client, data []byte) error {
	request, err := tibrv.Decode(data)
	if err != nil {
		return err
	}
	answer := tibrv.Frame{Kind: "R", Subject: "RVD.INITRESP", Body: d.body(tibrv.Addr("ipaddr", loopback))}
	if id, isSecond := request.Get("session"); isSecond {
		user, _ := request.Get("userid")
		c.id, c.user = id.Text(), user.Text()
		answer = d.advisory(backend.ClassInfo, "RVD.CONNECTED")
		d.advise(backend.ClassInfo, "SESSION.START."+host, c.session()...)
	}
	_, err = c.socket.Write(d.encode(answer))
	return err
}

func (d *Daemon) answer(f tibrv.Frame) error {
	query, err := tibrv.Decode(f.Body)
	if err != nil || d.deaf {
		return err
	}
	id, ofOne := query.Get("session")
	var fields tibrv.Message
	add := func(field tibrv.Field) {
		field.Nameless = true
		fields = append(fields, field)
	}
	for _, c := range d.clients {
		if !ofOne && c.id != "" {
			add(tibrv.String("", c.id))
		} else if ofOne && c.id == id.Text() {
			fields = append(fields, tibrv.String("user", c.user))
			for _, listen := range slices.Compact(slices.Sorted(slices.Values(c.listens))) {
				if !isInternal(listen) {
					add(tibrv.SubjectField("", listen))
				}
			}
			fields = append(fields, tibrv.Int("end", tibrv.TypeI32, 1))
		}
	}
	d.route(f.Reply, d.encode(tibrv.Frame{Kind: "D", Subject: f.Reply, Body: d.body(fields...)}))
	return nil
}

func (d *Daemon) adviseListen(change string, c *client, pattern string) {
	if !isInternal(pattern) {
		d.advise(backend.ClassInfo, "LISTEN."+change+"."+pattern, tibrv.String("id", c.id), tibrv.String("sub", pattern))
	}
}

func (d *Daemon) advisory(class backend.Class, name string, fields ...tibrv.Field) tibrv.Frame {
	head := tibrv.Message{
		tibrv.String("ADV_CLASS", string(class)), tibrv.String("ADV_SOURCE", "SYSTEM"), tibrv.String("ADV_NAME", name),
	}
	return tibrv.Frame{
		Kind: "A", Subject: "_RV." + string(class) + ".SYSTEM." + name, Body: d.body(append(head, fields...)...),
	}
}

func (d *Daemon) advise(class backend.Class, name string, fields ...tibrv.Field) {
	f := d.advisory(class, name, fields...)
	d.route(f.Subject, d.encode(f))
}

// route sends once to each client with a matching listen. A leading wildcard gets no inbox.
func (d *Daemon) route(name string, data []byte) {
	wants := func(pattern string) bool {
		return subject.Match(pattern, name) && strings.HasPrefix(pattern, inboxPrefix) == strings.HasPrefix(name, inboxPrefix)
	}
	for _, c := range d.clients {
		if slices.ContainsFunc(c.listens, wants) {
			_, _ = c.socket.Write(data) // a client that has gone is noticed by its reader
		}
	}
}

func (d *Daemon) body(fields ...tibrv.Field) []byte {
	body, err := tibrv.Append(nil, fields)
	if err != nil {
		d.t.Error(err)
	}
	return body
}

func (d *Daemon) encode(f tibrv.Frame) []byte {
	data, err := f.Encode()
	if err != nil {
		d.t.Error(err)
	}
	return data
}
