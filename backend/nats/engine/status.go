package engine

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

const statusSubject = "qdesk.engine.status"

// Status is what a running engine says of itself. One of an earlier release has only a PID.
type Status struct {
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	Fsync   *bool     `json:"fsync"`
	// Clients counts the connections beside the one that asks.
	Clients backend.Count `json:"clients"`
}

func (s *Server) answerStatus(request *nats.Msg) {
	answer, _ := json.Marshal(Status{ // plain fields always encode
		PID: os.Getpid(), Version: backend.Version(), Started: s.started, Fsync: &s.fsync,
		Clients: backend.CountOf(max(s.clients.Load()-1, 0)),
	})
	_ = request.Respond(answer)
}

// Inspect asks dir's engine about itself, and returns nil if none runs. It never starts one.
func Inspect(ctx context.Context, dir string) (*Status, error) {
	socket, err := Attach(ctx, dir)
	if backend.KindOf(err) == backend.Unreachable {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer socket.Close()
	var status Status
	if status.PID, err = readNumber(filepath.Join(dir, pidFile)); err == nil {
		err = askStatus(ctx, socket, &status)
	}
	if err != nil {
		return nil, backend.Errorf(backend.Unreachable, "the engine (process %d) does not answer: %w", status.PID, err).
			WithHint("see %s", filepath.Join(dir, logFile))
	}
	return &status, nil
}

func askStatus(ctx context.Context, socket net.Conn, status *Status) error {
	const patience = 10 * time.Second
	conn, err := nats.Connect("nats://engine",
		nats.SetCustomDialer(openSocket{socket}), nats.SkipHostLookup(), nats.NoReconnect(), nats.Timeout(patience))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := conn.RequestWithContext(ctx, statusSubject, nil)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(answer.Data, status)
}

// openSocket is a dialer that has dialed already.
type openSocket struct{ net.Conn }

func (s openSocket) Dial(_, _ string) (net.Conn, error) { return s.Conn, nil }

// StoreBytes is the size of dir's store, which need not exist. Files come and go while it counts.
func StoreBytes(dir string) (size int64, err error) {
	err = filepath.WalkDir(filepath.Join(dir, "jetstream"), func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return size, err
}
