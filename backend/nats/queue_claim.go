package nats

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

const (
	// claimHold is how long the claim of a qdesk that was killed keeps a queue's readers waiting.
	claimHold = 10 * time.Second
	// readerPatience is how long after a delivery a claim waits for the reader to be done with it.
	readerPatience = time.Second
	// clockDoubt is how far the clocks of two servers that lead a stream in turn may differ.
	clockDoubt = 100 * time.Millisecond
	// replicaPatience bounds the wait for the readers' replica to agree with the stream.
	replicaPatience = 3 * time.Second
)

// claim has a queue to itself for one batch. JetStream can hold a chosen message only by delivering
// all before it, which would hide those, count against them and change their order. So a claim pauses
// the readers instead, and keeps other claims out with the queue's lock. Both lapse by
// themselves, and are renewed while the claim lasts. Where a server cannot pause, see [Conn.pullBetweenClaims].
type claim struct {
	conn  *Conn
	queue string
	hold  time.Duration
	// readers and state are as they were once the readers had paused.
	readers *jetstream.ConsumerInfo
	state   jetstream.StreamState
	lock    *queueLock
	// pausedBefore is the end of a pause that somebody else had set, which stays.
	pausedBefore time.Time

	stopRenewing func()
	refusals     []error
}

// Claim sets browsed messages aside.
func (c *Conn) Claim(
	ctx context.Context, queue string, messages []backend.Message, options backend.ClaimOptions,
) (backend.Claim, error) {
	cl := &claim{conn: c, queue: queue, hold: cmp.Or(options.Hold, claimHold), stopRenewing: func() {}}
	var err error
	if cl.lock, err = c.lockQueue(ctx, queue, cl.hold); err != nil {
		return nil, queueError(err, "hold messages of", queue)
	}
	if cl.readers, err = c.queueReaders(ctx, queue, defaultLimits); err != nil {
		cl.lock.keep(ctx, time.Time{})
		return nil, err
	}
	if cl.readers.Paused && cl.readers.Config.PauseUntil.After(cl.lock.lapsedAt.Add(cl.hold)) {
		cl.pausedBefore = *cl.readers.Config.PauseUntil
	}
	err = cl.pause(ctx, c.Now().Add(cl.hold))
	if err == nil {
		cl.keepRenewing(ctx)
		cl.awaitDeliveries(ctx)
		err = cl.sortOnceSettled(ctx, messages, options.InFlight)
	}
	if err != nil {
		cl.release(ctx)
		return nil, queueError(err, "hold messages of", queue)
	}
	return cl, nil
}

// pause returns once the readers are known to be paused until then: a cluster answers before it has acted.
func (cl *claim) pause(ctx context.Context, until time.Time) error {
	if !canPause(cl.readers) {
		return nil
	}
	if until.Before(cl.pausedBefore) {
		until = cl.pausedBefore
	}
	if _, err := cl.conn.js.PauseConsumer(ctx, cl.readers.Stream, cl.readers.Name, until); err != nil {
		return err
	}
	for {
		readers, err := cl.conn.queueReaders(ctx, cl.queue, defaultLimits)
		if err != nil {
			return err
		}
		if set := cmp.Or(readers.Config.PauseUntil, &time.Time{}); set.Equal(until) {
			cl.readers = readers
			return nil
		}
		if err := backend.Pause(ctx, replicaLag/5); err != nil {
			return err
		}
	}
}

func (cl *claim) keepRenewing(ctx context.Context) {
	waiting, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped, renewal := make(chan struct{}), *cl
	go func() {
		defer close(stopped)
		for backend.Pause(waiting, cl.hold/4) == nil {
			// A renewal is not cut short, or it could land after the release.
			renewing, cancel := backend.Finishing(ctx, cl.hold)
			until := cl.conn.Now().Add(cl.hold)
			if renewal.lock.keep(renewing, until) {
				_ = renewal.pause(renewing, until) // the next round tries again
			}
			cancel()
		}
	}()
	cl.stopRenewing = func() {
		stop()
		<-stopped
	}
}

