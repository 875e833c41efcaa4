package mqi_test

import (
	"context"
	"iter"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/codec/mq"
)

const baseObjectName = 2002

func (r rig) raiseFull(queue string) {
	md := mq.NewDescriptor()
	md.Format = mq.FormatEvent
	event := mq.PCF{
		Type: mq.PCFEvent, Version: 1, Command: 45, Control: mq.PCFLast, Reason: mq.ReasonQueueFull,
		Parameters: mq.Parameters{mq.StringParameter(baseObjectName, queue)},
	}
	r.qm.Put(r.T, mqtest.PerformanceEvents, md, event.Bytes(md.Encoding, md.CCSID))
}

// events returns a check of the next entry, and a way to stop reading.
func (r rig) events() (want func(name, words string), stop func()) {
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	next, stop := iter.Pull2(r.Events(ctx))
	r.Cleanup(func() { cancel(); stop() })
	return func(name, words string) {
		r.Helper()
		entry, err, _ := next()
		if err != nil || entry.Name != name || entry.Source != backend.SourceMQ || !strings.Contains(entry.Summary, words) {
			r.Fatalf("entry %+v (%v), want %s with %q", entry, err, name, words)
		}
	}, stop
}

func TestBrowsedEventsAreNeverRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, mqi.Config{})
	r.qm.Must(t, "DELETE QLOCAL(SYSTEM.ADMIN.LOGGER.EVENT)")
	r.qm.Deny(mqtest.ManagerEvents, mqtest.Browse)
	r.raiseFull("OLD")
	want, stop := r.events()
	want("EVENTS.UNAVAILABLE", "2035")
	want("EVENTS.UNAVAILABLE", "2085")
	want("EVENTS.STARTED", "browsing")
	r.raiseFull("FIRST")
	want("Q_FULL", "FIRST")

	r.qm.BreakConnections()
	r.raiseFull("MEANWHILE")
	want("EVENTS.INTERRUPTED", "2009")
	want("Q_FULL", "MEANWHILE")
	want("EVENTS.RESUMED", "")
	stop()

	r.qm.PutText(t, mqtest.PerformanceEvents, "no event")
	want, stop = r.events()
	want("EVENTS.UNREADABLE", mqtest.PerformanceEvents)
	stop()

	r.qm.AllowAll()
	r.Client = newClient(t, r.qm.Connect, mqi.Config{})
	want, _ = r.events()
	want("EVENTS.UNAVAILABLE", "LOGGER")
	want("EVENTS.STARTED", "")
	r.raiseFull("RESTARTED")
	want("Q_FULL", "RESTARTED")
	if left := r.qm.Bodies(t, mqtest.PerformanceEvents); len(left) != 5 {
		t.Errorf("%d of 5 events are left", len(left))
	}
}

func TestEventsAreConsumedOnRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, mqi.Config{Events: mqi.EventsGet})
	r.raiseFull("FIRST")
	r.raiseFull("SECOND")
	r.qm.Inject(mqtest.Fault{Verb: mqtest.VerbCommit})
	want, _ := r.events()
	want("Q_FULL", "FIRST")
	want("EVENTS.INTERRUPTED", "")
	want("Q_FULL", "SECOND")
	want("EVENTS.STARTED", "taking")
	r.wantBodies(mqtest.PerformanceEvents)
}

// TestForgettingEventsRepeatsNone reads enough events to make the reader walk the queue again.
func TestForgettingEventsRepeatsNone(t *testing.T) {
	t.Parallel()
	r := newRig(t, mqi.Config{})
	r.raiseFull("OLD")
	want, _ := r.events()
	want("EVENTS.STARTED", "")
	for range 10_010 {
		r.raiseFull("MANY")
	}
	for range 10_010 {
		want("Q_FULL", "MANY")
	}
	gets := r.qm.Calls(mqtest.VerbGet)
	go func() {
		backendtest.Within(time.Minute, func() bool { return r.qm.Calls(mqtest.VerbGet) >= gets+10_010 || t.Context().Err() != nil })
		r.raiseFull("LAST")
	}()
	want("Q_FULL", "LAST")
}
