package mqtest

import (
	"math/bits"
	"time"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

const (
	getBrowse      = verbs.GetBrowseFirst | verbs.GetBrowseNext | verbs.GetBrowseUnderCursor
	getUnderCursor = verbs.GetUnderCursor | verbs.GetBrowseUnderCursor
)

func (h *handle) Get(md *mq.Descriptor, options verbs.GetOptions, buffer []byte) (length int, err error) {
	err = h.call(VerbGet, func() mq.Reason {
		if reason := h.checkGet(options.Flags, len(buffer)); reason != 0 {
			return reason
		}
		found, reason := h.await(*md, options)
		if reason != 0 {
			return reason
		}
		*md, length = found.Descriptor, len(found.Data)
		md.Expiry = found.expiry()
		if copy(buffer, found.Data) < length {
			if options.Flags&verbs.GetAcceptTruncated == 0 {
				return truncatedFailed
			}
			reason = truncatedAccepted
		}
		h.deliver(found, options.Flags)
		return reason
	})
	return length, err
}

func (h *handle) checkGet(flags verbs.GetFlags, bufferLength int) mq.Reason {
	browsing, syncpoint := flags&getBrowse != 0, flags&verbs.GetSyncpoint != 0
	switch {
	case syncpoint && (browsing || flags&verbs.GetNoSyncpoint != 0),
		bits.OnesCount(uint(flags&(getBrowse|getUnderCursor))) > 1:
		return optionsError
	case flags&(getBrowse|getUnderCursor) != 0 && !h.has(verbs.OpenBrowse):
		return notOpenForBrowse
	case !browsing && !h.has(openInput):
		return notOpenForInput
	case bufferLength > int(h.c.target.MaxMessageLength):
		return dataLengthError
	case syncpoint && h.c.workIsFull():
		return syncpointLimit
	}
	return 0
}

// await finds the message to deliver, letting go of the queue manager's lock while it waits.
func (h *handle) await(wanted mq.Descriptor, options verbs.GetOptions) (*message, mq.Reason) {
	m := h.c.m
	timedOut := options.Flags&verbs.GetWait == 0 || options.Wait == 0
	if !timedOut && options.Wait > 0 {
		timer := time.AfterFunc(options.Wait, func() {
			defer m.lock()()
			timedOut = true
		})
		defer timer.Stop()
	}
	if options.Flags&verbs.GetBrowseFirst != 0 {
		h.cursor = nil
	}
	for ; h.c.ended == 0; m.changed.Wait() {
		if reason := h.usable("get", getInhibited); reason != 0 {
			return nil, reason
		}
		if options.Flags&getUnderCursor != 0 {
			return h.underCursor()
		}
		if found := h.find(wanted, options); found != nil {
			return found, 0
		}
		if timedOut {
			return nil, noMessage
		}
	}
	return nil, h.c.ended
}

func (h *handle) underCursor() (*message, mq.Reason) {
	if h.cursor != nil {
		if _, present := h.queue.position(h.cursor); present {
			return h.cursor, 0
		}
	}
	return nil, noMessageUnderCursor
}

func (h *handle) find(wanted mq.Descriptor, options verbs.GetOptions) *message {
	i := 0
	if options.Flags&verbs.GetBrowseNext != 0 && h.cursor != nil {
		var present bool
		if i, present = h.queue.position(h.cursor); present {
			i++
		}
	}
	matches := func(match verbs.Match, want, have mq.ID) bool {
		return options.Match&match == 0 || want == mq.ID{} || want == have
	}
	for i < len(h.queue.messages) {
		switch s := h.queue.messages[i]; {
		case s.uncommitted, h.below > 0 && s.Descriptor.Priority >= h.below,
			!matches(verbs.MatchMsgID, wanted.MsgID, s.Descriptor.MsgID),
			!matches(verbs.MatchCorrelID, wanted.CorrelID, s.Descriptor.CorrelID):
			i++
		case s.expiry() == 0:
			h.queue.take(s)
		default:
			return s
		}
	}
	return nil
}

func (h *handle) deliver(found *message, flags verbs.GetFlags) {
	if flags&getBrowse != 0 {
		// A browse leaves no context to pass on.
		h.cursor, h.context = found, nil
		return
	}
	h.queue.take(found)
	h.context = &found.Descriptor
	var unit *conn
	if flags&verbs.GetSyncpoint != 0 {
		unit = h.c
		unit.record(change{queue: h.queue, message: found})
	}
	h.c.m.confirmDelivery(found.Descriptor, unit)
}
