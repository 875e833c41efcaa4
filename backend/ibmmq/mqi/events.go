package mqi

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

// EventMode says how the event queues are read.
type EventMode string

// The modes. The zero mode browses.
const (
	// EventsBrowse leaves events for the monitoring tools that consume them.
	EventsBrowse EventMode = "browse"
	// EventsGet consumes them, each once its entry has been handed over.
	EventsGet EventMode = "get"
	// EventsOff reads none.
	EventsOff EventMode = "off"
)

const (
	eventPoll = 500 * time.Millisecond
	// eventBatch keeps one busy queue from starving the others.
	eventBatch = 500
	// eventReopen is how often a queue that could not be read is tried again.
	eventReopen = time.Minute
	// eventSlack is how many consumed events may be remembered before the queue is walked again to forget them.
	eventSlack = 10_000
)

var eventQueues = []string{"QMGR", "PERFM", "CHANNEL", "CONFIG", "COMMAND", "LOGGER"}

// errReaderLeft ends the reading when the consumer of the entries has had enough.
var errReaderLeft = errors.New("nobody reads the events")

// eventMemory outlasts connections and calls of Events, so that no entry is repeated.
type eventMemory struct {
	// reading is held by the one call that uses the rest.
	reading sync.Mutex
	feeds   []*feed
	// announced is set once the start was reported, and away while an outage has been.
	announced, away bool
}

// feed is one event queue.
type feed struct {
	name string
	// seen is nil until the events that were there before us have been passed over.
	seen map[fingerprint]bool
	// earlier is seen as it was before the present walk of the queue began.
	earlier map[fingerprint]bool
	// walked is the size of seen at the end of the last walk.
	walked int
	// last is the event most recently got.
	last  fingerprint
	noted mq.Reason

	queue   verbs.Object
	move    verbs.GetFlags
	retryAt time.Time
}

// Events reads the event queues. Browsing starts behind the events that are
// there already, so that a restart repeats none; after an outage it catches up.
func (c *Client) Events(ctx context.Context) iter.Seq2[backend.Entry, error] {
	return func(yield func(backend.Entry, error) bool) {
		if c.config.Events == EventsOff {
			<-ctx.Done()
			return
		}
		if !c.events.reading.TryLock() {
			yield(backend.Entry{}, backend.Errorf(backend.Failed, "the events of this connection are being read already"))
			return
		}
		defer c.events.reading.Unlock()
		if c.events.feeds == nil {
			for _, kind := range eventQueues {
				c.events.feeds = append(c.events.feeds, &feed{name: "SYSTEM.ADMIN." + kind + ".EVENT"})
			}
		}
		r := eventReader{client: c, eventMemory: &c.events, yield: yield}
		if err := r.run(ctx); ctx.Err() == nil && !errors.Is(err, errReaderLeft) {
			yield(backend.Entry{}, explain(err, "read events"))
		}
	}
}

type eventReader struct {
	*eventMemory
	client  *Client
	session *session
	yield   func(backend.Entry, error) bool
}

func (r *eventReader) emit(entry backend.Entry) error {
	entry.Source = backend.SourceMQ
	if !r.yield(entry, nil) {
		return errReaderLeft
	}
	return nil
}

func (r *eventReader) note(class backend.Class, name, format string, args ...any) error {
	return r.emit(backend.Entry{Time: time.Now(), Class: class, Name: name, Summary: fmt.Sprintf(format, args...)})
}

