package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

func TestOutageIsRetriedInOrderWithAWarning(t *testing.T) {
	r := newRig(t)
	r.down.Store(true)
	r.start("out", sender())
	r.start("in", listener(node.ConfirmOnSuccess, ""))
	r.send("1", "2", "3")
	r.awaitRetries(2)
	r.awaitEntry(backend.ClassWarn, "DESTINATION.RETRY")
	r.awaitHeld(3)
	if status := r.status("in"); status.State != node.Running || !strings.Contains(string(status.Error), "A.X 1 to queue to") {
		t.Errorf("status %+v", status)
	}

	r.down.Store(false)
	r.awaitQueue("to", "1", "2", "3")
	r.awaitHeld(0)
	if status := r.status("in"); status.Error != "" || status.Counter(node.CounterReceived).N != 3 {
		t.Errorf("status %+v", status)
	}
}

func TestAutoConfirmsBeforeTheMessageIsStored(t *testing.T) {
	r := newRig(t)
	r.down.Store(true)
	r.start("out", sender())
	r.start("in", listener(node.ConfirmAuto, ""))
	r.send("1", "poison", "3")
	r.awaitRetries(1)
	r.awaitHeld(2)

	r.down.Store(false)
	r.awaitQueue("to", "1", "3")
	r.awaitHeld(0)
	r.awaitTrash("node refused", "poison")
}

func TestOnSuccessHoldsARefusedMessageUntilItIsExpired(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	r.start("in", listener(node.ConfirmOnSuccess, "failed"))
	r.send("1", "poison", "3")
	r.awaitRetries(3)
	r.awaitQueue("to", "1")
	r.awaitQueue("failed", "poison")
	r.awaitHeld(2)

	_, err := r.nodes.Apply(t.Context(), "out", certified.Command{Op: certified.OpExpireMessages, Subject: "A.X", Seqno: 2})
	r.check(err)
	r.awaitQueue("to", "1", "3")
	r.awaitHeld(0)
}

func TestTroubleEndsWhenTheWholeBacklogIsExpired(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	r.start("in", listener(node.ConfirmOnSuccess, ""))
	r.send("poison")
	r.awaitRetries(1)
	_, err := r.nodes.Apply(t.Context(), "out", certified.Command{Op: certified.OpExpireMessages, Subject: "A.X", Seqno: 1})
	r.check(err)
	backendtest.Eventually(t, "the error to clear", func() bool { return r.status("in").Error == "" })
}

func TestOnSuccessAndFailureConfirmsWhatItDiverts(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	r.start("in", listener(node.ConfirmOnSuccessAndFailure, "failed"))
	r.send("1", "poison", "3")
	r.awaitQueue("to", "1", "3")
	r.down.Store(true)
	r.send("4")
	r.awaitQueue("failed", "poison", "4")
	r.awaitHeld(0)
	if why, _ := r.browse("failed")[0].Attribute(node.ErrorAttribute); !strings.Contains(why, "refuses it") {
		t.Errorf("the reason is %q", why)
	}
}

func TestCleanRestartsRepeatNothing(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	bodies := strings.Split(strings.Repeat("abcdefghij", 60), "")
	r.send(bodies...)
	for range 3 {
		hosted := r.start("in", listener(node.ConfirmOnSuccess, ""))
		backendtest.Eventually(t, "some work", func() bool {
			return r.status("in").Counter(node.CounterDelivered).N > 0 || r.status("out").Counter(node.CounterHeld) == backend.CountOf(0)
		})
		r.check(hosted.Stop())
	}
	r.start("in", listener(node.ConfirmOnSuccess, ""))
	r.awaitHeld(0)
	r.awaitQueue("to", bodies...)
}

func TestSourceKeepsWhatAFullLedgerRefuses(t *testing.T) {
	r := newRig(t)
	settings := sender()
	settings.From, settings.LedgerMaxBytes = &node.FromQueue{Queue: "from"}, 3000
	r.start("out", settings)
	var bodies []string
	for _, letter := range "abcde" {
		bodies = append(bodies, strings.Repeat(string(letter), 1000))
	}
	_, err := r.conn.Send(t.Context(), "from", messagesOf(bodies...))
	r.check(err)
	r.awaitEntry(backend.ClassWarn, "SOURCE.RETRY")
	r.awaitQueue("from", bodies[2:]...)

	r.start("in", listener(node.ConfirmOnSuccess, ""))
	r.awaitQueue("to", bodies...)
	r.awaitQueue("from")
}

func TestTopicDestinationFeedsAFileWhoseLastLineWasCutShort(t *testing.T) {
	r := newRig(t)
	file := filepath.Join(t.TempDir(), "messages.jsonl")
	r.check(os.WriteFile(file, []byte(`{"body":"cu`), 0o600))
	relay := listener(node.ConfirmOnSuccess, "")
	relay.To = &node.Destination{Topic: "B"}
	r.start("filer", node.Settings{Kind: node.Input, Subject: "B", To: &node.Destination{File: backend.Path(file)}})
	r.start("in", relay)
	r.start("out", sender())
	r.send("whole")
	var lines []string
	backendtest.Eventually(t, "a second line", func() bool {
		content, _ := os.ReadFile(file)
		lines = strings.Split(string(content), "\n")
		return len(lines) == 3
	})
	var message backend.Message
	r.check(message.UnmarshalJSON([]byte(lines[1])))
	if on, _ := message.Attribute(node.SubjectAttribute); string(message.Body) != "whole" || on != "B" || len(message.Attributes) != 1 {
		t.Errorf("the file has %s", lines[1])
	}
}

func TestSendTakesMessagesUpToItsLimit(t *testing.T) {
	r := newRig(t)
	r.start("out", sender())
	largest := strings.Repeat("\x00", node.MaxMessageBytes)
	outcomes := r.nodes.Send(t.Context(), "out", "A.X", messagesOf("small", largest, largest+"x", "never"))
	if len(outcomes) != 3 || outcomes[1].Sequence != "2" || backend.KindOf(outcomes[2].Err) != backend.Invalid {
		t.Fatalf("outcomes %+v", outcomes)
	}
	for message, err := range r.nodes.Held(t.Context(), "out", certified.Selection{Subject: "A.X", First: 2}) {
		r.check(err)
		if message.Sequence != "2" || string(message.Body) != largest {
			t.Errorf("the ledger holds number %s with %d bytes", message.Sequence, len(message.Body))
		}
	}
	r.awaitHeld(2)
}

func TestSettingsRefuseWhatCannotWork(t *testing.T) {
	for want, change := range map[string]func(*node.Settings){
		"needs a kind":               func(s *node.Settings) { s.Kind = "" },
		"not one of reliable":        func(s *node.Settings) { s.Delivery = "sure" },
		"needs a subject":            func(s *node.Settings) { s.Subject = "" },
		"needs a cm_name":            func(s *node.Settings) { s.CMName = "" },
		"cm_name needs delivery":     func(s *node.Settings) { s.Delivery = "" },
		"a key of output nodes":      func(s *node.Settings) { s.AddListeners = []string{"X"} },
		"needs somewhere to deliver": func(s *node.Settings) { s.To = nil },
		"needs a failure":            func(s *node.Settings) { s.Confirm = node.ConfirmOnSuccessAndFailure },
		"come back for ever":         func(s *node.Settings) { s.To = &node.Destination{Topic: "A.B"} },
	} {
		settings := listener("", "")
		change(&settings)
		if err := settings.Validate(); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
