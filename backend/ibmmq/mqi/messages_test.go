package mqi_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/mqmsg"
	"qdesk/backend/retry"
	"qdesk/codec/mq"
)

// fromBilling is a descriptor with an id and a context of its own.
func fromBilling() mq.Descriptor {
	md := mq.NewDescriptor()
	md.MsgID, md.Format = mq.ID{7}, mq.FormatString
	md.UserIdentifier, md.PutApplName, md.PutApplType, md.PutDate, md.PutTime = "billing", "invoicer", 6, "20200102", "03040506"
	return md
}

func TestMessagesLongerThanTheBuffer(t *testing.T) {
	for _, size := range []int{64 << 10, 64<<10 + 1, 10_000_000} {
		r, body := newRig(t, mqi.Config{}), strings.Repeat("0123456789", size/10+1)[:size]
		r.qm.Must(t, "ALTER QMGR MAXMSGL(104857600)", "ALTER QLOCAL(A) MAXMSGL(104857600)", "ALTER QLOCAL(B) MAXMSGL(104857600)")
		r.must(r.send("A", texts("first", body, "last")...)...)
		r.must(r.Relocate(t.Context(), "A", "B", r.browseA())...)
		r.wantBodies("B", "first", body, "last")
		r.receive("B")
		if got := r.receive("B"); string(got.Body) != body {
			t.Errorf("received %d bytes of %d", len(got.Body), size)
		}
	}
}

func TestSendFailures(t *testing.T) {
	r := newRig(t, mqi.Config{})
	r.qm.Must(t, "ALTER QLOCAL(A) MAXMSGL(5) MAXDEPTH(2)")
	errs := r.send("A", texts("a", "too long", "b", "full", "later")...)
	r.must(errs[0], errs[2])
	r.wantKind(backend.Invalid, errs[1])
	r.wantKind(backend.Failed, errs[3:]...)
	r.wantBodies("A", "a", "b")

	r.qm.Inject(mqtest.Fault{Verb: mqtest.VerbPut, Nth: 2, Reason: mq.ReasonBackedOut})
	r.wantKind(backend.Failed, r.send("B", texts("a", "b", "c")...)...)
	r.wantBodies("B")

	r.qm.Inject(mqtest.Fault{Verb: mqtest.VerbPut, Nth: 2, Reason: mq.ReasonSyncpointLimitReached})
	r.must(r.send("B", texts("a", "b", "c")...)...)
	r.wantBodies("B", "a", "b", "c")
}

func TestContextIsKeptOrRefused(t *testing.T) {
	for name, carry := range map[string]func(rig) []error{
		"send":     func(r rig) []error { return r.send("B", r.browseA()...) },
		"relocate": func(r rig) []error { return r.Relocate(r.Context(), "A", "B@"+mqtest.Name, r.browseA()) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mqi.Config{})
			r.qm.Put(t, "A", fromBilling(), []byte("a"))
			original := r.qm.Messages(t, "A")
			r.qm.Deny("B", mqtest.SetAllContext, mqtest.PassAllContext)
			refusal := carry(r)[0]
			r.wantKind(backend.Denied, refusal)
			if !strings.Contains(backend.Describe(refusal).Hint, "keep_context: false") {
				t.Errorf("the hint is %q", backend.Describe(refusal).Hint)
			}
			r.qm.AllowAll()
			r.must(carry(r)...)
			if got := r.qm.Messages(t, "B"); !reflect.DeepEqual(got, original) {
				t.Errorf("got %+v, want %+v", got, original)
			}

			r = newRig(t, mqi.Config{KeepContext: new(false)})
			r.qm.Put(t, "A", fromBilling(), []byte("a"))
			r.qm.Deny("B", mqtest.SetAllContext, mqtest.PassAllContext)
			r.must(carry(r)...)
			if got := r.qm.Messages(t, "B")[0].Descriptor; got.MsgID != fromBilling().MsgID || got.UserIdentifier == "billing" {
				t.Errorf("without context: %+v", got)
			}
		})
	}
}

func TestBrowseEndsOnAQueueThatGrows(t *testing.T) {
	for _, mayDisplay := range []bool{true, false} {
		r, seen := newRig(t, mqi.Config{}), 0
		r.qm.PutText(t, "A", "a", "b", "c")
		if !mayDisplay {
			r.qm.Deny("A", mqtest.Display, mqtest.Inquire)
		}
		for _, err := range r.Browse(t.Context(), "A") {
			r.must(err)
			r.qm.PutText(t, "A", "more")
			if seen++; seen > 3 {
				break
			}
		}
		if seen != 3 {
			t.Errorf("browsed %d of 3; may display: %t", seen, mayDisplay)
		}
	}
}

func TestRemoveTakesOnlyWhatWasBrowsed(t *testing.T) {
	r := newRig(t, mqi.Config{})
	remove := func(messages ...backend.Message) []error { return r.Remove(t.Context(), "A", messages) }
	r.qm.Put(t, "A", fromBilling(), []byte("browsed"))
	r.wantKind(backend.Invalid, remove(backend.Message{ID: mq.ID{}.String()}, backend.Message{}, backend.Message{ID: "xyz"})...)
	r.wantKind(backend.NotFound, remove(backend.Message{ID: fromBilling().MsgID.String()})...)
	browsed := r.browseA()

	urgent := fromBilling()
	urgent.Priority = 9
	r.qm.Put(t, "A", urgent, []byte("namesake"))
	r.must(remove(browsed...)...)
	r.wantKind(backend.NotFound, remove(browsed...)...)
	r.wantBodies("A", "namesake")

	r.qm.Put(t, "A", fromBilling(), []byte("third"))
	r.qm.Put(t, "A", fromBilling(), []byte("fourth"))
	all := r.browseA()
	r.must(remove(all[2])...)
	r.must(r.Relocate(t.Context(), "A", "B", all[1:2])...)
	r.wantKind(backend.NotFound, r.Relocate(t.Context(), "A", "B", all[1:])...)
	r.wantBodies("A", "namesake")
	r.wantBodies("B", "third")
}

