package actions_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/codec/mq"
	"qdesk/messages/transfer"
)

// queueManager is one test queue manager under three contexts: mqi and mqi2 over the MQI, and rest.
// The context aws has the queues plain and line.fifo.
type queueManager struct {
	*mqtest.QueueManager
	AWS    *awstest.Server
	t      *testing.T
	core   *admin.Core
	counts transfer.Counts
	// warnings are those of the last plan.
	warnings []string

	mu           sync.Mutex
	notes, shown []string
}

func newQueueManager(t *testing.T) *queueManager {
	web := resttest.Start(t)
	web.Manager.Must(t, "DEFINE QLOCAL(A) DEFPSIST(YES)", "DEFINE QLOCAL(B)", "DEFINE QLOCAL(DLQ)")
	service := awstest.Start(t)
	service.SetMaxWait(20 * time.Millisecond)
	service.CreateQueue("plain", nil)
	service.CreateQueue("line.fifo", nil)
	drivers := []backend.Driver{ibmmq.DriverWith(web.Manager.Connect), aws.Driver}
	settings, err := config.Parse(strings.NewReader(fmt.Sprintf(`contexts:
  mqi: &mqi {type: ibmmq, queue_manager: %s, channel: OPS, connection: "127.0.0.1(1414)", reconnection_policy: NoRetry}
  mqi2: *mqi
  aws: %s
  rest: %s`, mqtest.Name, service.SettingsYAML(), web.Settings())), config.InHome(t.TempDir()), drivers)
	if err != nil {
		t.Fatal(err)
	}
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(drivers)})
	t.Cleanup(func() { _ = core.Close() })
	return &queueManager{QueueManager: web.Manager, AWS: service, t: t, core: core}
}

func (m *queueManager) Show(result admin.Result) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	messages, _ := admin.Items[backend.Message](result)
	for _, message := range messages {
		m.shown = append(m.shown, string(message.Body))
	}
	if counts, ok := admin.Items[transfer.Counts](result); ok {
		m.counts = counts[0]
	}
	return nil
}

func (m *queueManager) Note(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.notes = append(m.notes, text)
}

func (*queueManager) Progress(admin.Progress) {}

// prepare takes positional words, and flags as NAME=VALUE.
func (m *queueManager) prepare(context string, words ...string) (*admin.Prepared, error) {
	action, rest := m.core.Actions().Find(words)
	args := admin.Args{}
	rest = slices.DeleteFunc(rest, func(word string) bool {
		name, value, isFlag := strings.Cut(word, "=")
		if isFlag {
			args[name] = append(args[name], value)
		}
		return isFlag
	})
	if err := action.BindWords(rest, args); err != nil {
		return nil, err
	}
	return m.core.Prepare(m.t.Context(), admin.Request{Action: action, Caller: admin.LocalCaller(), Context: context, Args: args, Output: m})
}

func (m *queueManager) run(context string, words ...string) error {
	prepared, err := m.prepare(context, words...)
	if err != nil {
		return err
	}
	m.warnings = prepared.Warnings
	return prepared.Run(m.t.Context(), true)
}

func (m *queueManager) expect(err error, kind backend.Kind) {
	m.t.Helper()
	if backend.KindOf(err) != kind {
		m.t.Fatalf("got %q (%v), want %q", backend.KindOf(err), err, kind)
	}
}

func foreignDescriptor() mq.Descriptor {
	md := mq.NewDescriptor()
	md.Format, md.CCSID, md.Encoding, md.Priority, md.Persistence = mq.FormatString, 500, 785, 7, mq.Persistent
	md.CorrelID, md.ReplyToQ, md.ReplyToQMgr = mq.ID{9}, "ANSWERS", "FAR"
	md.UserIdentifier, md.PutApplName, md.PutApplType, md.PutDate, md.PutTime = "cics", "PAYROLL", 1, "20260102", "03040506"
	return md
}

func TestMQTransfersKeepDescriptorAndContext(t *testing.T) {
	m := newQueueManager(t)
	m.Put(t, "A", foreignDescriptor(), []byte{0xc8, 0x89})
	want := m.Messages(t, "A")
	dump := filepath.Join(t.TempDir(), "dump")

	m.expect(m.run("mqi", "queue", "move", "A", "B"), "")
	m.expect(m.run("mqi", "queue", "move", "B", "A", "to-context=mqi2"), "")
	m.expect(m.run("mqi", "queue", "dump", "A", dump), "")
	m.expect(m.run("mqi", "queue", "load", "B", dump), "")
	m.expect(m.run("mqi", "queue", "copy", "B", "DLQ"), "")
	for _, queue := range []string{"A", "B", "DLQ"} {
		if got := m.Messages(t, queue); !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %+v, want %+v", queue, got, want)
		}
	}
}

