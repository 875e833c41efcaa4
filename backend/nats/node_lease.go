package nats

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/store"
)

// A lease is a record naming its host, plus the host's subscription. The server
// drops the subscription when the process dies, so death shows at once and a
// living host writes no heartbeats to the disk.
const (
	// hostAbsence is the time a host gets to subscribe again after the engine restarted.
	hostAbsence = time.Second
	// hostSilence is how long a host that is connected but frozen keeps its lease.
	hostSilence = 10 * time.Second
	// hostProbe is the pause between two looks at a host, or at one's own lease.
	hostProbe = 250 * time.Millisecond
)

// callHeader names a request. A probe that has it asks after that request, and
// gets it back if the host is not working on it: a server that died took the request or its answer.
const callHeader = "Qdesk-Call"

// hostSubject takes a host's requests. An empty request is a probe, and gets an empty reply.
func hostSubject(host store.NodeHost) string { return "qdesk.host." + host.ID }

type nodeLease struct {
	conn   *Conn
	name   string
	host   store.NodeHost
	bucket jetstream.KeyValue

	requests *nats.Subscription
	// answering is read-locked by every answer under way, and locked for good by Release.
	answering sync.RWMutex
	// calls holds the names of the requests being answered.
	calls     sync.Map
	lost      chan struct{}
	stopWatch context.CancelFunc
}

// ClaimNode takes a node's lease.
func (c *Conn) ClaimNode(ctx context.Context, claim store.NodeClaim) (store.NodeLease, error) {
	return c.takeLease(ctx, nodeBucket, claim)
}

// dutyBucket holds leases like those of nodes, where no listing of nodes finds them.
const dutyBucket = "qdesk_duties"

// ClaimLease takes a duty's lease.
func (c *Conn) ClaimLease(ctx context.Context, name string) (store.NodeLease, error) {
	return c.takeLease(ctx, dutyBucket, store.NodeClaim{
		Name: encodeName(name), Answer: func([]byte) []byte { return nil },
	})
}

func (c *Conn) takeLease(ctx context.Context, bucket string, claim store.NodeClaim) (store.NodeLease, error) {
	lease := &nodeLease{conn: c, name: claim.Name, host: claim.Host, lost: make(chan struct{})}
	lease.host.ID = rand.Text()
	// Subscribe first: a host that is named in the record must already answer.
	err := c.awaitConnection(ctx)
	if err != nil {
		return nil, directoryError(err)
	}
	lease.requests, err = c.subscribeNow(ctx, hostSubject(lease.host), func(request *nats.Msg) {
		lease.answer(request, claim.Answer)
	})
	if err != nil {
		return nil, directoryError(err)
	}
	lease.bucket, err = c.changeIdleNode(ctx, bucket, claim.Name, func(record *store.NodeRecord) {
		*record = store.NodeRecord{
			Name: claim.Name, Host: &lease.host, Machine: lease.host.Machine, Description: claim.Description,
		}
	})
	if err != nil {
		unsubscribe(ctx, lease.requests)
		return nil, err
	}
	ctx, lease.stopWatch = context.WithCancel(context.WithoutCancel(ctx))
	go lease.watch(ctx)
	return lease, nil
}

// answer drops a reply that cannot be sent: the caller then learns that the outcome is unknown.
func (l *nodeLease) answer(request *nats.Msg, answer func([]byte) []byte) {
	call := request.Header.Get(callHeader)
	if len(request.Data) == 0 || !l.answering.TryRLock() {
		reply := &nats.Msg{}
		if _, known := l.calls.Load(call); !known {
			reply.Header = request.Header
		}
		_ = request.RespondMsg(reply)
		return
	}
	l.calls.Store(call, true)
	go func() {
		defer l.answering.RUnlock()
		defer l.calls.Delete(call)
		_ = request.Respond(answer(request.Data))
	}()
}

func (l *nodeLease) watch(ctx context.Context) {
	for backend.Pause(ctx, hostProbe) == nil {
		// A wiped store loses the lease too: nobody could find this host again, even to stop it.
		if stored, err := l.conn.loadNode(ctx, l.bucket.Bucket(), l.name); err == nil && !l.holds(stored) {
			close(l.lost)
			return
		}
	}
}

