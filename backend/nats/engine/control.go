package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

const (
	stopSubject = "qdesk.engine.stop"
	// InterestSubject answers a JSON array of subjects with the number of
	// subscriptions that match each, which NATS tells no ordinary client.
	InterestSubject = "qdesk.engine.interest"
)

// serveControl answers the requests that concern the engine itself.
func (s *Server) serveControl() (err error) {
	if s.control, err = nats.Connect("", nats.InProcessServer(s.nats), nats.NoReconnect(),
		nats.Timeout(startTimeout)); err != nil {
		return err
	}
	// A message, not a signal: it works on Windows, and spares a process that only hosts the engine.
	_, stopErr := s.control.Subscribe(stopSubject, func(*nats.Msg) { _ = s.Close() })
	_, interestErr := s.control.Subscribe(InterestSubject, s.answerInterest)
	_, diskErr := s.control.Subscribe(DiskSubject, s.disk.answerDisk)
	_, statusErr := s.control.Subscribe(statusSubject, s.answerStatus)
	refused, err := s.control.Subscribe(refusedPrefix+">", s.disk.answerRefused)
	if err == nil {
		err = refused.SetPendingLimits(-1, -1) // each client waits for its answers, and none may be dropped
	}
	return errors.Join(stopErr, interestErr, diskErr, statusErr, err, s.control.Flush())
}

func (s *Server) answerInterest(request *nats.Msg) {
	var subjects []string
	_ = json.Unmarshal(request.Data, &subjects) // a malformed request gets an empty answer
	counts := make([]int, len(subjects))
	for i, subject := range subjects {
		counts[i] = s.nats.GlobalAccount().Interest(subject)
	}
	answer, _ := json.Marshal(counts)
	_ = request.Respond(answer)
}

// PID returns the process that hosts dir's engine, if one answers.
func PID(dir string) (pid int, running bool) {
	conn, err := dialSocket(context.Background(), dir)
	if err != nil {
		return 0, false
	}
	defer conn.Close()
	pid, err = readNumber(filepath.Join(dir, pidFile))
	return pid, err == nil
}

// Stop ends dir's engine, if one runs, and waits until its store is closed.
// A client that may start the engine, and is still connected, starts another.
func Stop(dir string) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	pid, err := readNumber(filepath.Join(dir, pidFile))
	if err != nil {
		return nil //nolint:nilerr // An engine writes this file before it opens the store.
	}
	for holdsStore(dir, pid) {
		askToStop(ctx, dir)
		if backend.Pause(ctx, pollInterval) != nil {
			return backend.Errorf(backend.Failed, "the engine (process %d) did not stop within %s", pid, startTimeout).
				WithHint("see %s", filepath.Join(dir, logFile))
		}
	}
	return nil
}

// askToStop stays connected until the engine hangs up, lest the request be
// dropped with its connection. The lock shows whether it worked.
func askToStop(ctx context.Context, dir string) {
	conn, err := dialSocket(ctx, dir)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(conn, "CONNECT {\"verbose\":false}\r\nPUB %s 0\r\n\r\n", stopSubject)
	_, _ = io.Copy(io.Discard, conn)
}

// holdsStore reports whether the lock is held, and not by a successor of pid.
func holdsStore(dir string, pid int) bool {
	if holder, err := readNumber(filepath.Join(dir, pidFile)); err == nil && holder != pid {
		return false
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