func (r *eventReader) run(ctx context.Context) (err error) {
	for {
		// Any open shows that a connection from the pool still works.
		r.session, err = r.client.begin(ctx, "read events", func(s *session) error {
			if _, err := s.openQueue(ctx, r.feeds[0].name, verbs.OpenBrowse); isBroken(err) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
		err = r.follow(ctx)
		r.client.release(r.session)
		if !isBroken(err) {
			return err
		}
		if !r.away {
			r.away = true
			if err := r.note(backend.ClassWarn, "EVENTS.INTERRUPTED", "%v", explain(err, "lost the queue manager")); err != nil {
				return err
			}
		}
		if err := backend.Pause(ctx, eventPoll); err != nil {
			return err
		}
	}
}

// follow polls the queues on one connection, until something fails.
func (r *eventReader) follow(ctx context.Context) error {
	for _, f := range r.feeds {
		f.queue, f.retryAt = nil, time.Time{}
	}
	for {
		busy := false
		for _, f := range r.feeds {
			more, err := r.poll(ctx, f)
			if err = r.setAside(f, err); err != nil {
				return err
			}
			busy = busy || more
		}
		if err := r.announce(); err != nil {
			return err
		}
		if !busy {
			if err := backend.Pause(ctx, eventPoll); err != nil {
				return err
			}
		}
	}
}

func (r *eventReader) announce() error {
	wasAnnounced, wasAway := r.announced, r.away
	r.announced, r.away = true, false
	switch {
	case wasAway && wasAnnounced:
		return r.note(backend.ClassInfo, "EVENTS.RESUMED", "the queue manager is back")
	case wasAnnounced:
		return nil
	case r.client.config.Events == EventsGet:
		return r.note(backend.ClassInfo, "EVENTS.STARTED", "taking events off the event queues")
	}
	return r.note(backend.ClassInfo, "EVENTS.STARTED",
		"browsing the event queues for new events; older ones are not shown")
}

// setAside turns one queue's own failure into a note, made once.
func (r *eventReader) setAside(f *feed, err error) error {
	reason := verbs.ReasonOf(err)
	if reason == mq.ReasonNone || isBroken(err) {
		return err
	}
	f.retryAt = time.Now().Add(eventReopen)
	if f.noted == reason {
		return nil
	}
	f.noted = reason
	return r.note(backend.ClassWarn, "EVENTS.UNAVAILABLE", "%v", explain(err, "no events from "+f.name))
}

// poll reports whether the queue may have more.
func (r *eventReader) poll(ctx context.Context, f *feed) (more bool, err error) {
	if time.Now().Before(f.retryAt) {
		return false, nil
	}
	options, next := verbs.OpenBrowse, r.browseNext
	if r.client.config.Events == EventsGet {
		options, next = verbs.OpenInputShared, r.getNext
	}
	if f.queue == nil {
		queue, err := r.session.openQueue(ctx, f.name, options)
		if err != nil {
			return false, err
		}
		f.queue = queue
		f.rewind()
	}
	for n := 0; n < eventBatch || options == verbs.OpenBrowse && f.seen == nil; n++ {
		if err := next(ctx, f); isNoMessage(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *eventReader) getNext(ctx context.Context, f *feed) error {
	event, err := r.session.get(ctx, f.queue, mq.NewDescriptor(), verbs.GetOptions{Flags: verbs.GetSyncpoint})
	if err != nil {
		return err
	}
	// An event whose commit was lost comes again, and is then the first.
	if mark := event.fingerprint(); mark != f.last {
		f.last = mark
		if err := r.emit(entryOf(f.name, event)); err != nil {
			return err
		}
	}
	return r.session.commit(ctx)
}

func (r *eventReader) browseNext(ctx context.Context, f *feed) error {
	descriptor, err := r.session.peek(ctx, f.queue, f.move)
	if isNoMessage(err) {
		f.reachedEnd()
	}
	if err != nil {
		return err
	}
	f.move = verbs.GetBrowseNext
	mark := stored{descriptor: descriptor}.fingerprint()
	switch {
	case f.seen == nil:
		f.earlier[mark] = true
		return nil
	case f.seen[mark] || f.earlier[mark]:
		f.seen[mark] = true
		return nil
	}
	event, err := r.session.get(ctx, f.queue, mq.NewDescriptor(), verbs.GetOptions{Flags: verbs.GetBrowseUnderCursor})
	if isTaken(err) {
		return nil
	} else if err != nil {
		return err
	}
	f.seen[mark] = true
	return r.emit(entryOf(f.name, event))
}

// rewind starts a walk of the queue, at whose end only the events that are still there are remembered.
func (f *feed) rewind() {
	f.move = verbs.GetBrowseFirst
	if f.earlier == nil {
		f.earlier = map[fingerprint]bool{}
	}
	maps.Copy(f.earlier, f.seen)
	clear(f.seen)
}

func (f *feed) reachedEnd() {
	if f.seen == nil {
		f.seen = f.earlier
	}
	if f.earlier != nil {
		f.earlier, f.walked = nil, len(f.seen)
	}
	if len(f.seen) > 2*f.walked+eventSlack {
		f.rewind()
	}
}

func entryOf(queue string, message stored) backend.Entry {
	entry := backend.Entry{Time: message.descriptor.PutAt()}
	pcf, err := mq.ParsePCF(message.data, message.descriptor.CCSID)
	if err != nil {
		entry.Class, entry.Name = backend.ClassWarn, "EVENTS.UNREADABLE"
		entry.Summary = fmt.Sprintf("message %s on %s is not an event: %v", message.descriptor.MsgID, queue, err)
		return entry
	}
	event := mq.DescribeEvent(pcf)
	entry.Class, entry.Name, entry.Summary = backend.Class(event.Severity), event.Name, event.Summary
	for _, field := range event.Fields {
		entry.Fields.Add(field.Name, backend.Text(field.Value))
	}
	return entry
}
