package admin

import (
	"context"
	"sync"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	// clusterPatience is all the time that a cluster which has not answered yet may add to a process's exit.
	clusterPatience = 300 * time.Millisecond
	// clusterRetry spaces the attempts to connect, each of which may run a secret's command or be a failed login.
	clusterRetry = 5 * time.Second
)

// clusterMirror takes the records of actions to an engine on a cluster. It
// connects and writes in the background, so that no action waits for either.
type clusterMirror struct {
	link *link
	// life ends whatever is under way when the process leaves.
	life context.Context
	end  context.CancelFunc

	start  sync.Once
	writer *activity.Writer

	// connecting guards the last failure to connect.
	connecting sync.Mutex
	failure    error
	failedAt   time.Time
}

func newClusterMirror(link *link) *clusterMirror {
	m := &clusterMirror{link: link}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

// open returns the writer at once, or nil if the mirror was closed unused.
func (m *clusterMirror) open() *activity.Writer {
	m.start.Do(func() {
		m.writer = activity.NewWriter(m)
		go m.store(m.life) //nolint:errcheck // a head start; the writer meets the same error
	})
	return m.writer
}

func (m *clusterMirror) store(ctx context.Context) (store.LogStore, error) {
	m.connecting.Lock()
	defer m.connecting.Unlock()
	if m.link.current() == nil && time.Since(m.failedAt) < clusterRetry {
		return nil, m.failure
	}
	conn, err := m.link.open(ctx)
	if err != nil {
		m.link.log.Debug("the activity log is not being written", "error", err)
		m.failure, m.failedAt = err, time.Now()
		return nil, err
	}
	return backend.As[store.LogStore](conn, "keep the activity log")
}

func (m *clusterMirror) AppendLog(ctx context.Context, entries []backend.Entry) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	if err := m.life.Err(); err != nil {
		return err
	}
	store, err := m.store(ctx)
	if err != nil {
		return err
	}
	return store.AppendLog(ctx, entries)
}

// close gives waiting records a moment, and a longer one if the cluster has answered by then.
func (m *clusterMirror) close() {
	defer m.end()
	if m.start.Do(func() {}); m.writer == nil {
		return
	}
	defer time.AfterFunc(mirrorPatience, m.end).Stop()
	defer time.AfterFunc(clusterPatience, func() {
		if m.link.current() == nil {
			m.end()
		}
	}).Stop()
	_ = m.writer.Close() // the audit file is the authority
}
