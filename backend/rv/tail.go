package rv

import (
	"context"
	"sync"
	"sync/atomic"

	"qdesk/backend"
	"qdesk/codec/subject"
)

// What a tail holds for a slow reader. Later messages are dropped and counted,
// but an empty tail takes a message of any size.
const (
	tailMessages = 16384
	tailBytes    = 32 << 20
)

// Tail listens on a subject, which may hold wildcards.
func (c *Conn) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	if err := subject.ValidatePattern(topic); err != nil {
		return nil, backend.AsInvalid(err)
	}
	t, s, err := c.listen(ctx, topic)
	if err == nil {
		err = s.flush(ctx)
	}
	if err != nil {
		_ = t.Close()
		return nil, backend.Errorf(backend.Unreachable, "tail %q: %w", topic, err)
	}
	return t, nil
}

type tail struct {
	backend.GapCounter
	conn    *Conn
	pattern string
	waiting chan *frame
	bytes   atomic.Int64
	dropped atomic.Int64
	life    context.Context
	end     context.CancelFunc
	closing sync.Once
}

func newTail(conn *Conn, pattern string) *tail {
	t := &tail{conn: conn, pattern: pattern, waiting: make(chan *frame, tailMessages)}
	t.life, t.end = context.WithCancel(context.Background())
	return t
}

// offer never waits: one slow reader must not hold up the connection.
func (t *tail) offer(f frame) {
	size := f.size
	if held := t.bytes.Add(size); held <= tailBytes || held == size {
		select {
		case t.waiting <- &f:
			return
		default:
		}
	}
	t.bytes.Add(-size)
	t.dropped.Add(1)
}

func (t *tail) next(ctx context.Context) (frame, error) {
	select {
	case f := <-t.waiting:
		t.bytes.Add(-f.size)
		return *f, nil
	case <-ctx.Done():
		return frame{}, ctx.Err()
	case <-t.life.Done():
		return frame{}, backend.Errorf(backend.Unreachable, "the tail of %q is closed", t.pattern)
	}
}

func (t *tail) Next(ctx context.Context) (backend.Message, error) {
	f, err := t.next(ctx)
	if err != nil {
		return backend.Message{}, err
	}
	return f.message(), nil
}

func (t *tail) Dropped() int64 { return t.dropped.Load() }

func (t *tail) Close() error {
	t.closing.Do(func() {
		t.end()
		t.conn.cancel(t)
	})
	return nil
}
