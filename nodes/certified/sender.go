package certified

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/backend/store"
)

// The defaults of a [SenderConfig].
const (
	defaultMaxBytes        = 1 << 30
	defaultMemoryMaxBytes  = 128 << 20
	defaultNoResponseEvery = 10 * time.Second
	defaultAbsenceLimit    = 30 * time.Second
)

// SenderConfig describes a certified sender.
type SenderConfig struct {
	Name string
	// Memory ledgers end with the sender, and lose their messages with the engine.
	Memory bool
	// AddListeners and DisallowListeners are applied at every open. A subject with
	// wildcards stands for each that matches, present and future.
	AddListeners      []Agreement
	DisallowListeners []string
	// TimeLimit is how long a message is held unconfirmed, unless it has a limit of its own; 0 is for ever.
	TimeLimit time.Duration
	// MaxBytes is the ledger's size limit, the engine's overhead included; 0 is the default for its kind.
	MaxBytes int64
	// NoResponseEvery is how long a listener may confirm nothing of its backlog
	// before each DELIVERY.NO_RESPONSE; 0 is defaultNoResponseEvery.
	NoResponseEvery time.Duration
	// AbsenceLimit is how long the process of a listener that is not persistent
	// may be gone before its agreements end; 0 is defaultAbsenceLimit.
	AbsenceLimit time.Duration
	// Advise gets the advisories. It may be nil. It is called from several
	// goroutines, and must neither block nor call the sender.
	Advise func(backend.Entry)
}

// Validate checks the settings without any I/O.
func (c SenderConfig) Validate() error {
	if c.TimeLimit < 0 || c.MaxBytes < 0 || c.NoResponseEvery < 0 || c.AbsenceLimit < 0 {
		return backend.Errorf(backend.Invalid, "a time limit, size limit or interval of %s is negative", c.Name)
	}
	for _, name := range append([]string{c.Name}, c.DisallowListeners...) {
		if err := ValidateName(name); err != nil {
			return err
		}
	}
	for _, a := range c.AddListeners {
		if err := cmp.Or(ValidateName(a.Listener), validatePattern(a.Subject)); err != nil {
			return err
		}
		if slices.Contains(c.DisallowListeners, a.Listener) {
			return backend.Errorf(backend.Invalid, "the listener %s is both added and disallowed", a.Listener)
		}
	}
	return nil
}

// Sender holds a name and its ledger. Its methods may be called concurrently.
// It outlives engine restarts: a call during one fails, and a later one works.
type Sender struct {
	*presence
	config SenderConfig

	stopAnswering func()
	stopUpkeep    context.CancelFunc
	done          chan struct{}

	paused atomic.Pointer[pause]

	// turn guards all that follows. It is a channel so that a caller can give up waiting.
	turn chan struct{}
	*records
	// last is the log's last position.
	last     uint64
	counters map[string]*counter
	// stale is set when a write may or may not have happened. Nothing is
	// changed until the state has been read from the store again.
	stale bool
	// ended is why the sender does no more work.
	ended error
	// purged is the position through which the whole log is known to be empty.
	purged uint64
	// silent gives, by listener, since when it has confirmed nothing of its backlog.
	silent map[string]time.Time
	// absent gives, by transient listener, since when no process has held its name.
	absent map[string]time.Time
}

// counter is what a running sender knows of a subject beyond its record.
type counter struct {
	sent mark
	// sentAt is no earlier than the sending of sent.
	sentAt time.Time
	// gone is a position through which the log has no message of the subject.
	gone uint64
	// lingering is how far the subject was freed at the previous trim.
	lingering uint64
	// reported is the last message that an advisory has accounted for.
	reported mark
	// due is when the oldest message held, the one after position dueAfter, reaches its time limit.
	due      time.Time
	dueAfter uint64
}

