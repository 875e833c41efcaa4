package admin

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"qdesk/admin/config"
	"qdesk/backend"
)

// link is the connection of one context, opened on first use. After a failure
// to open, or a connection that has closed for good, the next use opens another.
type link struct {
	settings config.Context
	log      *slog.Logger
	// turn is a lock that a waiter can give up on.
	turn chan struct{}
	conn atomic.Pointer[backend.Conn]
	// retired is set once the settings no longer describe this connection.
	retired atomic.Bool
}

func newLink(settings config.Context, log *slog.Logger) *link {
	return &link{settings: settings, log: log.With("context", settings.Name), turn: make(chan struct{}, 1)}
}

func (l *link) current() backend.Conn {
	conn := l.conn.Load()
	if conn == nil {
		return nil
	}
	if mortal, is := (*conn).(backend.Mortal); is && mortal.Closed() {
		return nil
	}
	return *conn
}

func (l *link) open(ctx context.Context) (backend.Conn, error) {
	if conn := l.current(); conn != nil {
		return conn, nil
	}
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, fmt.Errorf("connect to %s: %w", l.settings.Name, ctx.Err())
	}
	if conn := l.current(); conn != nil {
		return conn, nil
	}
	if l.retired.Load() {
		return nil, l.errRetired()
	}
	_ = l.close() // any connection that is still here is dead already
	conn, err := l.settings.Connection.Open(ctx, l.log)
	if err != nil {
		return nil, fmt.Errorf("context %s: %w", l.settings.Name, err)
	}
	l.conn.Store(&conn)
	if l.retired.Load() {
		_ = l.close() // it was never used
		return nil, l.errRetired()
	}
	return conn, nil
}

func (l *link) errRetired() error {
	return backend.Errorf(backend.NotFound,
		"the context %s was changed or removed when the settings were reloaded", l.settings.Name)
}

func (l *link) retire() error {
	l.retired.Store(true)
	return l.close()
}

func (l *link) close() error {
	if conn := l.conn.Swap(nil); conn != nil {
		return (*conn).Close()
	}
	return nil
}
