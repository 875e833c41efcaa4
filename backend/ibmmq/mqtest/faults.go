package mqtest

import (
	"cmp"
	"slices"
	"testing"

	"qdesk/codec/mq"
)

// The verbs, as Calls and Fault name them.
const (
	VerbConnect    = "MQCONNX"
	VerbDisconnect = "MQDISC"
	VerbOpen       = "MQOPEN"
	VerbClose      = "MQCLOSE"
	VerbSubscribe  = "MQSUB"
	VerbInquire    = "MQINQ"
	VerbGet        = "MQGET"
	VerbPut        = "MQPUT"
	VerbCommit     = "MQCMIT"
	VerbBack       = "MQBACK"
)

// Fault makes calls of one verb fail.
type Fault struct {
	Verb string
	// Queue, if set, limits the fault to calls on the queue opened by that name.
	Queue string
	// Nth is the first call to fail, counted from now, and Times how many do. Zero means one.
	Nth, Times int
	// Reason is what the call returns. Zero means 2009, which also breaks the
	// connection; 2003 also backs out its unit of work.
	Reason mq.Reason
	// After does the call's work first, so that only its answer is lost.
	After bool
}

// Inject arms a fault.
func (m *QueueManager) Inject(fault Fault) {
	defer m.lock()()
	fault.Nth, fault.Times = max(fault.Nth, 1), max(fault.Times, 1)
	fault.Reason = cmp.Or(fault.Reason, connectionBroken)
	m.faults = append(m.faults, &fault)
}

// count records a call and returns the fault that it meets, if any.
func (m *QueueManager) count(verb, queue string) (due *Fault) {
	m.calls[verb]++
	for _, fault := range m.faults {
		if fault.Verb != verb || fault.Queue != "" && fault.Queue != queue {
			continue
		}
		if fault.Nth--; fault.Nth <= 0 && fault.Times > 0 && due == nil {
			fault.Times--
			due = fault
		}
	}
	return due
}

// RequireLogin adds a user. Once there is one, any other login gets 2035.
func (m *QueueManager) RequireLogin(user, password string) {
	defer m.lock()()
	m.logins[user] = password
}

// Damage makes a queue answer 2101 until it is deleted.
func (m *QueueManager) Damage(t testing.TB, queue string) {
	t.Helper()
	defer m.lock()()
	m.must(t, "queue", queue).damaged = true
}

// SetChannelStatus sets a status such as RETRYING. An empty one makes the channel inactive.
func (m *QueueManager) SetChannelStatus(t testing.TB, channel, status string) {
	t.Helper()
	defer m.lock()()
	m.setStatus(m.must(t, "channel", channel), status)
}

// BreakConnections backs out every connection's work. Their calls get 2009, waiting ones too.
func (m *QueueManager) BreakConnections() {
	defer m.lock()()
	m.breakAll()
}

func (m *QueueManager) breakAll() {
	for _, c := range slices.Clone(m.conns) {
		c.end(connectionBroken)
	}
}

// Stop breaks all connections and drops non-persistent messages. Connects and commands get 2059 until Start.
func (m *QueueManager) Stop() {
	defer m.lock()()
	m.stopped = true
	m.breakAll()
	for _, q := range m.objects["queue"] {
		q.messages = slices.DeleteFunc(q.messages, func(stored *message) bool {
			return stored.Descriptor.Persistence != mq.Persistent
		})
	}
}

// Start undoes Stop.
func (m *QueueManager) Start() {
	defer m.lock()()
	m.stopped = false
}
