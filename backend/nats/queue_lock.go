package nats

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// lockPoll is the pause between looks at a lock that nobody gives up.
const lockPoll = 100 * time.Millisecond

// queueLock keeps qdesk's claims on a queue, and its changes to the queue's settings, to one at a time. It holds up
// no put and no reader. It is a record in the journal of holds that says when it lapses, written only in
// succession to the last. A duty's lease would need a node's permissions.
type queueLock struct {
	conn    *Conn
	subject string
	// writing keeps a renewal and an announcement apart, and guards place and seen.
	writing sync.Mutex
	// seen is what was last announced.
	seen []uint64
	// place is that of our last record, or 0 if somebody else has taken over.
	place uint64
	// lapsedAt is when the lock before ours ran out, if it was not given up.
	lapsedAt time.Time
}

func lockSubject(queue string) string {
	return holdSubjectPrefix + encodeName(queueStreamName(queue)+" lock")
}

// lockQueue waits until the queue's lock has been given up or has lapsed, and takes it for that long.
func (c *Conn) lockQueue(ctx context.Context, queue string, length time.Duration) (*queueLock, error) {
	if _, err := c.queueStream(ctx, queue); err != nil { // this also reads the server's clock
		return nil, err
	}
	lock := &queueLock{conn: c, subject: lockSubject(queue)}
	if won, err := lock.try(ctx, length); won || err != nil {
		return lock, err
	}
	// Hearing of a release at once gives a waiter a fair chance against a job that takes the lock for batch after batch.
	changes := make(chan *nats.Msg, spareAnswers)
	subscription, err := promptly(ctx, func() (*nats.Subscription, error) {
		return c.nc.ChanSubscribe(lock.subject, changes)
	})
	if err != nil {
		return nil, err
	}
	defer unsubscribe(ctx, subscription)
	for {
		if won, err := lock.try(ctx, length); won || err != nil {
			return lock, err
		}
		select {
		case <-changes:
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, backend.Errorf(backend.Failed, "another job has it in hand: %w", ctx.Err())
		}
	}
}

func (l *queueLock) try(ctx context.Context, length time.Duration) (won bool, err error) {
	var last scannedMessage
	err = l.conn.inJournal(ctx, holdStream, func() error {
		return retryUnheard(ctx, func() (err error) {
			last, err = l.conn.leaderMessage(ctx, holdStream.Name, streamRequest{LastOn: l.subject})
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				return nil
			}
			return err
		})
	})
	if err != nil {
		return false, err
	}
	record := decodeHold(last.Data)
	if record.Until.After(l.conn.Now()) {
		return false, nil
	}
	l.place, l.lapsedAt = last.sequence, record.Until
	err = l.write(ctx, l.conn.Now().Add(length))
	return err == nil && l.place != 0, err
}

// keep makes the lock last until then, and reports whether it is still ours. The zero time gives it up.
func (l *queueLock) keep(ctx context.Context, until time.Time) bool {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.place != 0 && l.write(ctx, until) == nil && l.place != 0
}

// announce is keep, and tells readers that the holder knows of their deliveries up to that one, so they need not wait.
func (l *queueLock) announce(ctx context.Context, until time.Time, delivery uint64) bool {
	l.writing.Lock()
	l.seen = []uint64{delivery}
	l.writing.Unlock()
	return l.keep(ctx, until)
}

func (l *queueLock) write(ctx context.Context, until time.Time) error {
	data, _ := json.Marshal(holdRecord{Deliveries: l.seen, Until: until}) // plain fields always encode
	header := nats.Header{jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(l.place, 10)}}
	return retryUnheard(ctx, func() error {
		written := l.conn.pipeline(ctx, []*nats.Msg{{Subject: l.subject, Header: header, Data: data}})[0]
		if written.err != nil && !isUnexpected(written.err) {
			return written.err
		}
		l.place = written.Sequence
		return nil
	})
}

// changeAlone runs a change of a queue's settings under its lock. JetStream replaces settings
// whole and unconditionally, so of two changes at once the later would undo the earlier.
func (c *Conn) changeAlone(ctx context.Context, queue string, change func(context.Context) error) error {
	lock, err := c.lockQueue(ctx, queue, answerTimeout+failoverTry)
	if err != nil {
		return queueError(err, "change", queue)
	}
	defer tidy(ctx, failoverTry, func(ctx context.Context) { lock.keep(ctx, time.Time{}) }) // one that stays lapses by itself
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return change(ctx)
}
