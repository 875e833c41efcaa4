package certified

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// pollEvery is how often a listener looks at the ledgers when no copy prompts it to.
const pollEvery = 500 * time.Millisecond

// ListenerConfig describes a certified listener.
type ListenerConfig struct {
	Name    string
	Pattern string
	// RequestOld takes up what was held for the name before this open. Without it that backlog is given up.
	RequestOld bool
	// Memory listeners start out knowing no sender. Unless they request old
	// messages they are transient: their agreements end with their process.
	Memory bool
	// Leased says that the caller holds a lease on the name, so a holder that does not answer is passed over.
	Leased bool
	// Advise is as in [SenderConfig].
	Advise func(backend.Entry)
	// Overflow takes the uncertified messages that find no room to wait for Next. Without it they are dropped.
	Overflow func([]Delivery)
}

// Validate checks the settings without any I/O.
func (c ListenerConfig) Validate() error {
	return cmp.Or(ValidateName(c.Name), validatePattern(c.Pattern))
}

func (c ListenerConfig) transient() bool { return c.Memory && !c.RequestOld }

// Delivery is a message as a listener gets it.
type Delivery struct {
	// ID is the same each time that this message comes, and is no other's, even after numbering restarts.
	ID      string
	Subject string
	// Sender is empty for a message of a plain publisher.
	Sender string
	// Seqno is 0 unless the message is certified.
	Seqno     uint64
	Certified bool
	Message   backend.Message

	mark mark
}

func certifiedDelivery(m store.LedgerMessage) Delivery {
	id := m.Message.DedupID
	m.Message.DedupID = "" // the sender's, not the message's own
	if id == "" {          // a ledger may hold messages that were stored without one
		id = fmt.Sprint(m.Subject, m.Label)
	}
	return Delivery{
		ID: id, Subject: m.Subject, Sender: m.Label.Sender, Seqno: m.Label.Seqno, Certified: true,
		Message: m.Message, mark: markOf(m.Label),
	}
}

// Listener receives on a pattern under a name. One goroutine calls Next and
// Confirm; the other methods may be called from any. It discovers senders and
// registers with them inside Next.
type Listener struct {
	*presence
	config        ListenerConfig
	copies        *copies
	overhearing   store.Listening
	stopAnswering func()
	closed        context.Context
	close         context.CancelFunc
	background    sync.WaitGroup

	// mu guards all that follows. Next does not hold it while it waits.
	mu        sync.Mutex
	upstreams map[string]*upstream
	// lastServed is the sender of the last batch. The next is another's, if any has one.
	lastServed string
	polled     time.Time
}

// OpenListener takes the name and starts listening. Senders that are running
// and already have a matching subject certify from the moment it returns. If a
// live process holds the name, it fails with [ErrCollision].
func OpenListener(ctx context.Context, store store.LedgerStore, config ListenerConfig) (*Listener, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	l := &Listener{
		presence: &presence{adviser{config.Advise}, store, config.Name, listenerAddress(config.Name), newHolder()},
		config:   config, copies: newCopies(), upstreams: map[string]*upstream{},
	}
	l.closed, l.close = context.WithCancel(context.Background())
	if err := l.open(ctx); err != nil {
		l.release()
		return nil, fmt.Errorf("listen on %s as %s: %w", config.Pattern, config.Name, err)
	}
	l.background.Go(l.passOnExcess)
	return l, nil
}

func (l *Listener) open(ctx context.Context) (err error) {
	if err := l.checkFree(ctx); err != nil && (!l.config.Leased || errors.Is(err, ErrCollision)) {
		return err
	}
	if l.stopAnswering, err = l.serve(ctx, unknownQuestion); err != nil {
		return err
	}
	if l.overhearing, err = l.store.Overhear(ctx, l.config.Pattern, l.copies.hear); err != nil {
		return err
	}
	if err := l.discover(ctx); err != nil {
		return err
	}
	for _, up := range l.upstreams {
		err := up.refresh(ctx)
		if err == nil && !l.config.RequestOld {
			err = up.giveUpBacklog(ctx)
		}
		if err != nil {
			return err
		}
		up.register(ctx)
	}
	return nil
}

func (l *Listener) release() {
	l.close()
	if l.overhearing != nil {
		_ = l.overhearing.Close() // fails only when the connection is gone, and the subscription with it
	}
	if l.stopAnswering != nil {
		l.stopAnswering()
	}
}

// Close gives up the name. Senders go on holding messages for it, except as [ListenerConfig.Memory] says.
func (l *Listener) Close() error {
	if l.closed.Err() != nil {
		return nil
	}
	l.close()
	defer l.release()
	l.background.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.config.transient() {
		return nil
	}
	var failed error
	for name, up := range l.upstreams {
		if len(up.certified) > 0 {
			_, err := ask(context.Background(), l.store, senderAddress(name), question{
				Verb: verbCancel, Listener: l.config.Name, Pattern: l.config.Pattern,
			})
			if backend.KindOf(err) != backend.NotFound {
				failed = errors.Join(failed, err)
			}
		}
	}
	return failed
}

