package nats

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const (
	lockSubjectPrefix = "qdesk.locks."
	// lockLife is how long the lock of a process that died stays. It outlasts the work under a lock.
	lockLife  = answerTimeout + 5*time.Second
	lockPause = 20 * time.Millisecond
)

// lockStream has a message for each stream whose settings are being changed. JetStream replaces
// settings whole and unconditionally, so of two changes at once the later would undo the earlier.
// A lock holds up nothing but other changes. A duty's lease would need a node's permissions.
var lockStream = jetstream.StreamConfig{
	Name: "QDESK_LOCKS", Subjects: []string{lockSubjectPrefix + "*"},
	MaxMsgsPerSubject: 1, MaxAge: lockLife, MaxBytes: 1 << 20,
}

// withStreamLock runs change while no other qdesk process changes the stream's settings.
func (c *Conn) withStreamLock(ctx context.Context, stream string, change func(context.Context) error) error {
	subject := lockSubjectPrefix + encodeName(stream)
	sequence, err := c.takeLock(ctx, subject)
	if err != nil {
		return translate(err, "wait for other changes to end")
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), failoverTry)
		defer cancel()
		// A lock that stays runs out by itself.
		_, _ = c.callStream(ctx, "PURGE", lockStream.Name, streamRequest{Filter: subject, Sequence: sequence + 1})
	}()
	held, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return change(held)
}

func (c *Conn) takeLock(ctx context.Context, subject string) (sequence uint64, err error) {
	if err := c.ensureJournal(ctx, lockStream); err != nil {
		return 0, err
	}
	lock := &nats.Msg{Subject: subject, Header: nats.Header{jetstream.ExpectedLastSubjSeqHeader: {"0"}}}
	for {
		err = retryUnheard(func() error {
			stored := c.pipeline(ctx, []*nats.Msg{lock})[0]
			sequence = stored.Sequence
			return stored.err
		})
		if !isUnexpected(err) {
			break
		}
		if err = backend.Pause(ctx, lockPause); err != nil {
			break
		}
	}
	if err != nil {
		c.ensured.Delete(lockStream.Name)
	}
	return sequence, err
}
