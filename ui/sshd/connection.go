package sshd

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"charm.land/ssh"
	"charm.land/wish/v2"
	gossh "golang.org/x/crypto/ssh"

	"qdesk/admin/config"
)

const (
	// farewell is how long cancelled sessions have to restore the user's terminal.
	farewell = 3 * time.Second
	// keepAlive is a request that every client answers, if only with a refusal.
	keepAlive = "keepalive@openssh.com"
	// minWatchPeriod bounds how often a client is probed, however short the limits.
	minWatchPeriod = 10 * time.Millisecond
)

// connection is one client, from its first byte until its last handler has returned.
type connection struct {
	server *Server
	socket net.Conn
	limits config.SSHLimits
	ctx    context.Context
	end    context.CancelCauseFunc

	// network is where the client is, as far as limits go. spoke is set once it has begun to log in.
	network netip.Prefix
	since   time.Time
	spoke   atomic.Bool

	login atomic.Pointer[login]
	// refusal belongs to the goroutine of the handshake.
	refusal error
	// lastActive and commands, the count of those running without a terminal, decide idleness.
	lastActive atomic.Pointer[time.Time]
	commands   atomic.Int32

	mu       sync.Mutex
	open     int
	sessions sync.WaitGroup
}

func (c *connection) origin() string { return c.socket.RemoteAddr().String() }

func (c *connection) touch() { c.lastActive.Store(new(time.Now())) }

// cut drops the client at once, which fails every read and write that waits on it.
func (c *connection) cut() {
	c.end(errGone)
	_ = c.socket.Close()
}

func (c *connection) serve() {
	var background sync.WaitGroup
	defer background.Wait()
	defer c.cut()
	background.Go(c.closeWhenEnded)
	transport, err := wish.NewServer(func(s *ssh.Server) error {
		s.AddHostKey(c.server.hostKey)
		s.HandshakeTimeout = c.limits.Handshake
		s.ServerConfigCallback = c.authentication
		// With no other handler of channels or requests, nothing can be forwarded.
		s.ChannelHandlers = map[string]ssh.ChannelHandler{"session": c.openSession}
		s.ConnCallback = func(ctx ssh.Context, socket net.Conn) net.Conn {
			background.Go(func() { c.watch(ctx) })
			return socket
		}
		return nil
	})
	if err != nil {
		c.server.options.Log.Error("cannot serve an SSH connection", "error", err)
		return
	}
	transport.HandleConn(c.socket)
	if c.login.Load() == nil && c.refusal != nil {
		c.server.options.OnLogin("", c.origin(), c.refusal)
	}
}

func (c *connection) closeWhenEnded() {
	<-c.ctx.Done()
	// Once the lock has been held, reserveSession adds no more.
	c.mu.Lock()
	done := whenDone(&c.sessions)
	c.mu.Unlock()
	select {
	case <-done:
	case <-time.After(farewell):
	}
	c.cut()
	<-done
}

// watch ends a connection that is idle, or whose client no longer answers.
// The library's idle time-out would count a console's own redraws as activity.
func (c *connection) watch(transport ssh.Context) {
	ticker := time.NewTicker(max(min(c.limits.Idle, c.limits.Stall)/2, minWatchPeriod))
	defer ticker.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-ticker.C:
		}
		client, loggedIn := transport.Value(ssh.ContextKeyConn).(*gossh.ServerConn)
		if !loggedIn {
			continue
		}
		c.endIfExpired()
		if c.commands.Load() == 0 && time.Since(*c.lastActive.Load()) > c.limits.Idle {
			c.end(errIdle)
			return
		}
		unanswered := time.AfterFunc(c.limits.Stall, c.cut)
		_, _, _ = client.SendRequest(keepAlive, true, nil)
		unanswered.Stop()
	}
}

// endIfExpired asks the wall clock, which runs on while a suspended machine's timers do not.
func (c *connection) endIfExpired() {
	if c.login.Load().timeLeft() <= 0 {
		c.end(errExpired)
	}
}

func (c *connection) reserveSession() bool {
	c.endIfExpired()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil || c.open >= int(c.limits.Sessions) {
		return false
	}
	c.open++
	c.sessions.Add(1)
	return true
}

func (c *connection) releaseSession() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open--
	c.sessions.Done()
}

// openSession replaces the library's session, which outlives its channel, keeps
// any amount of environment, and blocks on a resize that nobody reads.
func (c *connection) openSession(_ *ssh.Server, _ *gossh.ServerConn, request gossh.NewChannel, _ ssh.Context) {
	if !c.reserveSession() {
		_ = request.Reject(gossh.ResourceShortage, "this connection takes no more sessions")
		return
	}
	defer c.releaseSession()
	stream, requests, err := request.Accept()
	if err != nil {
		return
	}
	ch := &channel{conn: c, stream: stream, environ: map[string]string{}, closed: make(chan struct{})}
	ch.ctx, ch.cancel = context.WithCancelCause(c.ctx)
	ch.serve(requests)
}