// sortOnceSettled gives a reader that has just taken some of the messages a moment to finish them or give them back.
func (cl *claim) sortOnceSettled(ctx context.Context, messages []backend.Message, takeInFlight bool) error {
	for {
		if !canPause(cl.readers) && !cl.lock.announce(ctx, cl.conn.Now().Add(cl.hold), cl.readers.Delivered.Consumer) {
			return backend.Errorf(backend.Failed, "the queue's lock could not be kept")
		}
		if err := cl.sort(ctx, messages, takeInFlight); err != nil {
			return err
		}
		last := cl.readers.Delivered.Last
		inFlight := slices.ContainsFunc(cl.refusals, func(err error) bool { return errors.Is(err, backend.ErrInFlight) })
		if !inFlight || last == nil || cl.readers.TimeStamp.Sub(*last) > readerPatience {
			return nil
		}
		if err := backend.Pause(ctx, replicaLag); err != nil {
			return err
		}
		readers, err := cl.conn.queueReaders(ctx, cl.queue, defaultLimits)
		if err != nil {
			return err
		}
		cl.readers = readers
	}
}

// sort finds which of the messages are gone, and which a reader has.
func (cl *claim) sort(ctx context.Context, messages []backend.Message, takeInFlight bool) error {
	state, err := cl.readState(ctx, messages)
	if err != nil {
		return err
	}
	cl.state, cl.refusals = state, make([]error, len(messages))
	var holds *holdJournal
	for i, message := range messages {
		sequence, _ := strconv.ParseUint(message.ID, 10, 64)
		// A queue that was deleted and made again gives the same numbers to later messages.
		if !cl.isStored(sequence) || message.SentAt.Before(cl.state.FirstTime.Add(-clockDoubt)) {
			cl.refusals[i] = backend.Errorf(backend.NotFound, "message %s is no longer on queue %q", message.ID, cl.queue)
		}
		if cl.refusals[i] != nil || takeInFlight || sequence > cl.readers.Delivered.Stream {
			continue
		}
		if holds == nil {
			if holds, err = cl.conn.readHolds(ctx, cl.readers, cl.state.FirstTime); err != nil {
				return err
			}
		}
		if holds.mayBeHeld(sequence) {
			cl.refusals[i] = backend.Errorf(backend.Invalid, "%w", backend.ErrInFlight)
		}
	}
	return nil
}

// readState lists the deleted messages: all, or if those are too many for a leaf node's link, the ones among messages.
func (cl *claim) readState(ctx context.Context, messages []backend.Message) (jetstream.StreamState, error) {
	state, err := cl.conn.streamState(ctx, cl.readers.Stream)
	if err != nil || !lacksDeleted(state) {
		return state, err
	}
	for _, message := range messages {
		sequence, _ := strconv.ParseUint(message.ID, 10, 64)
		_, err := cl.conn.leaderMessage(ctx, cl.readers.Stream, streamRequest{Sequence: max(sequence, 1)})
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			state.Deleted = append(state.Deleted, sequence)
		} else if err != nil {
			return state, err
		}
	}
	slices.Sort(state.Deleted)
	return state, nil
}

func (cl *claim) isStored(sequence uint64) bool {
	_, deleted := slices.BinarySearch(cl.state.Deleted, sequence)
	return cl.state.Msgs > 0 && sequence >= cl.state.FirstSeq && sequence <= cl.state.LastSeq && !deleted
}

func (cl *claim) Refusals() []error { return cl.refusals }

func (cl *claim) Settle(ctx context.Context, remove []backend.Message) (errs []error) {
	defer cl.release(ctx)
	// An old server's purge is not trusted with a part of a queue that is being read.
	if last, isHead := cl.head(remove); isHead && canPause(cl.readers) {
		// One request and one sync, where deletes take one of each for every message. Without the filter, a server
		// (2.15.3) whose cut leaves only deleted messages miscounts, and at the next cut drops messages behind it.
		cut := streamRequest{Filter: queueSubject(cl.queue), Sequence: last + 1}
		_, err := cl.conn.callStream(ctx, "PURGE", cl.readers.Stream, cut)
		errs = slices.Repeat([]error{translateChange(err, "remove messages from queue %q", cl.queue)}, len(remove))
	} else if len(remove) > 0 {
		errs = cl.conn.Remove(ctx, cl.queue, remove)
	}
	if len(remove) > 0 {
		cl.awaitRemoval(ctx, len(remove))
	}
	return errs
}

