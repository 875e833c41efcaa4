package rv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/codec/tibrv"
)

const (
	// answerTimeout is how long the daemon may take to answer, or to accept a frame.
	answerTimeout = 15 * time.Second
	// probeEvery spaces the flushes that find a connection which died without a word.
	probeEvery  = 30 * time.Second
	inboxPrefix = "_INBOX."
)

// session is one TCP connection, after its handshake.
type session struct {
	socket net.Conn
	reader *bufio.Reader
	// host is the daemon's address in hex, and id the session's name, which starts with it.
	host, id string
	// writing is a lock that a waiter can give up on.
	writing chan struct{}
	life    context.Context
	end     context.CancelCauseFunc

	mu sync.Mutex
	// lastInbox starts at 1, which is the control inbox.
	lastInbox uint64
	awaited   map[string]chan frame
}

func newSession(socket net.Conn) *session {
	s := &session{
		socket: socket, reader: bufio.NewReaderSize(socket, 64<<10), writing: make(chan struct{}, 1),
		lastInbox: 1, awaited: map[string]chan frame{},
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	context.AfterFunc(s.life, func() { _ = socket.Close() })
	return s
}

func (s *session) hasEnded() bool { return s.life.Err() != nil }

// serve reads until the session ends, and returns why it did.
func (s *session) serve(ctx context.Context, deliver func(frame)) error {
	defer context.AfterFunc(ctx, func() { s.end(ctx.Err()) })()
	go s.probe()
	for {
		f, err := readFrame(s.reader)
		if err != nil {
			s.end(err)
			return context.Cause(s.life)
		}
		if (f.Kind == dataFrame || f.Kind == advisoryFrame) && !s.answer(f) {
			deliver(f)
		}
	}
}

func (s *session) probe() {
	for backend.Pause(s.life, probeEvery) == nil {
		if err := s.flush(s.life); err != nil {
			s.end(err)
		}
	}
}

// answer reports whether the frame was for an inbox that somebody awaits.
func (s *session) answer(f frame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiter, isAwaited := s.awaited[f.Subject]
	if isAwaited {
		delete(s.awaited, f.Subject)
		waiter <- f
	}
	return isAwaited
}

// send writes a frame. A write that fails or is cut short ends the session, since half a frame cannot be taken back.
func (s *session) send(ctx context.Context, f tibrv.Frame) error {
	data, err := f.Encode()
	if err != nil {
		return backend.AsInvalid(err)
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	_ = s.socket.SetWriteDeadline(time.Now().Add(answerTimeout)) // on a closed socket the write fails too
	if _, err := s.socket.Write(data); err != nil {
		s.end(err)
		return backend.Errorf(backend.Unreachable, "write to the daemon: %w", context.Cause(s.life))
	}
	return nil
}

// inbox is a subject on which one frame is awaited.
type inbox struct {
	session *session
	subject string
	arrived chan frame
}

func (s *session) openInbox() inbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastInbox++
	box := inbox{
		session: s, subject: inboxPrefix + s.id + "." + strconv.FormatUint(s.lastInbox, 10), arrived: make(chan frame, 1),
	}
	s.awaited[box.subject] = box.arrived
	return box
}

func (b inbox) close() {
	b.session.mu.Lock()
	defer b.session.mu.Unlock()
	delete(b.session.awaited, b.subject)
}

var errSilence = errors.New("no answer")

// await fails with errSilence when the wait is over.
func (b inbox) await(ctx context.Context, wait time.Duration) (frame, error) {
	var err error
	select {
	case f := <-b.arrived:
		return f, nil
	case <-time.After(wait):
		err = fmt.Errorf("%w within %s", errSilence, wait)
	case <-b.session.life.Done():
		err = context.Cause(b.session.life)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if len(b.arrived) > 0 {
		return <-b.arrived, nil
	}
	return frame{}, err
}

// flush returns once the daemon has dealt with all that was sent. Nothing is
// acknowledged, but a connection receives its own publications, in order.
func (s *session) flush(ctx context.Context) error {
	box := s.openInbox()
	defer box.close()
	if err := s.send(ctx, tibrv.Frame{Kind: dataFrame, Subject: box.subject, Body: bodyOf()}); err != nil {
		return err
	}
	_, err := box.await(ctx, answerTimeout)
	return err
}
