// Package nats is the driver for the embedded engine and for NATS clusters.
//
// A queue is a work-queue stream with one durable consumer; delivery is at
// least once. A topic is a NATS subject, by default under "rv.". Every stream that
// qdesk makes is named QDESK_…, and other streams are only ever read.
package nats

import (
	"context"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend/nats/engine"
)

// answerTimeout is how long the server may stay silent. It outlasts a cluster's election.
const answerTimeout = 15 * time.Second

// Conn is a connection to the embedded engine or to a NATS cluster.
type Conn struct {
	nc    *nats.Conn
	js    guardedAPI
	space subjectSpace
	// replicas is how many servers hold each stream that the Conn creates. 0 leaves it to [Conn.replicate].
	replicas int
	// elects is set once it is known that a stream's leader may be replaced by another.
	elects atomic.Bool
	// clustered is true where JetStream may be spread over several servers.
	clustered atomic.Bool
	// beyondLeaf is true where JetStream may lie across a leaf node's link, which a large reply would close.
	beyondLeaf atomic.Bool
	// before210 is set once NATS 2.9 has been met. Behind a leaf node it shows by giving no time with its figures.
	before210 atomic.Bool
	// server is what the connected server said of itself. Asking the client could block.
	server atomic.Pointer[serverFacts]
	// opened is set once nc is.
	opened   atomic.Bool
	refusals refusals
	// unavailable holds the streams and consumers that the last look could not read.
	unavailable sync.Map
	log         *slog.Logger
	// embedded is true of the local engine, which answers more than a cluster does.
	embedded bool
	// ensured holds the names of the journals that are known to exist.
	ensured      sync.Map
	clock        serverClock
	recentTopics recentTopics
	// stopDialing ends a reconnection that is under way.
	stopDialing context.CancelFunc
}

// OpenLocal connects to the embedded engine. With start, it starts the engine
// whenever none runs, now or after a crash. Without, it fails at once with
// Unreachable, and after a crash waits for someone else to start one.
func OpenLocal(ctx context.Context, config engine.Config, start bool, log *slog.Logger) (*Conn, error) {
	dial := func(ctx context.Context) (net.Conn, error) {
		if start {
			return engine.Dial(ctx, config)
		}
		return engine.Attach(ctx, config.Dir)
	}
	redial := func(ctx context.Context) (net.Conn, error) {
		// A store that was deleted under a client is not brought back empty.
		if _, err := os.Stat(config.Dir); err != nil {
			return nil, err
		}
		return dial(ctx)
	}
	options := []nats.Option{
		nats.SkipHostLookup(), nats.ReconnectWait(50 * time.Millisecond), nats.ReconnectJitter(50*time.Millisecond, 0),
	}
	// An engine that is just leaving may accept the socket and then hang up.
	for attempt := 1; ; attempt++ {
		socket, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		life, stop := context.WithCancel(context.WithoutCancel(ctx))
		dialer := &localDialer{first: socket, redial: func() (net.Conn, error) { return redial(life) }}
		conn := &Conn{replicas: 1, space: new(Settings).subjectSpace(), log: log, embedded: true, stopDialing: stop}
		if err = conn.connect(ctx, "nats://engine", append(options, nats.SetCustomDialer(dialer))); err == nil {
			return conn, nil
		}
		stop()
		if attempt == 3 || ctx.Err() != nil {
			return nil, translate(err, "connect to the engine")
		}
	}
}

// localDialer hands the client a socket that is open already, and later new ones.
type localDialer struct {
	first  net.Conn
	redial func() (net.Conn, error)
}

func (d *localDialer) Dial(_, _ string) (net.Conn, error) {
	if first := d.first; first != nil {
		d.first = nil
		return first, nil
	}
	return d.redial()
}

