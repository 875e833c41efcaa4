package actions_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/codec/mq"
)

// withoutCommands is a queue manager on which nobody may run one.
func withoutCommands(t *testing.T) *queueManager {
	m := newQueueManager(t)
	m.Deny("*", mqtest.Display, mqtest.Administer)
	m.Deny(mqtest.CommandQueue, mqtest.Put)
	return m
}

func TestALoginThatMayRunNoCommandWorksWithMessages(t *testing.T) {
	for _, context := range []string{"mqi", "rest"} {
		m, dump := withoutCommands(t), filepath.Join(t.TempDir(), "dump")
		for _, words := range [][]string{
			{"queue", "put", "A", "one"}, {"queue", "browse", "A"}, {"queue", "triage", "A"}, {"queue", "dump", "A", dump, "lossy=true"},
			{"queue", "load", "A", dump}, {"queue", "copy", "A", "DLQ"}, {"queue", "move", "A", "B", "lossy=true"}, {"queue", "get", "B"},
		} {
			if err := m.run(context, words...); err != nil {
				t.Fatalf("%s over %s: %v", words, context, err)
			}
		}
		if a, b, copies := m.Bodies(t, "A"), m.Bodies(t, "B"), m.Bodies(t, "DLQ"); len(a) != 0 || len(b) != 1 || len(copies) != 2 {
			t.Errorf("over %s, A has %q, B %q and DLQ %q", context, a, b, copies)
		}
		m.expect(m.run(context, "queue", "browse", "NONE"), backend.NotFound)
		m.expect(m.run(context, "queue", "move", "B", "NONE", "lossy=true"), backend.NotFound)
		m.expect(m.run(context, "queue", "purge", "B"), backend.Denied)
		if left := m.Bodies(t, "B"); len(left) != 1 {
			t.Errorf("over %s, B has %q", context, left)
		}
	}
}

func deadLetterFor(m *queueManager, queue string) {
	dead := mq.NewDescriptor()
	dead.Format = mq.FormatDead
	header := mq.DeadLetter{Reason: 2053, DestQ: queue, DestQMgr: mqtest.Name, Content: mq.NewDescriptor().Content()}
	m.Put(m.t, "DLQ", dead, header.Bytes(dead.Encoding, dead.CCSID))
}

func TestADestinationThatCannotBeCheckedNeedsConsent(t *testing.T) {
	m := withoutCommands(t)
	m.PutText(t, "A", "one")
	deadLetterFor(m, "A")
	expect := func(wantWarning, wantConsent bool, context string, words ...string) {
		t.Helper()
		prepared, err := m.prepare(context, words...)
		m.expect(err, "")
		if warned := strings.Contains(strings.Join(prepared.Warnings, " "), "not known to keep"); warned != wantWarning || prepared.NeedsConfirmation() != wantConsent {
			t.Errorf("%s over %s: consent %v, with %q", words, context, prepared.NeedsConfirmation(), prepared.Warnings)
		}
	}
	expect(true, true, "rest", "queue", "move", "A", "B", "lossy=true")
	expect(true, false, "rest", "queue", "copy", "A", "B")
	expect(false, false, "mqi", "queue", "move", "A", "B")
	unasked, err := m.prepare("mqi", "queue", "redrive", "DLQ")
	m.expect(err, "")

	m.Deny("B", mqtest.Inquire)
	deadLetterFor(m, "B")
	expect(true, true, "mqi", "queue", "move", "A", "B")
	expect(true, true, "mqi", "queue", "redrive", "DLQ")
	// The dead letter for B came after this plan was made.
	m.expect(unasked.Run(t.Context(), false), backend.Partial)
	if got := m.Bodies(t, "B"); len(got) > 0 {
		t.Errorf("B has %q", got)
	}
}

func TestAliasesRemoteQueuesAndClusterQueuesAreDestinations(t *testing.T) {
	for _, context := range []string{"mqi", "rest"} {
		for _, start := range []func(*testing.T) *queueManager{newQueueManager, withoutCommands} {
			m := start(t)
			m.HostElsewhere("HOSTED", "QM3")
			m.Must(t, "DEFINE QALIAS(ALIAS) TARGET(B)", "DEFINE QLOCAL(QM2) USAGE(XMITQ)", "DEFINE QREMOTE(FAR) RNAME(IN) RQMNAME(QM2)",
				"DEFINE QALIAS(TO.HOSTED) TARGET(HOSTED)")
			// The cluster's queue is unknown at first, and can be displayed the second time.
			for _, to := range []string{"HOSTED", "HOSTED", "TO.HOSTED", "ALIAS", "FAR"} {
				m.PutText(t, "A", to)
				m.expect(m.run(context, "queue", "move", "A", to, "lossy=true"), "")
			}
			m.PutText(t, "A", "stays")
			m.expect(m.run(context, "queue", "move", "A", "TYPO", "lossy=true"), backend.NotFound)
			m.expect(m.run(context, "queue", "browse", "TYPO"), backend.NotFound)
			var depths []int
			for _, queue := range []string{"A", "B", "QM2", mqtest.ClusterTransmitQueue} {
				depths = append(depths, len(m.Bodies(t, queue)))
			}
			if !slices.Equal(depths, []int{1, 1, 1, 3}) {
				t.Errorf("over %s the depths are %v", context, depths)
			}
		}
	}
}

func TestRESTGivesTheWayRoundForDeadLetters(t *testing.T) {
	const way = "dmpmqmsg -m QM1 -i DLQ -f DLQ.dmp; then: qdesk queue triage --from-file DLQ.dmp; docs/runbooks.md"
	m, dump := newQueueManager(t), filepath.Join(t.TempDir(), "dump")
	deadLetterFor(m, "A")
	for _, words := range [][]string{
		{"queue", "browse", "DLQ"}, {"queue", "browse", "DLQ", "grep=order"}, {"queue", "triage", "DLQ"}, {"queue", "redrive", "DLQ"},
		{"queue", "dump", "DLQ", dump}, {"queue", "dump", "DLQ", dump, "lossy=true"}, {"queue", "move", "DLQ", "B", "lossy=true"},
	} {
		m.notes = nil
		if err := m.run("rest", words...); err != nil {
			m.notes = append(m.notes, backend.Describe(err).Hint)
		}
		if told := strings.Join(m.notes, "\n"); strings.Count(told, way) != 1 {
			t.Errorf("%s says %q", words, told)
		}
	}
}

func TestAScriptGoesNoFurtherThanALostAnswer(t *testing.T) {
	m, script := newQueueManager(t), filepath.Join(t.TempDir(), "script")
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("DEFINE QL(ONE)\r\nDEFINE QL(TWO)\r\nDEFINE QL(THREE)\r\n")
	m.expect(cmp.Or(err, os.WriteFile(script, []byte(text), 0o600)), "")
	m.Inject(mqtest.Fault{Verb: mqtest.VerbPut, Queue: mqtest.CommandQueue, Nth: 2, After: true})
	err = m.run("mqi", "mqsc", "file="+script, "keep-going=true")
	m.expect(err, backend.Unknown)
	if sent := m.Commands(); !slices.Equal(sent, []string{"DEFINE QL(ONE)", "DEFINE QL(TWO)"}) || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("it sent %q, and says %v", sent, err)
	}
}
