package host_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/store"
	"qdesk/codec/tibrv"
	"qdesk/messages/intake"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

func overridingSender(overrides node.Overrides) node.Settings {
	settings := sender()
	settings.From, settings.Failure, settings.Overrides = &node.FromQueue{Queue: "from"}, &node.Destination{Queue: "failure"}, overrides
	return settings
}

// putSteered puts a message on "from" for each line: a body, and then attributes as NAME=VALUE.
func (r *rig) putSteered(lines ...string) {
	r.Helper()
	_, err := intake.CreateMissing(r.Context(), r.conn, "from", false)
	r.check(err)
	for _, line := range lines {
		words := strings.Fields(line)
		message := backend.Message{Body: []byte(words[0])}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			message.Attributes = append(message.Attributes, backend.TextAttribute(name, value))
		}
		sent, err := r.conn.Send(r.Context(), "from", []backend.Message{message})
		r.check(err)
		r.check(sent[0].Err)
	}
}

func (r *rig) numbered(queue string) (lines []string) {
	for _, message := range r.browse(queue) {
		subject, _ := message.Attribute(node.SubjectAttribute)
		seqno, _ := message.Attribute(node.SeqnoAttribute)
		lines = append(lines, subject+":"+seqno)
	}
	return lines
}

func TestMessagesChooseTheirSubjectsAndKeepOrderAndNumbers(t *testing.T) {
	r := newRig(t)
	r.putSteered("1 rv_subject=A.EU.N", "2", "secret rv_subject=PAYROLL.X", "3 rv_subject=A.US.N", "reserved rv_subject=_RV.INFO.X",
		"wild rv_subject=A.*.N", "4 rv_subject=A.EU.N", "exchange rv_exchange=XMLToRVMessage", "field rv_field=F", "5 rv_subject=A.X")
	r.start("out", overridingSender(node.Overrides{Subjects: []string{"A.*.N"}}))
	r.awaitQueue("failure", "secret", "reserved", "wild", "exchange", "field")
	r.awaitHeld(5) // for a listener that has never run, on subjects that were never named
	r.start("in", listener("", ""))
	r.awaitQueue("to", "1", "2", "3", "4", "5")
	if got, want := r.numbered("to"), []string{"A.EU.N:1", "A.X:1", "A.US.N:1", "A.EU.N:2", "A.X:2"}; !slices.Equal(got, want) {
		t.Errorf("the listener got %v, want %v", got, want)
	}
	refused := r.browse("failure")[0]
	why, _ := refused.Attribute(node.ErrorAttribute)
	if kept, _ := refused.Attribute(node.SubjectAttribute); kept != "PAYROLL.X" || !strings.Contains(why, "PAYROLL.X") {
		t.Errorf("failure has the subject %q and the reason %q", kept, why)
	}
	for batch, err := range r.conn.ReadLog(r.Context(), store.LogQuery{}) {
		r.check(err)
		if logged := fmt.Sprint(batch.Entries); strings.Contains(logged, "PAYROLL") {
			t.Errorf("the log quotes an attribute: %s", logged)
		}
	}
}

func TestWithoutOverridesAttributesSteerNothing(t *testing.T) {
	r := newRig(t)
	r.putSteered("1 rv_subject=A.Y rv_exchange=BLOBToRVString rv_field=F")
	r.start("out", overridingSender(node.Overrides{}))
	r.start("in", listener("", ""))
	r.awaitQueue("to", "1")
	if got := r.numbered("to"); got[0] != "A.X:1" {
		t.Errorf("the listener got %v", got)
	}
}

func TestMessagesChooseTheirExchangeAndField(t *testing.T) {
	r := newRig(t)
	settings := overridingSender(node.Overrides{Exchanges: []node.Exchange{node.BLOBToRVBinary, node.NoExchange}, Fields: []string{"ALT"}})
	settings.Exchange, settings.Field = node.BLOBToRVString, "DATA"
	r.putSteered("a", "b rv_field=ALT", "c rv_exchange=blobtorvbinary", "clash rv_exchange=none rv_field=ALT", "d rv_exchange=none", "other rv_subject=A.Y")
	r.start("out", settings)
	r.awaitQueue("failure", "clash", "other")
	wire := func(field tibrv.Field) string {
		body, err := tibrv.Append(nil, tibrv.Message{field})
		r.check(err)
		return string(body)
	}
	var got []string
	for message, err := range r.nodes.Held(t.Context(), "out", certified.Selection{}) {
		r.check(err)
		got = append(got, string(message.Body))
		if _, kept := message.Attribute(node.ExchangeAttribute); kept {
			t.Errorf("number %s could steer the next node", message.Sequence)
		}
	}
	want := []string{wire(tibrv.String("DATA", "a")), wire(tibrv.String("ALT", "b")), wire(tibrv.Opaque("DATA", []byte("c"))), "d"}
	if !slices.Equal(got, want) {
		t.Errorf("the ledger holds %q, want %q", got, want)
	}
}

func TestAListenerAddedLaterCoversTheChosenSubjectsThatExist(t *testing.T) {
	r := newRig(t)
	settings := overridingSender(node.Overrides{Subjects: []string{"A.>"}})
	settings.AddListeners = nil
	r.putSteered("1 rv_subject=A.Y")
	first := r.start("out", settings)
	backendtest.Eventually(r, "the send", func() bool { return r.status("out").Counter(node.CounterSent).N == 1 })
	r.check(first.Stop())
	settings.AddListeners = []string{"IN"}
	r.putSteered("2 rv_subject=A.Y")
	r.start("out", settings)
	r.awaitHeld(1)
}
