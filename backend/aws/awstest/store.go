package awstest

import "time"

// stored is a message on a queue.
type stored struct {
	Message
	serial int64
	lane   *lane
	// receipt numbers the newest receive from this queue.
	receipt                                int
	firstReceivedAt, receivedAt, visibleAt time.Time
	readyPlace, hiddenPlace, agePlace      int
}

// lane holds messages that leave in order: a FIFO group, or all of a standard queue.
type lane struct {
	key        string
	ready      ordered[*stored]
	size, held int
	openPlace  int
}

// store keeps a queue's messages. Each is either ready in its lane, or hidden.
type store struct {
	fifo     bool
	bySerial map[int64]*stored
	lanes    map[string]*lane
	// open are the lanes that can be received from, oldest message first.
	open     ordered[*lane]
	hidden   ordered[*stored]
	byAge    ordered[*stored]
	inFlight int
	// changed is closed when a long poll should look again. It is nil while none waits.
	changed chan struct{}
}

func newStore(fifo bool) store {
	return store{
		fifo: fifo, bySerial: map[int64]*stored{}, lanes: map[string]*lane{},
		open: ordered[*lane]{
			less:  func(a, b *lane) bool { return a.ready.first().serial < b.ready.first().serial },
			place: func(l *lane) *int { return &l.openPlace },
		},
		hidden: ordered[*stored]{
			less:  func(a, b *stored) bool { return a.visibleAt.Before(b.visibleAt) },
			place: func(m *stored) *int { return &m.hiddenPlace },
		},
		byAge: ordered[*stored]{
			less:  func(a, b *stored) bool { return a.SentAt.Before(b.SentAt) },
			place: func(m *stored) *int { return &m.agePlace },
		},
	}
}

func (s *store) laneFor(group string) *lane {
	if !s.fifo {
		group = ""
	}
	if s.lanes[group] == nil {
		s.lanes[group] = &lane{key: group, ready: ordered[*stored]{
			less:  func(a, b *stored) bool { return a.serial < b.serial },
			place: func(m *stored) *int { return &m.readyPlace },
		}}
	}
	return s.lanes[group]
}

func (s *store) add(m *stored, now time.Time) {
	m.lane = s.laneFor(m.GroupID)
	m.lane.size++
	s.bySerial[m.serial] = m
	s.byAge.add(m)
	s.show(m, m.visibleAt, now)
}

func (s *store) remove(m *stored) {
	s.detach(m)
	s.byAge.remove(m)
	delete(s.bySerial, m.serial)
	if m.lane.size--; m.lane.size == 0 {
		delete(s.lanes, m.lane.key)
	}
	s.reopen(m.lane)
}

// show makes the message visible at the given time.
func (s *store) show(m *stored, at, now time.Time) {
	s.detach(m)
	m.visibleAt = at
	if at.After(now) {
		s.hidden.add(m)
		s.countHold(m, 1)
	} else {
		m.lane.ready.add(m)
	}
	s.reopen(m.lane)
}

// detach leaves the message neither ready nor hidden, and its lane closed until reopen.
func (s *store) detach(m *stored) {
	s.open.remove(m.lane)
	m.lane.ready.remove(m)
	if s.hidden.remove(m) {
		s.countHold(m, -1)
	}
}

// countHold skips a message that is hidden only by its delay.
func (s *store) countHold(m *stored, change int) {
	if !m.receivedAt.IsZero() {
		m.lane.held += change
		s.inFlight += change
	}
}

func (s *store) reopen(l *lane) {
	if l.ready.Len() > 0 && (!s.fifo || l.held == 0) {
		s.open.add(l)
	}
	s.wake()
}

func (s *store) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// settle drops what has outlived the retention, and ends the holds and delays that have run out.
func (s *store) settle(now time.Time, retention time.Duration) {
	for s.byAge.Len() > 0 && now.Sub(s.byAge.first().SentAt) >= retention {
		s.remove(s.byAge.first())
	}
	for s.hidden.Len() > 0 && !s.hidden.first().visibleAt.After(now) {
		s.show(s.hidden.first(), now, now)
	}
}

func (m *stored) isHeld() bool { return m.hiddenPlace > 0 && !m.receivedAt.IsZero() }

func (s *store) counts() Counts {
	return Counts{Visible: len(s.bySerial) - s.hidden.Len(), InFlight: s.inFlight, Delayed: s.hidden.Len() - s.inFlight}
}
