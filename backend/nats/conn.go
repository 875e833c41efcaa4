// Package nats is the driver for the embedded engine and for NATS clusters.
//
// A queue is a work-queue stream with one durable consumer; delivery is at
// least once. A topic is a plain NATS subject under "rv.". Every stream that
// qdesk makes is named QDESK_…, and other streams are only ever read.
package nats

import (
	"context"
	"log/slog"
	"net"
	"os"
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
	nc *nats.Conn
	js jetstream.JetStream
	// replicas is how many servers hold each stream that the Conn creates. 0 leaves it to [Conn.replicate].
	replicas int
	// elects is set once it is known that a stream's leader may be replaced by another.
	elects atomic.Bool
	log    *slog.Logger
	// embedded is true of the local engine, which answers more than a cluster does.
	embedded bool
	// ensured holds the names of the journals that are known to exist.
	ensured sync.Map
	clock   serverClock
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
	options := []nats.Option{nats.SkipHostLookup(), nats.ReconnectWait(50 * time.Millisecond), nats.ReconnectJitter(50*time.Millisecond, 0)}
	// An engine that is just leaving may accept the socket and then hang up.
	for attempt := 1; ; attempt++ {
		socket, err := dial(ctx)
		if err != nil {
			return nil, err
		}
		life, stop := context.WithCancel(context.WithoutCancel(ctx))
		dialer := &localDialer{first: socket, redial: func() (net.Conn, error) { return redial(life) }}
		conn, err := connect(ctx, "nats://engine", 1, log, append(options, nats.SetCustomDialer(dialer)))
		if err == nil {
			conn.stopDialing, conn.embedded = stop, true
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
func connect(ctx context.Context, url string, replicas int, log *slog.Logger, options []nats.Option) (*Conn, error) {
	options = append(options,
		nats.Name("qdesk"), nats.MaxReconnects(-1), nats.Timeout(answerTimeout), nats.NoCallbacksAfterClientClose(),
		// The default handler writes to the terminal, under the console.
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("nats", "error", err) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Debug("nats disconnected", "error", err) }),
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
			return nil, connected.err
		}
		js, err := jetstream.New(connected.nc)
		if err != nil {
			connected.nc.Close()
			return nil, err
		}
		conn := &Conn{nc: connected.nc, js: js, replicas: replicas, log: log, stopDialing: func() {}}
		hasJetStream, _ := conn.nc.ConnectedServerJetStream()
		conn.elects.Store(replicas > 1 || replicas == 0 && hasJetStream && conn.nc.ConnectedClusterName() != "")
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close ends the connection.
func (c *Conn) Close() error {
	c.stopDialing()
	c.nc.Close()
	return nil
}
