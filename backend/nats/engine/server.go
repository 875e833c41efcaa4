package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// ErrRunning is Start's error when another engine holds the folder.
var ErrRunning = errors.New("another engine is using this store")

const (
	pollInterval = 10 * time.Millisecond
	// startTimeout allows for the recovery of a large store after a crash.
	startTimeout = time.Minute
)

// Server is an engine hosted by this process.
type Server struct {
	dir      string
	lock     *flock.Flock
	nats     *server.Server
	control  *nats.Conn
	listener net.Listener
	disk     *diskGuard
	running  sync.WaitGroup

	started time.Time
	fsync   bool

	clients  atomic.Int64
	lastUsed atomic.Pointer[time.Time]

	closeOnce sync.Once
	closeErr  error
	closed    chan struct{}
}

// Start hosts the engine in this process until Close, however idle it is.
// Other processes reach it as they would a background one.
func Start(config Config) (*Server, error) { return start(config, slog.New(slog.DiscardHandler)) }

func start(config Config, log *slog.Logger) (*Server, error) {
	s := &Server{
		dir: config.Dir, disk: &diskGuard{dir: config.Dir, log: log}, closed: make(chan struct{}),
		started: time.Now(), fsync: !config.NoSync,
	}
	if err := s.open(config, log); err != nil {
		return nil, errors.Join(fmt.Errorf("start the engine in %s: %w", config.Dir, err), s.Close())
	}
	s.lastUsed.Store(new(time.Now()))
	s.running.Go(s.accept)
	s.running.Go(s.watchDisk)
	return s, nil
}

func (s *Server) open(config Config, log *slog.Logger) (err error) {
	if err := s.claimStore(); err != nil {
		return err
	}
	if s.nats, err = startNATS(config, &serverLog{log: log, disk: s.disk}); err != nil {
		return err
	}
	s.disk.account = s.nats.GlobalAccount()
	if err := s.serveControl(); err != nil {
		return err
	}
	if err := errors.Join(s.tidyStreams(), fillReserve(s.dir)); err != nil {
		log.Warn("tidy the store", "error", err)
	}
	s.listener, err = listen(s.dir)
	return err
}

// claimStore takes the lock. The NATS server has none of its own, and two of
// them on one store lose acknowledged messages.
func (s *Server) claimStore() error {
	if err := makeDir(s.dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return ErrRunning
	}
	s.lock = lock
	if err := checkFormat(s.dir); err != nil {
		return err
	}
	if err := checkRoomToStart(s.dir); err != nil {
		return err
	}
	if err := writeNumber(filepath.Join(s.dir, formatFile), storeFormat); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, pidFile), fmt.Appendln(nil, os.Getpid()), 0o600)
}

func startNATS(config Config, logger *serverLog) (*server.Server, error) {
	ns, err := server.NewServer(&server.Options{
		ServerName: "qdesk",
		DontListen: true,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   config.Dir,
		SyncAlways: !config.NoSync,
		MaxPayload: MaxPayload,
		MaxPending: 16 * MaxPayload,
		// The default is a share of what is free at the start, which would outlast a full disk. The diskGuard decides.
		JetStreamMaxStore: 1 << 60,
	})
	if err != nil {
		return nil, err
	}
	ns.SetLogger(logger, false, false)
	ns.Start()
	if fatal := logger.fatal.Load(); fatal != nil {
		return ns, errors.New(*fatal)
	}
	if !ns.ReadyForConnections(startTimeout) {
		return ns, errors.New("the server did not become ready")
	}
	return ns, nil
}

func (s *Server) accept() {
	for {
		client, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(pollInterval) // out of descriptors, until a client leaves
			continue
		}
		s.clients.Add(1)
		s.running.Go(func() {
			s.bridge(client)
			s.lastUsed.Store(new(time.Now()))
			s.clients.Add(-1)
		})
	}
}

// bridge copies between a socket and the server, which has no Unix listener of its own.
func (s *Server) bridge(client net.Conn) {
	defer client.Close()
	inner, err := s.nats.InProcessConn()
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	s.running.Go(func() {
		_, _ = io.Copy(s.disk.requestsTo(inner), client) // however it ends, the client is gone
		hangUp()
	})
	answers := s.disk.answersTo(client, hangUp)
	s.running.Go(func() {
		if _, err := io.Copy(answers, inner); err != nil {
			// What the client wrote before it left must still be read, so the server must not block.
			_, _ = io.Copy(io.Discard, inner)
		}
		hangUp()
	})
	select {
	case <-ctx.Done():
	case <-s.closed:
	}
	_ = inner.Close()
}

// idleFor is how long the engine has had no client.
func (s *Server) idleFor() time.Duration {
	if s.clients.Load() > 0 {
		return 0
	}
	return time.Since(*s.lastUsed.Load())
}

// Close flushes the store, drops every client and frees the folder. It may be called twice.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		if s.listener != nil {
			s.closeErr = s.listener.Close()
		}
		if s.control != nil {
			s.control.Close()
		}
		if s.nats != nil {
			s.nats.Shutdown()
			s.nats.WaitForShutdown()
		}
		close(s.closed)
		s.running.Wait()
		if s.lock != nil {
			_ = os.Remove(filepath.Join(s.dir, pidFile)) // a stale one is never believed
			s.closeErr = errors.Join(s.closeErr, s.lock.Unlock())
		}
	})
	return s.closeErr
}

// serverLog keeps the NATS server's warnings, and stops a fatal error from ending the process.
type serverLog struct {
	log   *slog.Logger
	disk  *diskGuard
	fatal atomic.Pointer[string]
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, args ...any) { l.log.Warn(fmt.Sprintf(format, args...)) }

func (l *serverLog) Errorf(format string, args ...any) {
	l.disk.noteError(format, args)
	l.log.Error(fmt.Sprintf(format, args...))
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	l.fatal.Store(new(fmt.Sprintf(format, args...)))
}