// connect adds what every connection needs, and gives up when ctx ends, which the client cannot.
func (c *Conn) connect(ctx context.Context, url string, options []nats.Option) error {
	options = append(options,
		nats.Name("qdesk"), nats.MaxReconnects(-1), nats.Timeout(answerTimeout), nats.NoCallbacksAfterClientClose(),
		// By default the second refusal of a login closes the connection for good.
		nats.IgnoreAuthErrorAbort(),
		// The one subscription that requests share by default is refused only once, and stays dead when it is allowed again.
		nats.UseOldRequestStyle(), nats.CustomInboxPrefix(c.space.inbox),
		// The default handler writes to the terminal, under the console.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			c.refusals.note(err, c.space.inbox)
			c.log.Warn("nats", "error", err)
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { c.log.Debug("nats disconnected", "error", err) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { c.refusals.noteLogin(err) }),
		nats.ReconnectHandler(func(nc *nats.Conn) {
			c.refusals.setLogin(nil)
			c.ensured.Clear() // the store may be another
			c.noteServer(nc)
		}),
	)
	type outcome struct {
		nc  *nats.Conn
		err error
	}
	done := make(chan outcome)
	go func() {
		nc, err := nats.Connect(url, options...)
		select {
		case done <- outcome{nc, err}:
		case <-ctx.Done():
			nc.Close()
		}
	}()
	select {
	case connected := <-done:
		if connected.err != nil {
			return connected.err
		}
		js, err := jetstream.NewWithAPIPrefix(connected.nc, c.space.api)
		if err != nil {
			connected.nc.Close()
			return err
		}
		c.nc, c.js = connected.nc, guardedAPI{c, js}
		c.noteServer(c.nc)
		c.elects.Store(c.replicas > 1 || c.replicas == 0 && !c.beyondLeaf.Load() && c.clustered.Load())
		c.opened.Store(true)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type serverFacts struct {
	cluster, version string
	maxPayload       int64
}

func (c *Conn) noteServer(nc *nats.Conn) {
	facts := &serverFacts{nc.ConnectedClusterName(), nc.ConnectedServerVersion(), nc.MaxPayload()}
	hasJetStream, _ := nc.ConnectedServerJetStream()
	if c.space.domain != "" && c.space.domain != nc.ConnectedDomain() {
		hasJetStream = false // not the one that is meant
	}
	if facts.version == "" { // the connection has gone again
		c.server.CompareAndSwap(nil, facts)
		return
	}
	c.server.Store(facts)
	if strings.HasPrefix(facts.version, "2.9.") {
		c.before210.Store(true)
	}
	c.beyondLeaf.Store(!hasJetStream)
	c.clustered.Store(!hasJetStream || facts.cluster != "")
}

// noteStream learns from where a stream is held. A leaf node with JetStream of its own may be part of its hub's.
func (c *Conn) noteStream(stream *jetstream.StreamInfo) {
	if stream.TimeStamp.IsZero() {
		c.before210.Store(true)
	}
	if cluster := stream.Cluster; cluster != nil && cluster.Name != "" && cluster.Name != c.server.Load().cluster {
		c.beyondLeaf.Store(true)
	}
}

func (c *Conn) maxPayload() int64 { return c.server.Load().maxPayload }

// Close ends the connection. It does not wait long for a server that takes nothing more.
func (c *Conn) Close() error {
	c.stopDialing()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		c.nc.Close()
	}()
	select {
	case <-closed:
	case <-time.After(tidyGrace):
	}
	return nil
}

// Closed implements [backend.Mortal]. The client gives a connection up on a server error that it does not know.
func (c *Conn) Closed() bool { return c.nc.IsClosed() }

// serverClock is how far the server's clock is ahead of ours. Holds are timed by it, since many machines share a queue.
type serverClock struct{ ahead atomic.Int64 }

// set takes the time in a reply that has just come. An old server gives none.
func (c *serverClock) set(stamp time.Time) {
	if !stamp.IsZero() {
		c.ahead.Store(int64(time.Until(stamp)))
	}
}

// Now is the server's time. It is never ahead.
func (c *Conn) Now() time.Time { return time.Now().Add(time.Duration(c.clock.ahead.Load())).Round(0) }
