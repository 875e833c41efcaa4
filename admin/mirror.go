package admin

import (
	"context"
	"errors"
	"time"

	"qdesk/admin/activity"
	"qdesk/admin/config"
	"qdesk/backend"
)

// mirrorPatience is all the time that an engine in trouble may add to each end of an action.
const mirrorPatience = time.Second

// mirror copies a call's records into the activity log. With no engine running it does nothing.
type mirror struct {
	writer *activity.Writer
	// background is set when the call does not wait for its records to be stored.
	background bool
}

func (c *Core) openMirror(ctx context.Context) mirror {
	if c.clusterMirror != nil {
		return mirror{writer: c.clusterMirror.open(), background: true}
	}
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	writer, err := c.runningLog(ctx)
	if err != nil {
		c.Logger("admin").Debug("the activity log is not being written", "error", err)
	}
	return mirror{writer: writer}
}

func (m mirror) add(entry backend.Entry) {
	if m.writer != nil {
		m.writer.Add(entry)
	}
}

func (m mirror) close() {
	if m.writer == nil || m.background {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), mirrorPatience)
	defer cancel()
	_ = m.writer.Flush(ctx) // the audit file is the authority
}

// runningLog returns the writer of the activity log, without starting an engine for it.
func (c *Core) runningLog(ctx context.Context) (*activity.Writer, error) {
	if c.openConn(config.Local) == nil && !c.Settings().EngineMayBeRunning() {
		return nil, errors.New("the engine is not running")
	}
	return c.LogWriter(ctx)
}

// Announce writes an entry about this process to the activity log, if the engine takes it soon.
func (c *Core) Announce(ctx context.Context, entry backend.Entry) {
	entry.Source, entry.Context = backend.SourceSystem, config.Local
	mirror := c.openMirror(ctx)
	defer mirror.close()
	mirror.add(entry)
}
