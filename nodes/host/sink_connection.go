package host

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/codec/tuple"
	"qdesk/nodes/node"
	"qdesk/nodes/sink"
	"qdesk/nodes/sinkdoc"
)

// sinkConnection is a sink node's writer, and what is known of its connection.
type sinkConnection struct {
	node *Node
	// opened is closed once writer and err are set.
	opened chan struct{}
	writer *sink.Writer
	err    error
	// outage is the entry that reported the present one, or nil.
	outage      atomic.Pointer[backend.Entry]
	firstOutage chan struct{}
	noteOutage  func()
	// stop ends the opening, and release closes a connection that is the node's own.
	stop    context.CancelFunc
	release func() error
}

// connectSink waits for the first attempt only, so that a node can start, and be seen retrying,
// while its queue manager is away.
func (n *Node) connectSink(ctx context.Context, resolved sinkdoc.Resolved) (*sinkConnection, error) {
	c := &sinkConnection{
		node: n, opened: make(chan struct{}), firstOutage: make(chan struct{}), release: func() error { return nil },
	}
	c.noteOutage = sync.OnceFunc(func() { close(c.firstOutage) })
	config, err := c.config(ctx, resolved)
	if err != nil {
		return nil, err
	}
	opening, stop := context.WithCancel(n.life)
	c.stop = stop
	go func() {
		defer close(c.opened)
		c.writer, c.err = sink.Open(opening, config)
		c.outage.Store(nil)
	}()
	select {
	case <-c.opened:
		err = c.err
	case <-c.firstOutage:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = c.close() // nothing was sent
	}
	return c, err
}

func (c *sinkConnection) config(ctx context.Context, resolved sinkdoc.Resolved) (config sink.Config, err error) {
	s, contexts := c.node.settings, c.node.host.Contexts
	config = sink.Config{Resolved: resolved, OnConnection: c.changed}
	if config.Retry, err = s.RetryPolicy(); err != nil {
		return config, err
	}
	name := s.Context
	if s.To != nil {
		name, config.Queue, config.Topic = s.To.ContextName(), s.To.Queue, s.To.Topic
	}
	if name == "" {
		err = c.useFactory(ctx, &config)
		return config, err
	}
	if name == node.LocalContext && config.Queue != "" {
		_, err = ensureQueue(ctx, c.node.host.Engine, name, config.Queue)
	}
	config.Connect = func(ctx context.Context) (backend.Conn, error) {
		conn, err := contexts(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("context %s: %w", name, err)
		}
		if !backend.FeaturesOf(conn).Descriptors && s.To == nil {
			return nil,
				invalid("JNDI's destination needs an ibmmq context, and %s is not one: use to: {context: %s, queue: NAME}",
					name, name)
		}
		return conn, keepsNothing(ctx, conn, config)
	}
	return config, err
}

// keepsNothing returns the refusal for a sink's queue that does not keep messages.
// Any other trouble is the send's to find.
func keepsNothing(ctx context.Context, conn backend.Conn, config sink.Config) error {
	name := config.Queue
	if named := config.Resolved.Destination; name == "" && config.Topic == "" && named.QueueManager == "" {
		name = named.Queue
	}
	inquirer, inquires := conn.(backend.QueueInquirer)
	if !inquires || name == "" {
		return nil
	}
	queue, _ := inquirer.InquireQueue(ctx, name)
	return queue.KeepsNothing
}

func (c *sinkConnection) useFactory(ctx context.Context, config *sink.Config) error {
	conn, err := c.node.host.Factory(ctx, config.Resolved)
	if err != nil {
		return fmt.Errorf("the connection factory of %s: %w", config.Resolved.Connection, err)
	}
	config.Connect = func(ctx context.Context) (backend.Conn, error) { return conn, keepsNothing(ctx, conn, *config) }
	c.release = conn.Close
	return nil
}

func (c *sinkConnection) changed(entry backend.Entry) {
	c.node.advise(entry)
	if entry.Class != backend.ClassWarn {
		c.outage.Store(nil)
		return
	}
	c.outage.Store(&entry)
	c.noteOutage()
}

// await returns once the first round of attempts is over.
func (c *sinkConnection) await() error {
	<-c.opened
	return c.err
}

// write lets a send in hand finish when the node stops, so that a clean stop repeats nothing.
// It does not wait out an outage.
func (c *sinkConnection) write(ctx context.Context, rows []tuple.Row) (rejected []error, done int, halt error) {
	writing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if c.outage.Load() != nil {
			cancel()
		}
		time.AfterFunc(closeTimeout, cancel)
	})()
	return c.writer.Write(writing, rows)
}

func (c *sinkConnection) report(status *node.Status) {
	metrics := sink.Metrics{}.Fields()
	if outage := c.outage.Load(); outage != nil {
		status.Reconnecting, status.Error, metrics = true, backend.OptionalText(outage.Summary), outage.Fields
	}
	select {
	case <-c.opened:
		metrics = c.writer.Metrics().Fields()
	default:
	}
	status.Counters = append(status.Counters, metrics...)
}

func (c *sinkConnection) close() error {
	c.stop()
	<-c.opened
	return c.release()
}