// Dropped counts the plain copies that came faster than Next and Overflow took them. It costs no certified message.
func (l *Listener) Dropped() int64 { return l.copies.dropped.Load() }

// Gaps counts the times that plain copies were missed, as in an engine restart. They cost no certified message either.
func (l *Listener) Gaps() backend.Gaps { return l.overhearing.Gaps() }

// Next waits for a batch of deliveries, in the order they were sent. Certified
// ones that were not confirmed come again at once, ahead of their sender's later
// ones, for as long as it holds them: the caller paces its retries. Uncertified ones come
// once. Next waits out an engine restart; after any error but [ErrClosed] and
// the context's, it may be called again.
func (l *Listener) Next(ctx context.Context) ([]Delivery, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.closed, cancel)()
	for {
		batch, more, err := l.collect(ctx)
		switch kind := backend.KindOf(err); {
		case l.closed.Err() != nil:
			return nil, ErrClosed
		case len(batch) > 0:
			return batch, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && kind != backend.Unreachable && kind != backend.Unknown:
			return nil, err
		case more:
			continue
		}
		select {
		case <-ctx.Done():
		case <-l.copies.arrived:
		case <-time.After(pollEvery):
		}
	}
}

// collect returns what there is to deliver now, and whether to look again at once.
func (l *Listener) collect(ctx context.Context) (batch []Delivery, more bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.polled) >= pollEvery {
		err = l.discover(ctx)
	}
	for _, name := range l.copies.takeActive() {
		l.upstream(name).due = true
	}
	var certified []Delivery
	for _, up := range l.inTurn() {
		if !up.due && len(up.outstanding) == 0 {
			continue
		}
		var readErr error
		certified, readErr = up.read(ctx)
		err, more = cmp.Or(err, readErr), more || readErr == nil && up.due
		if len(certified) > 0 {
			l.lastServed = up.name
			break
		}
	}
	// Copies go first: those that are delivered came before the agreement began.
	batch, copyErr := l.uncertified(ctx)
	if copyErr != nil {
		return batch, false, copyErr
	}
	return append(batch, certified...), more, err
}

// uncertified returns the plain copies that no agreement covers.
func (l *Listener) uncertified(ctx context.Context) ([]Delivery, error) {
	var batch []Delivery
	heard := l.copies.take()
	for i, message := range heard {
		if sender := message.Label.Sender; sender != "" {
			covered, err := l.upstream(sender).covers(ctx, message)
			if err != nil {
				l.copies.putBack(heard[i:])
				return batch, err
			}
			if covered {
				continue
			}
		}
		batch = append(batch, uncertifiedDelivery(message))
	}
	return batch, nil
}

// discover finds ledgers, also those of stopped senders, and makes each due for a look.
func (l *Listener) discover(ctx context.Context) error {
	l.polled = time.Now()
	names, err := l.store.LedgerNames(ctx, headKey)
	for _, name := range names {
		l.upstream(name).due = true
	}
	return err
}

func (l *Listener) upstream(sender string) *upstream {
	if l.upstreams[sender] == nil {
		l.upstreams[sender] = newUpstream(l, sender)
	}
	return l.upstreams[sender]
}

// inTurn returns the upstreams, starting after the one served last, so that a busy one starves no other.
func (l *Listener) inTurn() []*upstream {
	names := slices.Sorted(maps.Keys(l.upstreams))
	next := slices.Index(names, l.lastServed) + 1
	upstreams := make([]*upstream, len(names))
	for i := range names {
		upstreams[i] = l.upstreams[names[(next+i)%len(names)]]
	}
	return upstreams
}

// Confirm tells the senders, durably, that these deliveries of the last batch
// are dealt with. Uncertified ones are ignored. A subject's messages are
// confirmed in order: to pass over one is Invalid, and confirms nothing. After
// a failure Confirm may be called again; otherwise Next repeats the deliveries.
func (l *Listener) Confirm(ctx context.Context, deliveries ...Delivery) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Err() != nil {
		return ErrClosed
	}
	bySender := map[string][]Delivery{}
	for _, delivery := range deliveries {
		if delivery.Certified {
			bySender[delivery.Sender] = append(bySender[delivery.Sender], delivery)
		}
	}
	for sender, confirmed := range bySender {
		if err := l.upstream(sender).confirm(ctx, confirmed); err != nil {
			return fmt.Errorf("confirm to %s: %w", sender, err)
		}
	}
	return nil
}
