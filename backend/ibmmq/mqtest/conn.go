package mqtest

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

const defaultMaxMessageLength = 4 << 20

type conn struct {
	m      *QueueManager
	target verbs.Target
	busy   atomic.Bool
	// ended is what every call gets once the connection is gone.
	ended   mq.Reason
	handles []*handle
	work    []change
}

// change is a put or a get within a unit of work.
type change struct {
	queue   *object
	message *message
	isPut   bool
}

// Connect is a verbs.Connect. The server's end of the channel sets no limit on a message's length.
func (m *QueueManager) Connect(target verbs.Target) (verbs.Conn, error) {
	defer m.lock()()
	fault := m.count(VerbConnect, "")
	password, known := m.logins[target.User]
	switch {
	case fault != nil:
		return nil, errorOf(VerbConnect, fault.Reason)
	case m.stopped:
		return nil, errorOf(VerbConnect, managerNotAvailable)
	case target.QueueManager != Name && target.QueueManager != "" && !strings.HasPrefix(target.QueueManager, "*"):
		return nil, errorOf(VerbConnect, managerNameError)
	case len(m.logins) > 0 && (!known || password != target.Password), m.denies(target.User, Name, Connect):
		return nil, errorOf(VerbConnect, notAuthorized)
	}
	target.User = cmp.Or(target.User, defaultUser)
	target.MaxMessageLength = cmp.Or(target.MaxMessageLength, defaultMaxMessageLength)
	c := &conn{m: m, target: target}
	m.conns = append(m.conns, c)
	return c, nil
}

func errorOf(verb string, reason mq.Reason) error {
	if reason == 0 {
		return nil
	}
	return &verbs.Error{Verb: verb, Reason: reason, Warning: reason == truncatedAccepted || reason == truncatedFailed}
}

// call does what is common to all verbs around the work of one.
func (c *conn) call(verb, queue string, work func() mq.Reason) error {
	if !c.busy.CompareAndSwap(false, true) {
		return errorOf(verb, callInProgress)
	}
	defer c.busy.Store(false)
	defer c.m.lock()()
	if c.ended != 0 {
		c.m.calls[verb]++
		return errorOf(verb, c.ended)
	}
	fault := c.m.count(verb, queue)
	if fault == nil {
		return errorOf(verb, work())
	}
	if fault.After {
		work()
	}
	switch fault.Reason {
	case connectionBroken:
		c.end(connectionBroken)
	case backedOut:
		c.back()
	}
	return errorOf(verb, fault.Reason)
}

func (c *conn) Commit() error { return c.call(VerbCommit, "", c.commit) }

func (c *conn) Back() error { return c.call(VerbBack, "", c.back) }

func (c *conn) Disconnect() error {
	return c.call(VerbDisconnect, "", func() mq.Reason {
		c.commit()
		c.end(connectionClosed)
		return 0
	})
}

func (c *conn) commit() mq.Reason {
	for _, done := range c.work {
		done.queue.uncommitted--
		done.message.uncommitted = false
	}
	c.work = nil
	c.m.serveCommands()
	return 0
}

func (c *conn) back() mq.Reason {
	for _, undone := range slices.Backward(c.work) {
		undone.queue.uncommitted--
		if undone.isPut {
			undone.queue.take(undone.message)
		} else {
			undone.message.Descriptor.BackoutCount++
			undone.queue.insert(undone.message)
		}
	}
	c.work = nil
	return 0
}

func (c *conn) record(done change) {
	done.queue.uncommitted++
	done.message.uncommitted = done.isPut
	c.work = append(c.work, done)
}

func (c *conn) workIsFull() bool { return len(c.work) >= c.m.attrs.number("maxumsgs") }

func (c *conn) end(reason mq.Reason) {
	c.back()
	for _, h := range slices.Clone(c.handles) {
		h.release()
	}
	c.ended = reason
	c.m.conns = without(c.m.conns, c)
}

func without[T comparable](list []T, unwanted T) []T {
	return slices.DeleteFunc(list, func(element T) bool { return element == unwanted })
}
