package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"qdesk/durable"
)

// A store that meets a full disk never writes again: it leaves puts unanswered, and answers confirmations that it does
// not carry out. So the engine refuses requests before that can happen, and ends if it happens all the same.

const (
	// DiskSubject answers with a [Disk].
	DiskSubject = "qdesk.engine.disk"
	// DiskFull starts the description of every refusal.
	DiskFull = "disk full"

	// refusedPrefix is put before the subjects that are refused, which takes them from the store to the engine.
	refusedPrefix = "qdesk.engine.refused."
	// maxHeadroom takes the largest messages that can be on their way to the store when refusals begin.
	maxHeadroom = 64 << 20
	diskCheck   = time.Second
)

// Disk says whether the engine refuses messages for want of room.
type Disk struct {
	// FullSince is zero while there is room.
	FullSince time.Time `json:"full_since,omitzero"`
	// Problem gives the figures.
	Problem string `json:"problem,omitempty"`
	// Low gives them while there is room, but little.
	Low string `json:"low,omitempty"`
}

// fullness indexes refusedSubjects.
type fullness int32

const (
	roomy fullness = iota
	// low leaves room for the records that taking and removing messages need.
	low
	exhausted
)

var (
	growingSubjects = []string{"qdesk.queue.>", "cm.>", "qdesk.log.advisories", "qdesk.log.admin", "qdesk.topics.>"}
	refusedSubjects = [][]string{
		roomy: nil,
		low:   growingSubjects,
		exhausted: slices.Concat(growingSubjects, []string{
			"qdesk.holds.>", "cmrecord.>", "$KV.>", "$JS.ACK.>",
			"$JS.API.STREAM.CREATE.>", "$JS.API.STREAM.UPDATE.>", "$JS.API.STREAM.PURGE.>", "$JS.API.STREAM.MSG.DELETE.>",
			"$JS.API.CONSUMER.CREATE.>", "$JS.API.CONSUMER.PAUSE.>", "$JS.API.CONSUMER.MSG.NEXT.>",
		}),
	}
)

// headroom is the free space below which no message is stored.
func headroom(room durable.Room) int64 { return min(maxHeadroom, room.Total/4) }

// isLow reports whether less than a tenth of the disk, and less than 1 GiB, is left before refusals begin.
func isLow(room durable.Room) bool { return room.Free-headroom(room) < min(1<<30, room.Total/10) }

// diskGuard keeps the store from the end of the disk.
type diskGuard struct {
	dir string
	log *slog.Logger
	// failed is set once the store has met it.
	failed atomic.Bool

	mu       sync.Mutex
	account  *server.Account
	fullness fullness
	since    time.Time
}

// check measures the disk, and refuses what it has no room for from now on.
func (g *diskGuard) check() Disk {
	g.mu.Lock()
	defer g.mu.Unlock()
	room, now := measure(g.dir), roomy
	switch {
	case g.failed.Load() || room.Free < workingRoom:
		now = exhausted
	case room.Free < headroom(room):
		now = low
	}
	if now != g.fullness {
		g.refuse(now)
	}
	if now == roomy && !isLow(room) {
		return Disk{}
	}
	const mebibyte = 1 << 20
	figures := fmt.Sprintf("%.1f MiB are free in %s, and the engine needs %.1f MiB",
		float64(room.Free)/mebibyte, g.dir, float64(headroom(room))/mebibyte)
	if now == roomy {
		return Disk{Low: figures}
	}
	return Disk{FullSince: g.since, Problem: figures}
}

func (g *diskGuard) refuse(now fullness) {
	before, after := refusedSubjects[g.fullness], refusedSubjects[now]
	for _, subject := range after[min(len(before), len(after)):] {
		if err := g.account.AddMapping(subject, refusedPrefix+strings.TrimPrefix(subject, "$")); err != nil {
			g.log.Error("refuse requests on a full disk", "subject", subject, "error", err)
		}
	}
	for _, subject := range before[min(len(before), len(after)):] {
		g.account.RemoveMapping(subject)
	}
	if g.fullness == roomy {
		g.since = time.Now().UTC()
	}
	g.fullness = now
}

func (g *diskGuard) answerDisk(request *nats.Msg) {
	answer, _ := json.Marshal(g.check()) // plain fields always encode
	_ = request.Respond(answer)
}

// answerRefused answers as JetStream does: a pull reads the status, and any other request the body.
func (g *diskGuard) answerRefused(request *nats.Msg) {
	refusal := &server.ApiError{Code: 507, ErrCode: uint16(server.JSStorageResourcesExceededErr), Description: DiskFull}
	if problem := g.check().Problem; problem != "" {
		refusal.Description += ": " + problem
	}
	body, _ := json.Marshal(server.ApiResponse{Error: refusal}) // plain fields always encode
	_ = request.RespondMsg(&nats.Msg{
		Header: nats.Header{"Status": {"507"}, "Description": {refusal.Description}}, Data: body,
	})
}

// noteError hears of the server's errors, which it logs before it answers the request that caused one.
func (g *diskGuard) noteError(format string, args []any) {
	isFull := func(arg any) bool {
		err, _ := arg.(error)
		return durable.IsFull(err)
	}
	if strings.Contains(format, "ritical write error") && slices.ContainsFunc(args, isFull) {
		g.failed.Store(true)
	}
}

// requestsTo measures the disk before each request that it passes on.
func (g *diskGuard) requestsTo(store io.Writer) io.Writer {
	return guardedWriter{store, func() error {
		g.check()
		return nil
	}}
}

// answersTo breaks off when the store fails, since what it answers then may be untrue. A later client can still look.
func (g *diskGuard) answersTo(client io.Writer, hangUp func()) io.Writer {
	failedBefore := g.failed.Load()
	return guardedWriter{client, func() error {
		if g.failed.Load() && !failedBefore {
			hangUp()
			return errors.New(DiskFull)
		}
		return nil
	}}
}

type guardedWriter struct {
	to     io.Writer
	before func() error
}

func (w guardedWriter) Write(data []byte) (int, error) {
	if err := w.before(); err != nil {
		return 0, err
	}
	return w.to.Write(data)
}

// watchDisk keeps the reserve whole. It ends an engine whose store has failed, as soon as the next one could start.
func (s *Server) watchDisk() {
	ticker := time.NewTicker(diskCheck / 10)
	defer ticker.Stop()
	for filled := time.Now(); ; {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		if s.disk.failed.Load() && DrawReserve(s.dir) {
			go s.Close() //nolint:errcheck // Whoever hosts the engine gets the error from its own call.
			return
		}
		if time.Since(filled) >= diskCheck {
			_ = fillReserve(s.dir) // the next round tries again
			filled = time.Now()
		}
	}
}