func TestDeadLettersAreReplayedWithoutTheirHeader(t *testing.T) {
	m := newQueueManager(t)
	original := foreignDescriptor()
	dead := original
	dead.Format = mq.FormatDead
	for _, queue := range []string{"A", "GONE", "B"} {
		header := mq.DeadLetter{Reason: 2053, DestQ: queue, DestQMgr: mqtest.Name, Content: original.Content()}
		original.MsgID = m.Put(t, "DLQ", dead, append(header.Bytes(dead.Encoding, dead.CCSID), queue...))
	}
	m.expect(m.run("rest", "queue", "redrive", "DLQ"), backend.Unsupported)
	m.expect(m.run("mqi", "queue", "redrive", "DLQ"), backend.Partial)
	want := []mqtest.Message{{Descriptor: original, Data: []byte("B")}}
	if got := m.Messages(t, "B"); !reflect.DeepEqual(got, want) || len(m.Messages(t, "A")) != 1 || len(m.Messages(t, "DLQ")) != 1 {
		t.Errorf("B has %+v, want %+v; counts %s", got, want, m.counts)
	}
}

func TestRESTMovesNeedLossyAndLeaveWhatTheyCannotRead(t *testing.T) {
	m := newQueueManager(t)
	m.Put(t, "A", mq.NewDescriptor(), []byte{0, 1})
	m.PutText(t, "A", "text")
	m.expect(m.run("rest", "queue", "move", "A", "B"), backend.Invalid)
	m.expect(m.run("rest", "queue", "dump", "A", filepath.Join(t.TempDir(), "dump")), backend.Invalid)
	m.expect(m.run("mqi", "queue", "move", "A", "B", "to-context=rest"), backend.Invalid)
	m.expect(m.run("rest", "queue", "move", "A", "B", "lossy=true"), backend.Partial)
	if a, b := m.Bodies(t, "A"), m.Bodies(t, "B"); !slices.Equal(a, []string{"\x00\x01"}) || !slices.Equal(b, []string{"text"}) {
		t.Errorf("A has %q and B %q", a, b)
	}
}

func TestAConnectionLostMidMoveLosesNothing(t *testing.T) {
	for _, to := range []string{"mqi", "mqi2"} {
		for _, verb := range []string{"MQGET", "MQPUT", "MQCMIT"} {
			for _, after := range []bool{false, true} {
				m := newQueueManager(t)
				m.PutText(t, "A", "1", "2", "3")
				m.Inject(mqtest.Fault{Verb: verb, Queue: map[string]string{"MQGET": "A", "MQPUT": "B"}[verb], After: after})
				err := m.run("mqi", "queue", "move", "A", "B", "to-context="+to)
				if err == nil || verb == "MQCMIT" && backend.KindOf(err) != backend.Unknown {
					t.Errorf("%s to %s, after %t: %s: %v", verb, to, after, backend.KindOf(err), err)
				}
				m.expect(m.run("mqi", "queue", "move", "A", "B", "to-context="+to), "")
				moved := m.Bodies(t, "B")
				slices.Sort(moved)
				if to == "mqi2" {
					moved = slices.Compact(moved) // only one connection can have one unit of work
				}
				if !slices.Equal(moved, []string{"1", "2", "3"}) || len(m.Bodies(t, "A")) > 0 {
					t.Errorf("%s to %s, after %t: B has %q", verb, to, after, moved)
				}
			}
		}
	}
}

func TestRESTSaysWhatTheTrashCannotKeep(t *testing.T) {
	m := newQueueManager(t)
	m.PutText(t, "A", "one", "two")
	id := fmt.Sprintf("%x", m.Messages(t, "A")[0].Descriptor.MsgID[:])
	for _, words := range [][]string{
		{"queue", "edit", "A", id, "new", "to=B", "to-context=mqi"},
		{"queue", "delete-messages", "A", "grep=two"},
	} {
		m.expect(m.run("rest", words...), "")
		if !strings.Contains(strings.Join(m.warnings, " "), "This loses") {
			t.Errorf("%q warns of %q", words, m.warnings)
		}
	}
}
