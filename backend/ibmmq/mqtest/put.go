package mqtest

import (
	"bytes"
	"cmp"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

func (h *handle) Put(md *mq.Descriptor, options verbs.PutOptions, data []byte) error {
	return h.call(VerbPut, func() mq.Reason {
		m := h.c.m
		if reason := cmp.Or(h.checkPut(options.Flags, len(data)), checkDescriptor(md),
			h.usable("put", putInhibited)); reason != 0 {
			return reason
		}
		if reason := h.fillContext(md, options); reason != 0 {
			return reason
		}
		if options.Flags&verbs.PutNewMsgID != 0 || md.MsgID == (mq.ID{}) {
			md.MsgID = m.newID()
		}
		var unit *conn
		if options.Flags&verbs.PutSyncpoint != 0 {
			unit = h.c
		}
		sent := *md
		sent.BackoutCount = 0
		if sent.ReplyToQ != "" {
			sent.ReplyToQMgr = cmp.Or(sent.ReplyToQMgr, Name)
		}
		defer m.serveCommands()
		return h.route(sent, bytes.Clone(data), unit)
	})
}

func (h *handle) route(md mq.Descriptor, data []byte, unit *conn) mq.Reason {
	if h.queue == nil {
		return h.c.m.publish(h.topic, md, data, unit)
	}
	md = withDefaults(md, h.named.attrs)
	if h.remoteManager != "" {
		md, data = h.forTransmission(md, data)
		md.Report &^= reportsOfDestination
	}
	if reason := h.c.m.admit(h.queue, md, len(data)); reason != 0 {
		return reason
	}
	h.c.m.store(h.queue, md, data, unit)
	return 0
}

func (h *handle) checkPut(flags verbs.PutFlags, length int) mq.Reason {
	both := func(pair verbs.PutFlags) bool { return flags&pair == pair }
	switch {
	case both(verbs.PutSyncpoint | verbs.PutNoSyncpoint), both(verbs.PutPassAllContext | verbs.PutSetAllContext):
		return optionsError
	case !h.has(verbs.OpenOutput):
		return notOpenForOutput
	case length > int(h.c.target.MaxMessageLength):
		return dataLengthError
	case length > h.c.m.attrs.number("maxmsgl"):
		return tooBigForManager
	case flags&verbs.PutSyncpoint != 0 && h.c.workIsFull():
		return syncpointLimit
	}
	return 0
}

func checkDescriptor(md *mq.Descriptor) mq.Reason {
	switch {
	case md.Expiry == 0 || md.Expiry < mq.ExpiryUnlimited:
		return expiryError
	case md.Priority < mq.PriorityAsQueue:
		return priorityError
	case md.Persistence < mq.NotPersistent || md.Persistence > mq.PersistenceAsQueue:
		return persistenceError
	case (md.MsgType == mq.TypeRequest || md.Report&(reportCOA|reportCOD) != 0) && md.ReplyToQ == "":
		return missingReplyQueue
	}
	return 0
}

func (h *handle) fillContext(md *mq.Descriptor, options verbs.PutOptions) mq.Reason {
	switch {
	case options.Flags&verbs.PutSetAllContext != 0:
		if !h.has(verbs.OpenSetAllContext) {
			return notOpenForSetAll
		}
	case options.Flags&verbs.PutPassAllContext != 0:
		source, _ := options.Context.(*handle)
		switch {
		case !h.has(verbs.OpenPassAllContext | verbs.OpenSetAllContext):
			return notOpenForPassAll
		case source == nil || source.c != h.c || source.closed || !source.has(verbs.OpenSaveAllContext):
			return contextHandleError
		case source.context == nil:
			return contextNotAvailable
		}
		copyContext(md, *source.context)
	default:
		setContext(md, h.c.target.User)
	}
	return 0
}

// admit says why a local queue cannot take a message.
func (m *QueueManager) admit(q *object, md mq.Descriptor, length int) mq.Reason {
	switch {
	case q.attrs["put"] == "DISABLED":
		return putInhibited
	case length > q.attrs.number("maxmsgl"):
		return tooBigForQueue
	case md.Persistence == mq.Persistent && q.attrs["deftype"] == "TEMPDYN":
		return persistentNotAllowed
	case len(q.messages) >= q.attrs.number("maxdepth"):
		m.performanceEvent(q, "qdpmaxev", queueFull)
		return queueFull
	}
	return 0
}

// store adds a message, within the unit's work if there is a unit.
func (m *QueueManager) store(q *object, md mq.Descriptor, data []byte, unit *conn) {
	stored := m.newMessage(md, data)
	q.insert(stored)
	if unit != nil {
		unit.record(change{queue: q, message: stored, isPut: true})
	}
	m.confirmArrival(md, unit)
	if len(q.messages)*100 >= q.attrs.number("maxdepth")*q.attrs.number("qdepthhi") {
		m.performanceEvent(q, "qdphiev", depthHigh)
	}
}