func TestRelocateRevivesDeadLettersThatShareAnID(t *testing.T) {
	r, md := newRig(t, mqi.Config{}), fromBilling()
	header := mq.DeadLetter{Content: md.Content(), Reason: mq.ReasonQueueFull}.Bytes(md.Encoding, md.CCSID)
	md.Format = mq.FormatDead
	r.qm.Put(t, "A", md, slices.Concat(header, []byte("one")))
	r.qm.Put(t, "A", md, slices.Concat(header, []byte("two")))
	revived, _, err := mqmsg.Revive(r.browseA()[1])
	r.must(err)
	r.must(r.Relocate(t.Context(), "A", "B", []backend.Message{revived})...)
	r.wantBodies("B", "two")
	if left := r.qm.Messages(t, "A"); len(left) != 1 || !bytes.HasSuffix(left[0].Data, []byte("one")) {
		t.Errorf("left %+v", left)
	}
}

func TestHeldMessagesAreSettledSingly(t *testing.T) {
	r := newRig(t, mqi.Config{})
	r.qm.PutText(t, "A", "released", "confirmed", "held", "lost")
	released, confirmed, _, lost := r.receive("A"), r.receive("A"), r.receive("A"), r.receive("A")
	r.must(r.Confirm(t.Context(), "A", []string{confirmed.Receipt})...)
	r.must(r.Release(t.Context(), "A", []string{released.Receipt})...)
	r.wantKind(backend.NotFound, r.Confirm(t.Context(), "A", []string{released.Receipt})...)
	r.wantBodies("A", "released")
	r.qm.Inject(mqtest.Fault{Verb: mqtest.VerbCommit})
	r.wantKind(backend.Unknown, r.Confirm(t.Context(), "A", []string{lost.Receipt})...)
	r.must(r.Close())
	r.wantBodies("A", "released", "held", "lost")
	if n := r.qm.Connections(); n != 0 {
		t.Errorf("%d connections after Close", n)
	}
}

func TestHoldsAreLimited(t *testing.T) {
	r := newRig(t, mqi.Config{})
	r.qm.PutText(t, "A", slices.Repeat([]string{"a"}, 51)...)
	for range 50 {
		r.receive("A")
	}
	_, err := r.Receive(t.Context(), "A", backend.ReceiveOptions{Max: 1})
	r.wantKind(backend.Failed, err)
	r.wantBodies("A", "a")
}

// TestConnectionLostAtEveryVerb breaks each call in turn, before and after its work is done.
func TestConnectionLostAtEveryVerb(t *testing.T) {
	bodies := []string{"a", "b", "c"}
	for _, relocate := range []bool{false, true} {
		for _, verb := range []string{mqtest.VerbOpen, mqtest.VerbGet, mqtest.VerbPut, mqtest.VerbCommit, mqtest.VerbClose} {
			for step := range 12 {
				fault := mqtest.Fault{Verb: verb, Nth: step/2 + 1, After: step%2 == 1}
				t.Run(fmt.Sprint(relocate, verb, fault.Nth, fault.After), func(t *testing.T) {
					r := newRig(t, mqi.Config{Retry: retry.Policy{Mode: retry.InfiniteRetry}})
					r.qm.PutText(t, "A", bodies...)
					messages, before := r.browseA(), r.qm.Calls(verb)
					r.qm.Inject(fault)
					var errs []error
					if relocate {
						errs = r.Relocate(t.Context(), "A", "B", messages)
					} else {
						errs = r.send("B", messages...)
					}
					changeLost := (verb == mqtest.VerbPut || verb == mqtest.VerbCommit) && r.qm.Calls(verb)-before >= fault.Nth
					if slices.ContainsFunc(errs, func(err error) bool { return backend.KindOf(err) == backend.Unknown }) != changeLost {
						t.Errorf("outcomes %v; a change got no answer: %t", errs, changeLost)
					}
					r.must(r.Close())
					r.wantTruthful(bodies, errs, relocate)
				})
			}
		}
	}
}

// wantTruthful checks outcomes against where the messages are.
func (r rig) wantTruthful(bodies []string, errs []error, moved bool) {
	source, target := strings.Join(r.qm.Bodies(r.T, "A"), ""), strings.Join(r.qm.Bodies(r.T, "B"), "")
	for i, body := range bodies {
		arrived := strings.Count(target, body)
		if arrived > 1 || moved && arrived+strings.Count(source, body) != 1 {
			r.Errorf("%s is lost or repeated: A has %q, B has %q", body, source, target)
		}
		if backend.KindOf(errs[i]) != backend.Unknown && (errs[i] == nil) != (arrived == 1) {
			r.Errorf("%s has the outcome %v, and B has %q", body, errs[i], target)
		}
	}
}