// OpenSender takes the name and opens its ledger, making it if need be. If a
// live process holds the name, it changes nothing and fails with [ErrCollision].
func OpenSender(ctx context.Context, store store.LedgerStore, config SenderConfig) (*Sender, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if config.Memory {
		config.MaxBytes = cmp.Or(config.MaxBytes, defaultMemoryMaxBytes)
	}
	config.MaxBytes = cmp.Or(config.MaxBytes, defaultMaxBytes)
	config.NoResponseEvery = cmp.Or(config.NoResponseEvery, defaultNoResponseEvery)
	config.AbsenceLimit = cmp.Or(config.AbsenceLimit, defaultAbsenceLimit)
	s := &Sender{
		presence: &presence{adviser{config.Advise}, store, config.Name, senderAddress(config.Name), newHolder()},
		config:   config, records: newRecords(store, config.Name),
		done: make(chan struct{}), turn: make(chan struct{}, 1), silent: map[string]time.Time{},
	}
	if err := s.open(ctx); err != nil {
		return nil, fmt.Errorf("open the ledger of %s: %w", config.Name, err)
	}
	upkeep, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stopUpkeep = stop
	go s.keepUp(upkeep)
	return s, nil
}

// closeTimeout bounds the tidying at Close, which the next open would do anyway.
const closeTimeout = 3 * time.Second

// Close gives up the name. A file ledger stays, and listeners go on reading it.
func (s *Sender) Close() error {
	s.stopUpkeep()
	<-s.done
	defer s.stopAnswering()
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.ended != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := s.refresh(ctx)
	switch {
	case err != nil:
	case s.config.Memory:
		err = s.wipe(ctx, "the memory ledger ended")
	default:
		err = s.trim(ctx, true)
	}
	s.ended = ErrClosed
	return err
}

// Done is closed when the sender has been closed, or has lost its name to another process.
func (s *Sender) Done() <-chan struct{} { return s.done }

// Err says why Done was closed.
func (s *Sender) Err() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	return s.ended
}

// exclusively runs work alone, unless the sender has ended.
func (s *Sender) exclusively(ctx context.Context, work func() error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.turn }()
	if s.ended != nil {
		return s.ended
	}
	return work()
}

// freshly runs work alone, with the listeners' latest confirmations read.
func (s *Sender) freshly(ctx context.Context, work func() error) error {
	return s.exclusively(ctx, func() error {
		if err := s.refresh(ctx); err != nil {
			return err
		}
		return work()
	})
}

// refresh reads what others have written, and everything if the state is stale.
func (s *Sender) refresh(ctx context.Context) error {
	if err := s.syncWith(ctx, s.observe); err != nil {
		return err
	}
	if s.head.Holder != s.holder {
		s.ended = s.collide(s.head.Holder)
		return s.ended
	}
	if s.stale {
		return s.load(ctx)
	}
	return nil
}

// observe takes a record in, and reports it if it is a listener's progress.
func (s *Sender) observe(record store.LedgerRecord) error {
	a, isConfirmation := confirmedIn(record)
	if !isConfirmation || !s.agreed(a) {
		return s.apply(record)
	}
	before := s.settled(a)
	if err := s.apply(record); err != nil {
		return err
	}
	if progress := between(a.Subject, before, s.settled(a)); progress.Messages > 0 {
		delete(s.silent, a.Listener)
		if !s.confirmations[a].Cancelled {
			s.deliveryConfirm(a.Listener, progress)
		}
	}
	return nil
}

// write stores records and takes them in. After a failure some may be stored and others not.
func (s *Sender) write(ctx context.Context, changes ...store.LedgerRecord) error {
	if err := s.ledger.Write(ctx, changes); err != nil {
		s.stale = true
		return err
	}
	var failed error
	for _, record := range changes {
		failed = errors.Join(failed, s.apply(record))
	}
	return failed
}

// changeHead returns the head record after a change, to be written.
func (s *Sender) changeHead(change func(*head)) store.LedgerRecord {
	changed := s.head
	changed.Disallowed, changed.Registrations = slices.Clone(changed.Disallowed), slices.Clone(changed.Registrations)
	change(&changed)
	return store.LedgerRecord{Key: headKey, Value: encode(changed), Revision: s.headRevision, Guarded: true}
}
