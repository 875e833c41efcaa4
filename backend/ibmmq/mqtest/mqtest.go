// Package mqtest is an in-process queue manager for tests. It is our reading of
// MQ's rules and reason codes, not MQ. It has no network, converts no data,
// keeps message properties only as the RFH2 they came in, moves nothing over its
// channels, knows no selector but a bound on the priority, and shows every attribute
// whichever ones a DISPLAY asks for.
package mqtest

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"qdesk/codec/mq"
)

// Name is the queue manager's name.
const Name = "QM1"

// Queues that every new queue manager has.
const (
	CommandQueue      = "SYSTEM.ADMIN.COMMAND.QUEUE"
	ModelQueue        = "SYSTEM.DEFAULT.MODEL.QUEUE"
	DeadLetterQueue   = "SYSTEM.DEAD.LETTER.QUEUE"
	ManagerEvents     = "SYSTEM.ADMIN.QMGR.EVENT"
	PerformanceEvents = "SYSTEM.ADMIN.PERFM.EVENT"
	ChannelEvents     = "SYSTEM.ADMIN.CHANNEL.EVENT"
)

// QueueManager is safe for concurrent use.
type QueueManager struct {
	mu sync.Mutex
	// changed wakes the gets that wait.
	changed *sync.Cond

	attrs attributes
	// objects is by family (queue, topic, sub or channel), then by name.
	// The cluster's queues are hosted, and once known qcluster.
	objects  map[string]map[string]*object
	conns    []*conn
	sequence uint64
	stopped  bool
	started  time.Time

	logins   map[string]string
	denied   []profile
	granted  map[string][]profile
	faults   []*Fault
	calls    map[string]int
	commands []string
}

// New starts a queue manager with the usual SYSTEM objects. As in MQ, it has no
// DEADQ, and monitoring and events are off until ALTER QMGR turns them on.
func New(t testing.TB) *QueueManager {
	m := &QueueManager{
		started: time.Now(), attrs: maps.Clone(defaults["qmgr"]),
		objects: map[string]map[string]*object{
			"queue": {}, "topic": {}, "sub": {}, "channel": {}, "hosted": {}, "qcluster": {},
		},
		logins: map[string]string{}, granted: map[string][]profile{}, calls: map[string]int{},
	}
	m.changed = sync.NewCond(&m.mu)
	for _, name := range []string{
		CommandQueue, DeadLetterQueue, ManagerEvents, PerformanceEvents, ChannelEvents, "SYSTEM.ADMIN.CONFIG.EVENT",
		"SYSTEM.ADMIN.COMMAND.EVENT", "SYSTEM.ADMIN.LOGGER.EVENT", "SYSTEM.DEFAULT.LOCAL.QUEUE",
	} {
		m.create("qlocal", name)
	}
	m.create("qalias", "SYSTEM.DEFAULT.ALIAS.QUEUE")
	m.create("qremote", "SYSTEM.DEFAULT.REMOTE.QUEUE")
	m.create("qmodel", ModelQueue)
	m.create("qmodel", "SYSTEM.MQSC.REPLY.QUEUE").attrs["deftype"] = "PERMDYN"
	m.create("topic", "SYSTEM.BASE.TOPIC")
	m.create("topic", "SYSTEM.DEFAULT.TOPIC")
	m.create("channel", "SYSTEM.DEF.SVRCONN").attrs["chltype"] = "SVRCONN"
	t.Cleanup(m.Stop)
	return m
}

// lock is used as defer m.lock()(). Any change may be what a get waits for.
func (m *QueueManager) lock() (unlock func()) {
	m.mu.Lock()
	return func() {
		m.changed.Broadcast()
		m.mu.Unlock()
	}
}

func (m *QueueManager) next() uint64 {
	m.sequence++
	return m.sequence
}

// Must runs MQSC commands, uncounted and with full authority, and fails the test on a refusal.
func (m *QueueManager) Must(t testing.TB, commands ...string) {
	t.Helper()
	defer m.lock()()
	for _, text := range commands {
		for _, item := range m.interpretText(text) {
			if item.Reason != 0 {
				t.Fatalf("%s: reason %d: %v", text, item.Reason, item.Lines)
			}
		}
	}
}

// Message is a stored message.
type Message struct {
	Descriptor mq.Descriptor
	Data       []byte
}

// Put stores a message on a local queue whatever its inhibits and limits. It keeps the
// descriptor, filling in only a missing id, a missing context and the queue's defaults.
func (m *QueueManager) Put(t testing.TB, queue string, md mq.Descriptor, data []byte) mq.ID {
	t.Helper()
	defer m.lock()()
	q := m.must(t, "queue", queue)
	if md.MsgID == (mq.ID{}) {
		md.MsgID = m.newID()
	}
	if md.PutDate == "" {
		setContext(&md, defaultUser)
	}
	q.insert(m.newMessage(withDefaults(md, q.attrs), bytes.Clone(data)))
	return md.MsgID
}

// PutText stores one MQSTR message for each body, and returns their ids.
func (m *QueueManager) PutText(t testing.TB, queue string, bodies ...string) (ids []mq.ID) {
	t.Helper()
	md := mq.NewDescriptor()
	md.Format = mq.FormatString
	for _, body := range bodies {
		ids = append(ids, m.Put(t, queue, md, []byte(body)))
	}
	return ids
}

// Messages is a queue's committed messages in the order of delivery. Their data must not be changed.
func (m *QueueManager) Messages(t testing.TB, queue string) (messages []Message) {
	t.Helper()
	defer m.lock()()
	for _, stored := range m.must(t, "queue", queue).messages {
		if !stored.uncommitted {
			messages = append(messages, stored.Message)
		}
	}
	return messages
}

// Bodies is the data of Messages as text.
func (m *QueueManager) Bodies(t testing.TB, queue string) (bodies []string) {
	t.Helper()
	for _, message := range m.Messages(t, queue) {
		bodies = append(bodies, string(message.Data))
	}
	return bodies
}

func (m *QueueManager) must(t testing.TB, family, name string) *object {
	t.Helper()
	found := m.objects[family][name]
	if found == nil {
		t.Fatalf("the queue manager has no %s %s", family, name)
	}
	return found
}

// Commands is the text of every command so far, by any route but Must.
func (m *QueueManager) Commands() []string {
	defer m.lock()()
	return slices.Clone(m.commands)
}

// Calls counts the calls of a verb, failed ones included.
func (m *QueueManager) Calls(verb string) int {
	defer m.lock()()
	return m.calls[verb]
}

// Connections counts the connections that are neither disconnected nor broken.
func (m *QueueManager) Connections() int {
	defer m.lock()()
	return len(m.conns)
}

// Rename changes the name that DISPLAY QMGR and new subscriptions give. Clients still connect to [Name].
func (m *QueueManager) Rename(name string) {
	defer m.lock()()
	m.attrs["qmname"] = name
}
