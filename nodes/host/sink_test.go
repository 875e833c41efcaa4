package host_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/retry"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
)

const sinkDocument = `<st:connections xmlns:st="http://www.ibm.com/xmlns/prod/streams/adapters">
<connection_specifications><connection_specification name="c"><XMS initial_context="file:jndi/" connection_factory="F"/></connection_specification></connection_specifications>
<access_specifications><access_specification name="a">
<destination identifier="queue:///ROWS?targetClient=1" message_class="bytes" delivery_mode="persistent"/><uses_connection connection="c"/>
<native_schema><attribute name="id" type="Byte"/><attribute name="who" type="String"/></native_schema>
</access_specification></access_specifications></st:connections>`

// sinkRig has a queue manager as the context "mq".
type sinkRig struct {
	*rig
	manager  *mqtest.QueueManager
	host     host.Host
	settings node.Settings
}

// newSinkRig's node reads the queue "from" and sends to the queue manager, until a test says otherwise.
func newSinkRig(t *testing.T) *sinkRig {
	r := &sinkRig{rig: newRig(t), manager: mqtest.New(t)}
	r.manager.Must(t, "DEFINE QLOCAL(ROWS) MAXMSGL(400)")
	settings := ibmmq.DriverWith(r.manager.Connect).NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.MQI = mqtest.Name, mqi.Config{Channel: "OPS", Connection: "127.0.0.1(1414)"}
	conn, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler))
	r.check(err)
	t.Cleanup(func() { _ = conn.Close() })
	r.host = host.Host{Engine: r.conn, Contexts: func(_ context.Context, name string) (backend.Conn, error) {
		if name == "mq" {
			return conn, nil
		}
		return r.conn, nil
	}, OpenBin: r.openBin}
	document := filepath.Join(t.TempDir(), "connections.xml")
	r.check(os.WriteFile(document, []byte(sinkDocument), 0o600))
	r.settings = node.Settings{
		Kind: node.Sink, ConnectionDocument: backend.Path(document), Connection: "c", Access: "a", Header: "no",
		From: &node.FromQueue{Queue: "from"}, Context: "mq", ReconnectionPolicy: retry.InfiniteRetry, Period: new(10 * time.Millisecond),
	}
	return r
}

func (r *sinkRig) startSink() *host.Node {
	r.Helper()
	hosted, err := r.host.Start(r.Context(), "in", r.settings)
	r.check(err)
	r.Cleanup(func() { _ = hosted.Stop() }) // some tests fail it
	return hosted
}

// listen makes a subject the source, and starts its sender.
func (r *sinkRig) listen(delivery node.Delivery) {
	out := node.Settings{Kind: node.Output, Subject: "A.X"}
	r.settings.From, r.settings.Subject, r.settings.Delivery = nil, "A.>", delivery
	if delivery == node.Certified {
		out, r.settings.CMName = sender(), "IN"
	}
	r.start("out", out)
}

func (r *sinkRig) awaitMQ(want ...string) {
	r.Helper()
	backendtest.Eventually(r, "the rows on the queue manager", func() bool { return slices.Equal(r.manager.Bodies(r, "ROWS"), want) })
}

func (r *sinkRig) awaitReconnecting(want bool) {
	r.Helper()
	backendtest.Eventually(r, "the connection's state", func() bool { return r.status("in").Reconnecting == want })
}

func TestASinkSendsRowsFromEachSourceToEachDestination(t *testing.T) {
	for _, source := range []node.Delivery{"queue", node.Reliable, node.Certified} {
		for _, destination := range []string{"local", "mq"} {
			t.Run(string(source)+" to "+destination, func(t *testing.T) {
				r := newSinkRig(t)
				feed, await := r.feed, r.awaitMQ
				if source != "queue" {
					r.listen(source)
					feed = r.send
				}
				if destination == "local" {
					r.settings.Context, r.settings.To = "", &node.Destination{Queue: "to"}
					await = func(want ...string) { r.awaitQueue("to", want...) }
				}
				r.settings.Failure = &node.Destination{Queue: "bad"}
				r.startSink()
				feed("1,ann\n300,bob\n3,cy\n", "4,di")
				await("\x01ann", "\x03cy", "\x04di")
				r.awaitQueue("bad", "300,bob")
				if why, _ := r.browse("bad")[0].Attribute(node.FailureAttribute); !strings.Contains(why, "line 2") || !strings.Contains(why, "300") {
					t.Errorf("the reason is %q", why)
				}
				r.awaitCounter(node.CounterSent, 3)
				r.awaitCounter(node.CounterFailedInserts, 1)
				if source != node.Reliable {
					r.awaitCounter(node.CounterConfirmed, 2)
				}
			})
		}
	}
}