func (l *nodeLease) holds(stored storedNode) bool {
	return stored.Host != nil && stored.Host.ID == l.host.ID
}

func (l *nodeLease) Lost() <-chan struct{} { return l.lost }

func (l *nodeLease) Release(ctx context.Context, ending store.NodeEnding) error {
	l.stopWatch()
	l.answering.Lock()
	defer unsubscribe(ctx, l.requests)
	stored, err := l.conn.loadNode(ctx, l.bucket.Bucket(), l.name)
	if err != nil || !l.holds(stored) {
		return err
	}
	stored.Host, stored.NodeEnding = nil, ending
	return l.conn.saveNode(ctx, l.bucket, stored)
}

// awaitHostGone returns nil once the host has been absent or silent for long enough to lose its lease.
func (c *Conn) awaitHostGone(ctx context.Context, name string, host store.NodeHost) error {
	for began := time.Now(); ; {
		_, err := c.probeHost(ctx, host, nil, hostSilence)
		switch {
		case err == nil:
			return &store.NodeTakenError{Name: name, Host: host}
		case ctx.Err() != nil:
			return backend.Errorf(backend.Unreachable, "%s has node %s and does not answer: %w", host, name, ctx.Err())
		case errors.Is(err, context.DeadlineExceeded):
			return nil
		case !errors.Is(err, nats.ErrNoResponders):
			return directoryError(err)
		case time.Since(began) >= hostAbsence:
			return nil
		}
		_ = backend.Pause(ctx, hostProbe) // the next probe tells of it
	}
}

func (c *Conn) probeHost(
	ctx context.Context, host store.NodeHost, call nats.Header, wait time.Duration,
) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return c.askHost(ctx, host, call, nil)
}

func (c *Conn) askHost(ctx context.Context, host store.NodeHost, call nats.Header, request []byte) (*nats.Msg, error) {
	msg := &nats.Msg{Subject: hostSubject(host), Header: call, Data: request}
	return guarded(ctx, c, msg.Subject, func(ctx context.Context) (*nats.Msg, error) {
		return c.nc.RequestMsgWithContext(ctx, msg)
	})
}

// CallNode sends one request to a host.
func (c *Conn) CallNode(ctx context.Context, host store.NodeHost, request []byte) ([]byte, error) {
	if err := c.awaitConnection(ctx); err != nil {
		return nil, translate(err, "call %s", host)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	reconnects, call := c.nc.Stats().Reconnects, nats.Header{callHeader: {rand.Text()}}
	go func() { giveUp(c.awaitAnswerLost(ctx, host, call, reconnects)) }()

	reply, err := c.askHost(ctx, host, call, request)
	switch {
	case err == nil && len(reply.Data) > 0:
		return reply.Data, nil
	case err == nil, errors.Is(err, nats.ErrNoResponders): // an empty reply comes from a host that is letting go
		return nil, backend.Errorf(backend.Unreachable, "%w", store.ErrNoHost)
	case errors.Is(err, nats.ErrMaxPayload):
		return nil, backend.Errorf(backend.Invalid, "the request takes %d bytes, and the engine carries at most %d",
			len(request), c.maxPayload())
	case backend.KindOf(err) == backend.Denied:
		return nil, translate(err, "call %s", host)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return nil, backend.Errorf(backend.Unknown, "no answer from %s: %w", host, err)
}

// awaitAnswerLost returns once no answer can be expected, so that a caller need not sit out its time limit.
func (c *Conn) awaitAnswerLost(ctx context.Context, host store.NodeHost, call nats.Header, reconnects uint64) error {
	// The first denial may have crossed the answer.
	for denials := 0; denials < 2; {
		if err := backend.Pause(ctx, hostProbe); err != nil {
			return err
		}
		if c.nc.Stats().Reconnects != reconnects {
			return errors.New("the connection to the engine broke")
		}
		reply, err := c.probeHost(ctx, host, call, hostProbe)
		if errors.Is(err, nats.ErrNoResponders) {
			return errors.New("it has gone")
		}
		if err == nil && reply.Header.Get(callHeader) != "" {
			denials++
		}
	}
	return errors.New("the request or its answer was lost on the way")
}
