package sshd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

// acceptPause keeps a server that is out of file descriptors from spinning.
const acceptPause = 100 * time.Millisecond

// The reasons for which the server ends a connection. The user is told them.
var (
	errStopping = errors.New("the server is stopping")
	errRevoked  = errors.New("your key, role or contexts have changed")
	errExpired  = errors.New("your certificate has expired")
	errIdle     = errors.New("the connection was idle for too long")
	errGone     = errors.New("the client has gone")
)

// ErrKeysLeftOut marks the error of a reload that took effect, without some keys.
var ErrKeysLeftOut = errors.New("keys were left out")

// Server is a listening SSH server.
type Server struct {
	options  Options
	listener net.Listener
	hostKey  gossh.Signer
	stop     context.CancelCauseFunc
	running  sync.WaitGroup

	mu          sync.Mutex
	roster      *roster
	limits      config.SSHLimits
	connections map[*connection]struct{}
	crowding    crowding
}

// Listen starts serving, until Shutdown. It refuses settings that let nobody in.
func Listen(options Options) (*Server, error) {
	settings := options.Settings
	users, err := newRoster(settings, nil)
	if err != nil {
		return nil, err
	}
	if len(users.leftOut) > 0 {
		return nil, users.leftOut[0]
	}
	if users.admitsNobody() {
		return nil, settings.Errorf("ssh: there are no users with a key, so nobody could log in").
			WithHint("add one under ssh.users with a name, role, contexts and keys, or remove ssh")
	}
	path := cmp.Or(string(settings.HostKeyFile), filepath.Join(options.StateDir, hostKeyName))
	hostKey, err := loadHostKey(path)
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "ssh: the host key %s: %w", path, err)
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", settings.Address())
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "ssh: %w", err).WithHint("ssh.listen sets the address")
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.OnLogin == nil {
		options.OnLogin = func(string, string, error) {}
	}
	ctx, stop := context.WithCancelCause(context.Background())
	s := &Server{
		options: options, listener: listener, hostKey: hostKey, stop: stop,
		roster: users, limits: settings.Limits.OrDefaults(), connections: map[*connection]struct{}{},
	}
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// Addr is the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Fingerprint is that of the host key, as a client shows it on first contact.
func (s *Server) Fingerprint() string { return gossh.FingerprintSHA256(s.hostKey.PublicKey()) }

// Reload rereads users and keys, and ends the connections whose access is no longer
// the same. Settings with no users shut everybody out. On any error but ErrKeysLeftOut nothing changes.
func (s *Server) Reload(settings config.SSH) error {
	s.mu.Lock()
	owners := s.roster.owners
	s.mu.Unlock()
	users, err := newRoster(settings, owners)
	if err != nil {
		return err
	}
	if users.admitsNobody() {
		s.options.Log.Warn("nobody can log in over SSH now")
	} else if started := s.options.Settings; settings.Address() != started.Address() ||
		settings.HostKeyFile != started.HostKeyFile {
		s.options.Log.Warn("a new SSH address or host key counts from the next start")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roster, s.limits = users, settings.Limits.OrDefaults()
	for c := range s.connections {
		if granted := c.login.Load(); granted != nil && !users.stillGrants(granted) {
			c.end(errRevoked)
		}
	}
	if len(users.leftOut) > 0 {
		return fmt.Errorf("%w: %w", ErrKeysLeftOut, errors.Join(users.leftOut...))
	}
	return nil
}

// standingOf follows a login through reloads, for the jobs that outlive its connection.
func (s *Server) standingOf(key gossh.PublicKey, loggedIn time.Time) func() (admin.Caller, bool) {
	return func() (admin.Caller, bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		caller, err := s.roster.identify(key, loggedIn)
		return caller, err == nil
	}
}

// Shutdown ends everybody's access, cancels every session, and waits for the handlers or for ctx to end.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stop(errStopping)
	s.mu.Lock()
	s.roster = &roster{}
	s.mu.Unlock()
	_ = s.listener.Close()
	select {
	case <-whenDone(&s.running):
		return nil
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.connections {
		c.cut()
	}
	return ctx.Err()
}

func whenDone(group *sync.WaitGroup) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	return done
}

func (s *Server) accept(ctx context.Context) {
	for ctx.Err() == nil {
		socket, err := s.listener.Accept()
		if err == nil {
			s.start(ctx, socket)
		} else if ctx.Err() == nil {
			s.options.Log.Warn("cannot accept an SSH connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

func (s *Server) start(ctx context.Context, socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &connection{
		server: s, socket: socket, limits: s.limits, network: networkOf(socket.RemoteAddr()), since: time.Now(),
	}
	if !s.makeRoom(c) {
		_ = socket.Close()
		return
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	s.connections[c] = struct{}{}
	s.running.Go(func() {
		c.serve()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.connections, c)
	})
}