func TestASinkHoldsItsMessageThroughABrokenConnection(t *testing.T) {
	r := newSinkRig(t)
	r.listen(node.Certified)
	r.startSink()
	r.send("1,ann")
	r.awaitCounter(node.CounterConfirmed, 1)
	r.manager.Stop()
	r.send("2,bob\n3,cy")
	r.awaitEntry(backend.ClassWarn, "SINK.RETRYING")
	r.awaitReconnecting(true)
	r.awaitHeld(1)
	r.manager.Start()
	r.awaitMQ("\x01ann", "\x02bob", "\x03cy")
	r.awaitHeld(0)
	r.awaitReconnecting(false)
	r.awaitEntry(backend.ClassWarn, "SINK.LOST")
}

func TestASinkStartsAndStopsWhileItsQueueManagerIsAway(t *testing.T) {
	r := newSinkRig(t)
	r.manager.Stop()
	hosted := r.startSink()
	r.feed("1,ann")
	r.awaitReconnecting(true)
	if attempts := r.status("in").Counter(node.CounterConnectionAttempts); attempts.N < 1 {
		t.Errorf("it counts %d attempts", attempts.N)
	}
	r.check(hosted.Stop())
	r.startSink()
	r.manager.Start()
	r.awaitMQ("\x01ann")
	r.awaitQueue("from")
}

func TestASinkSetsAsideARowThatIsTooLong(t *testing.T) {
	r := newSinkRig(t)
	r.settings.Failure = &node.Destination{Queue: "bad"}
	r.startSink()
	long := "2," + strings.Repeat("x", 500)
	r.feed("1,ann\n" + long + "\n3,cy")
	r.awaitMQ("\x01ann", "\x03cy")
	r.awaitQueue("bad", long)
	r.awaitQueue("from")
}

func TestAHaltFailsTheSinkAndLeavesTheMessage(t *testing.T) {
	for want, c := range map[string]struct {
		body  string
		cause func(*sinkRig)
	}{
		"no failure":           {"1,ann\n300,bob", func(*sinkRig) {}},
		"gave up at attempt 2": {"1,ann", func(r *sinkRig) { r.manager.Stop() }},
		"2035":                 {"1,ann", func(r *sinkRig) { r.manager.Deny("ROWS", mqtest.Put); r.manager.BreakConnections() }},
	} {
		t.Run(want, func(t *testing.T) {
			r := newSinkRig(t)
			r.settings.ReconnectionPolicy, r.settings.ReconnectionBound = retry.BoundedRetry, new(2)
			hosted := r.startSink()
			c.cause(r)
			r.feed(c.body)
			<-hosted.Done()
			if status := r.status("in"); status.State != node.Failed || !strings.Contains(string(status.Error), want) {
				t.Errorf("it is %s, with %q", status.State, status.Error)
			}
			r.awaitQueue("from", c.body)
			r.awaitMQ()
		})
	}
}

func TestASinkTrashesABadRowThatNobodyHolds(t *testing.T) {
	r := newSinkRig(t)
	r.listen(node.Reliable)
	r.startSink()
	r.send("300,bob\n1,ann")
	r.awaitMQ("\x01ann")
	r.awaitTrash("node malformed", "300,bob")
}

func TestSinkSettingsAreChecked(t *testing.T) {
	valid := node.Settings{Kind: node.Sink, Connection: "c", Access: "a", From: &node.FromQueue{Context: "sqs", Queue: "from"}, Context: "mq"}
	if contexts := valid.Contexts(); valid.Validate() != nil || !slices.Equal(contexts, []string{"mq", "sqs"}) || valid.DangerOn("mq") != backend.Write {
		t.Errorf("%v; the guard sees %v", valid.Validate(), contexts)
	}
	for want, change := range map[string]func(*node.Settings){
		"needs connection and access": func(s *node.Settings) { s.Access = "" },
		"exactly one source":          func(s *node.Settings) { s.Subject = "A" },
		"not both":                    func(s *node.Settings) { s.To = &node.Destination{Queue: "to"} },
		"own source":                  func(s *node.Settings) { s.Failure = &node.Destination{Context: "sqs", Queue: "from"} },
		"BoundedRetry":                func(s *node.Settings) { s.ReconnectionBound = new(3) },
		"a period needs":              func(s *node.Settings) { s.Period = new(time.Second) },
		"key of sink nodes":           func(s *node.Settings) { s.Kind = node.Receive },
	} {
		settings := valid
		change(&settings)
		if err := settings.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
