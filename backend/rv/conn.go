package rv

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/codec/tibrv"
)

var redialBackOff = backend.BackOff{First: 50 * time.Millisecond, Most: 2 * time.Second}

// Conn is a transport to one daemon. It outlives its sessions: after a break it
// connects again and repeats every listen.
type Conn struct {
	transport transport
	log       *slog.Logger
	stop      context.CancelFunc
	running   sync.WaitGroup
	seen      sightings

	// changing keeps the daemon's count of listens in step with tails.
	changing sync.Mutex

	mu sync.Mutex
	// session is nil during an outage, whose cause is then in outage.
	session *session
	outage  error
	// tails is replaced, never changed, so that delivery holds no lock.
	tails []*tail
}

func open(ctx context.Context, transport transport, log *slog.Logger) (*Conn, error) {
	first, err := transport.dial(ctx)
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &Conn{transport: transport, log: log, stop: stop, session: first}
	c.running.Go(func() { c.maintain(life, first) })
	return c, nil
}

// Close ends the connection and its tails.
func (c *Conn) Close() error {
	c.stop()
	c.running.Wait()
	for _, t := range c.listening() {
		t.end()
	}
	return nil
}

// Transport returns the three parameters as they were resolved.
func (c *Conn) Transport() backend.Fields {
	return backend.Fields{
		{Name: "daemon", Value: backend.Text("tcp:" + c.transport.address)},
		{Name: "network", Value: backend.Text(c.transport.network)},
		{Name: "service", Value: backend.Text(c.transport.service)},
	}
}

func (c *Conn) maintain(ctx context.Context, s *session) {
	for {
		err := s.serve(ctx, c.deliver)
		if ctx.Err() != nil {
			c.setSession(nil, errors.New("the connection is closed"))
			return
		}
		c.setSession(nil, err)
		c.countGap(backend.ConnectionLost)
		c.raise(backend.ClassWarn, disconnected, reason(err))
		if s = c.redial(ctx); s == nil {
			return
		}
		// The session must be read while the listens are repeated, or both ends could wait for each other.
		next := s
		c.running.Go(func() { c.resume(ctx, next) })
	}
}

// redial returns nil when ctx ends. Only an outage's first failure is raised.
func (c *Conn) redial(ctx context.Context) *session {
	for tries := 1; ; tries++ {
		if backend.Pause(ctx, redialBackOff.After(tries)) != nil {
			return nil
		}
		s, err := c.transport.dial(ctx)
		if err == nil {
			return s
		}
		if tries == 1 && ctx.Err() == nil {
			c.raise(backend.ClassError, reconnectFailed, reason(err))
		}
	}
}

// resume repeats every listen, and says CONNECTED only once the daemon has them all.
func (c *Conn) resume(ctx context.Context, s *session) {
	c.changing.Lock()
	for _, t := range c.listening() {
		_ = s.send(ctx, tibrv.Frame{Kind: listenFrame, Subject: t.pattern}) // a failure ends the session, and the next one starts over
	}
	c.setSession(s, nil)
	c.changing.Unlock()
	if s.flush(ctx) == nil {
		c.raise(backend.ClassInfo, connected)
	}
}

func (c *Conn) setSession(s *session, outage error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s == nil || !s.hasEnded() {
		c.session, c.outage = s, outage
	}
}

// current fails at once during an outage, when nothing has been sent.
func (c *Conn) current() (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		return nil, backend.Errorf(backend.Unreachable, "not connected to the daemon at %s: %w",
			c.transport.address, c.outage)
	}
	return c.session, nil
}

func (c *Conn) listening() []*tail {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tails
}

// deliver fans a frame out: the daemon sends it once, however many listens it matches.
func (c *Conn) deliver(f frame) {
	c.seen.note(f.Subject)
	if reportsLoss(f.Subject) {
		c.countGap("the daemon reports a loss")
	}
	for _, t := range c.listening() {
		if matches(t.pattern, f.Subject) {
			t.offer(f)
		}
	}
}

// reportsLoss knows the advisories of what the daemon dropped or never got. They do not say on which subjects.
func reportsLoss(literal string) bool {
	name, isError := strings.CutPrefix(literal, "_RV.ERROR.SYSTEM.")
	return isError && (name == slowConsumer || strings.HasPrefix(name, "DATALOSS.INBOUND."))
}

func (c *Conn) countGap(cause string) {
	for _, t := range c.listening() {
		t.CountGap(cause)
	}
}

// matches keeps inboxes from leading wildcards, as the daemon does.
func matches(pattern, literal string) bool {
	return subject.Match(pattern, literal) &&
		(!strings.HasPrefix(literal, inboxPrefix) || strings.HasPrefix(pattern, inboxPrefix))
}

// listen adds a tail. During an outage it returns no session, and the next one takes the tail up.
func (c *Conn) listen(ctx context.Context, pattern string) (*tail, *session, error) {
	t := newTail(c, pattern)
	c.changing.Lock()
	defer c.changing.Unlock()
	c.mu.Lock()
	c.tails = append(slices.Clip(c.tails), t)
	c.mu.Unlock()
	s, err := c.current()
	if err == nil {
		// A listen that was left unsent would be cancelled later in place of another tail's.
		err = s.send(context.WithoutCancel(ctx), tibrv.Frame{Kind: listenFrame, Subject: pattern})
	}
	if err != nil {
		return t, nil, fmt.Errorf("listen on %s: %w", pattern, err)
	}
	return t, s, nil
}

func (c *Conn) cancel(t *tail) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.mu.Lock()
	c.tails = slices.DeleteFunc(slices.Clone(c.tails), func(other *tail) bool { return other == t })
	c.mu.Unlock()
	if s, err := c.current(); err == nil {
		_ = s.send(context.Background(), tibrv.Frame{Kind: cancelFrame, Subject: t.pattern}) // a broken session has no listens left
	}
}
