package admin

import (
	"context"
	"errors"
	"sync"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	// mirrorPatience is all the time that an engine in trouble may add to each end of an action.
	mirrorPatience = time.Second
	// clusterPatience is all the time that a cluster which has not answered yet may add to a process's exit.
	clusterPatience = 300 * time.Millisecond
	// clusterRetry spaces the attempts to connect, each of which may run a secret's command or be a failed login.
	clusterRetry = 5 * time.Second
)

// mirror takes this process's records to the activity log. It starts no engine for them.
// An action waits a moment for the embedded engine, and never for a cluster.
type mirror struct {
	core      *Core
	onCluster bool
	writer    *activity.Writer
	// life ends whatever is under way when the process leaves.
	life      context.Context
	end       context.CancelFunc
	headStart sync.Once

	// connecting guards the last failure to connect.
	connecting sync.Mutex
	failure    error
	failedAt   time.Time
}

func newMirror(core *Core) *mirror {
	m := &mirror{core: core, onCluster: core.Settings().Engine != ""}
	m.life, m.end = context.WithCancel(context.Background())
	m.writer = activity.NewWriter(m)
	return m
}

// open returns what takes a call's records. With no embedded engine running, that drops them.
func (m *mirror) open(ctx context.Context) (add func(backend.Entry)) {
	if m.onCluster {
		m.headStart.Do(func() { go m.connect(m.life) }) //nolint:errcheck // the writer meets the same error
		return m.writer.Add
	}
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	if _, err := m.connectEmbedded(ctx); err != nil {
		m.core.Logger("admin").Debug("the activity log is not being written", "error", err)
		return func(backend.Entry) {}
	}
	return m.writer.Add
}

// flush ends a call's records.
func (m *mirror) flush() {
	if m.onCluster {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	_ = m.writer.Flush(ctx) // the audit file is the authority
}

func (m *mirror) connect(ctx context.Context) (store.LogStore, error) {
	if !m.onCluster {
		return m.connectEmbedded(ctx)
	}
	m.connecting.Lock()
	defer m.connecting.Unlock()
	if !m.connected() && time.Since(m.failedAt) < clusterRetry {
		return nil, m.failure
	}
	logs, err := EngineAs[store.LogStore](ctx, m.core)
	if err != nil {
		m.core.link(config.Local).log.Debug("the activity log is not being written", "error", err)
		m.failure, m.failedAt = err, time.Now()
	}
	return logs, err
}

func (m *mirror) connectEmbedded(ctx context.Context) (store.LogStore, error) {
	if !m.connected() && !m.core.Settings().EngineMayBeRunning() {
		return nil, errors.New("the engine is not running")
	}
	return EngineAs[store.LogStore](ctx, m.core)
}

func (m *mirror) connected() bool { return m.core.CurrentConn(config.Local) != nil }

// AppendLog serves the writer, on whichever connection the engine has by then.
func (m *mirror) AppendLog(ctx context.Context, entries []backend.Entry) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	if err := m.life.Err(); err != nil {
		return err
	}
	logs, err := m.connect(ctx)
	if err != nil {
		return err
	}
	return logs.AppendLog(ctx, entries)
}

// close gives waiting records a moment, and a longer one if the engine has answered by then.
func (m *mirror) close() {
	defer m.end()
	if m.onCluster {
		defer time.AfterFunc(mirrorPatience, m.end).Stop()
	}
	defer time.AfterFunc(clusterPatience, func() {
		if !m.connected() {
			m.end()
		}
	}).Stop()
	_ = m.writer.Close() // the audit file is the authority
}

// Announce writes an entry about this process to the activity log, if the engine takes it soon.
func (c *Core) Announce(ctx context.Context, entry backend.Entry) {
	entry.Source, entry.Context = backend.SourceSystem, config.Local
	c.mirror.open(ctx)(entry)
	c.mirror.flush()
}

// LeaveEngine writes what waits for the activity log and hangs up, so that this process
// does not start again an engine that is about to stop.
func (c *Core) LeaveEngine() {
	c.mirror.flush()
	_ = c.link(config.Local).close() // it is given up either way
}