// head reports whether the messages are several, and all that the queue has up to the last of them.
func (cl *claim) head(messages []backend.Message) (last uint64, isHead bool) {
	next := cl.state.FirstSeq
	for _, message := range messages {
		for next <= cl.state.LastSeq && !cl.isStored(next) {
			next++
		}
		if message.ID != strconv.FormatUint(next, 10) {
			return 0, false
		}
		last, next = next, next+1
	}
	return last, len(messages) > 1
}

// awaitRemoval keeps the readers paused until their server has applied the removal, or it would deliver the
// messages still. Its count of those to come is then that of the leader's store. Puts add to it meanwhile, so
// if there are any, after a while it is enough that some of the removal shows.
func (cl *claim) awaitRemoval(ctx context.Context, removed int) {
	began := time.Now()
	cl.awaitReaders(ctx, func(stream jetstream.StreamState, readers *jetstream.ConsumerInfo, toCome int64) bool {
		delivered := int64(stream.Msgs) - toCome
		excess := max(int64(readers.NumPending)-toCome, 0) + max(int64(readers.NumAckPending)-delivered, 0)
		return excess == 0 ||
			excess < int64(removed) && stream.LastSeq > cl.state.LastSeq && time.Since(began) > replicaPatience/10
	})
}

// awaitDeliveries waits for a delivery that began before the pause. The readers' counts show it at once, but
// their position only when the replicas have it.
func (cl *claim) awaitDeliveries(ctx context.Context) {
	cl.awaitReaders(ctx, func(_ jetstream.StreamState, readers *jetstream.ConsumerInfo, toCome int64) bool {
		cl.readers = readers
		return int64(readers.NumPending) >= toCome &&
			uint64(readers.NumAckPending) <= readers.Delivered.Consumer-readers.AckFloor.Consumer
	})
}

// agreement compares a stream with its readers. toCome is the stream's count of undelivered messages.
type agreement func(stream jetstream.StreamState, readers *jetstream.ConsumerInfo, toCome int64) bool

// awaitReaders waits, where there are replicas, until the stream and its readers agree.
func (cl *claim) awaitReaders(ctx context.Context, agree agreement) {
	if cluster := cl.readers.Cluster; cluster == nil || len(cluster.Replicas) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	for {
		state, err := cl.conn.streamState(ctx, cl.readers.Stream)
		if err != nil {
			return
		}
		readers, err := cl.conn.queueReaders(ctx, cl.queue, defaultLimits)
		if err != nil || agree(state, readers, storedAfter(state, readers.Delivered.Stream)) {
			return
		}
	}
}

// storedAfter counts the messages behind a sequence number. Deleted ones that are not listed count too, which only
// makes a wait longer.
func storedAfter(state jetstream.StreamState, sequence uint64) int64 {
	first := max(sequence+1, state.FirstSeq)
	if state.Msgs == 0 || first > state.LastSeq {
		return 0
	}
	deletedBefore, _ := slices.BinarySearch(state.Deleted, first)
	return int64(state.LastSeq-first+1) - int64(len(state.Deleted)-deletedBefore)
}

// release lets the readers go on. If it fails, the claim lapses.
func (cl *claim) release(ctx context.Context) {
	tidy(ctx, cl.hold+answerTimeout, cl.resumeReaders)
}

func (cl *claim) resumeReaders(ctx context.Context) {
	cl.stopRenewing()
	ctx, cancel := context.WithTimeout(ctx, min(cl.hold, answerTimeout))
	defer cancel()
	// A claim that lapsed must not end the pause of the next.
	if !cl.lock.keep(ctx, cl.conn.Now().Add(cl.hold)) {
		return
	}
	if err := cl.pause(ctx, time.Time{}); err != nil {
		cl.conn.log.Debug("release a claim", "queue", cl.queue, "error", err)
		return
	}
	cl.lock.keep(ctx, time.Time{})
}
