package actions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/mq"
)

func TestWhatWasStoredElsewhereIsPutPersistent(t *testing.T) {
	dump := filepath.Join(t.TempDir(), "dump")
	if err := os.WriteFile(dump, []byte(`{"body":"loaded"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, context := range []string{"mqi", "rest"} {
		m := newQueueManager(t)
		m.AWS.Seed("plain", 1)
		m.expect(m.run(context, "queue", "load", "B", dump), "")
		m.expect(m.run("aws", "queue", "move", "plain", "B", "to-context="+context), "")
		got := m.Messages(t, "B")
		if len(got) != 2 || got[0].Descriptor.Persistence != mq.Persistent || got[1].Descriptor.Persistence != mq.Persistent {
			t.Errorf("over %s, B has %+v", context, got)
		}
	}
}

func TestADestinationThatKeepsNothingIsRefused(t *testing.T) {
	m := newQueueManager(t)
	m.Must(t, "DEFINE QMODEL(M)", "DEFINE TOPIC(T) TOPICSTR('t')", "DEFINE QALIAS(AT) TARGET(T) TARGTYPE(TOPIC)")
	m.PutText(t, "B", "1", "2")
	for _, to := range []string{"M", "AT"} {
		m.expect(m.run("mqi", "queue", "move", "B", to), backend.Invalid)
		m.expect(m.run("rest", "queue", "move", "B", to, "lossy=true"), backend.Invalid)
	}
	if got := m.Bodies(t, "B"); len(got) != 2 {
		t.Errorf("B has %q", got)
	}
}

func TestMessagesThatShareAnIDAllArrive(t *testing.T) {
	for _, words := range [][]string{
		{"queue", "copy", "A", "line.fifo", "to-context=aws", "group=g"},
		{"queue", "move", "A", "line.fifo", "to-context=aws", "group=g"},
		{"queue", "get", "A", "max=3"},
	} {
		m := newQueueManager(t)
		twin := mq.NewDescriptor()
		twin.Format, twin.MsgID = mq.FormatString, mq.ID{7}
		for _, body := range []string{"one", "two", "two"} {
			m.Put(t, "A", twin, []byte(body))
		}
		m.expect(m.run("mqi", words...), "")
		arrived := append(m.AWS.Bodies("line.fifo"), m.shown...)
		if left := m.Bodies(t, "A"); !slices.Equal(arrived, []string{"one", "two", "two"}) || (len(left) > 0) != (words[1] == "copy") {
			t.Errorf("%s: %q arrived, and %q are left", words[1], arrived, left)
		}
	}
}

func TestTellingASenderOfDeliveryNeedsConsent(t *testing.T) {
	m := newQueueManager(t)
	m.PutText(t, "A", "silent")
	asks := func(words ...string) bool {
		prepared, err := m.prepare("mqi", words...)
		m.expect(err, "")
		return prepared.NeedsConfirmation() && strings.Contains(strings.Join(prepared.Warnings, " "), "told of delivery")
	}
	unasked, err := m.prepare("mqi", "queue", "move", "A", "B")
	m.expect(err, "")

	asking := mq.NewDescriptor()
	asking.Report, asking.ReplyToQ = 2048, "DLQ"
	m.Put(t, "A", asking, []byte("asks"))
	if !asks("queue", "move", "A", "B") || !asks("queue", "delete-messages", "A", "limit=2") || asks("queue", "copy", "A", "B") ||
		asks("queue", "move", "A", "B", "grep=silent") {
		t.Error("only what takes the asking message off its queue should ask")
	}
	// It came after this plan was made.
	m.expect(unasked.Run(t.Context(), false), backend.Partial)
	if reports, left := m.Bodies(t, "DLQ"), m.Bodies(t, "A"); len(reports) > 0 || !slices.Equal(left, []string{"asks"}) {
		t.Errorf("%d reports, and A has %q", len(reports), left)
	}
}

func TestAPlanSaysWhereDeadLettersGoAndWhichCannot(t *testing.T) {
	m := newQueueManager(t)
	dead := mq.NewDescriptor()
	dead.Format = mq.FormatDead
	for _, queue := range []string{"A", "GONE", "B", "A"} {
		header := mq.DeadLetter{Reason: 2053, DestQ: queue, Content: mq.NewDescriptor().Content()}
		m.Put(t, "DLQ", dead, header.Bytes(dead.Encoding, dead.CCSID))
	}
	m.PutText(t, "DLQ", "no header")
	prepared, err := m.prepare("mqi", "queue", "redrive", "DLQ")
	m.expect(err, "")
	told := prepared.Effect + " " + strings.Join(prepared.Warnings, " ")
	for _, want := range []string{"to A (2), B (1)", "1 message cannot go, and will stay: its queue is gone", "does not say which queue"} {
		if !strings.Contains(told, want) {
			t.Errorf("%q lacks %q", told, want)
		}
	}
}

func TestAMoveSaysWhatTheDestinationHasNoPlaceFor(t *testing.T) {
	m := newQueueManager(t)
	m.PutText(t, "A", "1", "2")
	m.expect(m.run("mqi", "queue", "move", "A", "plain", "to-context=aws"), "")
	const loss = "the MQ descriptor of 2 of the messages cannot go along"
	if plan, result := strings.Join(m.warnings, " "), strings.Join(m.notes, " "); !strings.Contains(plan, loss) || !strings.Contains(result, loss) {
		t.Errorf("the plan says %q, and the result %q", plan, result)
	}
}

func TestTwoMovesOffMQSendEachMessageOnce(t *testing.T) {
	m := newQueueManager(t)
	for i := range 60 {
		m.PutText(t, "A", fmt.Sprint(i))
	}
	var moves []*admin.Prepared
	for _, context := range []string{"mqi", "mqi2"} {
		prepared, err := m.prepare(context, "queue", "move", "A", "plain", "to-context=aws")
		m.expect(err, "")
		moves = append(moves, prepared)
	}
	var running sync.WaitGroup
	for _, move := range moves {
		running.Go(func() { _ = move.Run(t.Context(), true) }) // each falls short by what the other took
	}
	running.Wait()
	if arrived := m.AWS.Bodies("plain"); len(arrived) != 60 || len(m.Bodies(t, "A")) > 0 {
		t.Errorf("%d arrived, and %d are left", len(arrived), len(m.Bodies(t, "A")))
	}
}
