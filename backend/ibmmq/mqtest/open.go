package mqtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

const openInput = verbs.OpenInputAsQueue | verbs.OpenInputShared | verbs.OpenInputExclusive

type handle struct {
	c       *conn
	name    string
	options verbs.OpenOptions
	// named is the object that was opened, and queue the local queue it leads to: nil for a topic.
	named, queue *object
	topic        string
	// remoteQueue and remoteManager are set when queue is a transmission queue.
	remoteQueue, remoteManager string
	// owned goes when the handle does: a temporary queue or a non-durable subscription.
	owned             *object
	exclusive, closed bool
	cursor            *message
	context           *mq.Descriptor
	// below is the selector's bound on the priority, or 0.
	below int32
}

func (h *handle) Name() string { return h.name }

func (h *handle) has(options verbs.OpenOptions) bool { return h.options&options != 0 }

func (c *conn) Open(od verbs.ObjectDescriptor, options verbs.OpenOptions) (verbs.Object, error) {
	h := &handle{c: c, name: od.Queue, options: options, topic: od.TopicString}
	err := c.call(VerbOpen, od.Queue, func() mq.Reason {
		reason := h.open(od)
		if reason == unknownObject {
			c.m.unknownObjectEvent(od.Queue)
		}
		return reason
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (h *handle) open(od verbs.ObjectDescriptor) mq.Reason {
	if !h.has(openInput|verbs.OpenBrowse|verbs.OpenOutput|verbs.OpenInquire) ||
		bits.OnesCount(uint(h.options&openInput)) > 1 ||
		h.has(verbs.OpenSaveAllContext) && !h.has(openInput) ||
		h.has(verbs.OpenPassAllContext|verbs.OpenSetAllContext) && !h.has(verbs.OpenOutput) {
		return optionsError
	}
	if _, err := fmt.Sscanf(od.Selector, "Root.MQMD.Priority < %d", &h.below); od.Selector != "" && err != nil {
		return selectorSyntaxError
	}
	if reason := h.resolve(od); reason != 0 {
		return reason
	}
	if reason := cmp.Or(h.checkType(), h.checkAuthority(cmp.Or(od.Queue, od.TopicString))); reason != 0 {
		return reason
	}
	if h.queue != nil && h.queue.kind == "qmodel" {
		if reason := h.makeDynamic(od.DynamicName); reason != 0 {
			return reason
		}
	}
	if h.has(openInput) {
		h.exclusive = h.has(verbs.OpenInputExclusive) || h.queue.attrs["share"] == "NOSHARE" ||
			h.has(verbs.OpenInputAsQueue) && h.queue.attrs["defsopt"] == "EXCL"
		if slices.ContainsFunc(h.queue.handles, func(other *handle) bool {
			return other.has(openInput) && (h.exclusive || other.exclusive)
		}) {
			return objectInUse
		}
	}
	h.register()
	return 0
}

func (h *handle) resolve(od verbs.ObjectDescriptor) mq.Reason {
	m := h.c.m
	if od.TopicString != "" {
		return 0
	}
	if od.QueueManager != "" && od.QueueManager != Name {
		return h.resolveRemote(od.Queue, od.QueueManager, "")
	}
	if h.named = m.findQueue(od.Queue); h.named == nil {
		return unknownObject
	}
	h.queue = h.named
	if !h.has(openInput | verbs.OpenBrowse | verbs.OpenOutput) {
		return 0 // an inquiry stops at the object that is named
	}
	if h.named.kind == "qalias" {
		target := h.named.attrs["target"]
		if topic := m.objects["topic"][target]; topic != nil && h.named.attrs["targtype"] == "TOPIC" {
			h.queue, h.topic = nil, topic.attrs["topicstr"]
			return 0
		}
		if h.queue = m.findQueue(target); h.queue == nil {
			return unknownAliasBase
		}
		if h.queue.kind == "qalias" || h.queue.kind == "qmodel" {
			return aliasBaseTypeError
		}
	}
	if h.queue.kind == "qcluster" {
		if h.has(openInput | verbs.OpenBrowse) {
			return unknownObject
		}
		return h.resolveRemote(h.queue.name, h.queue.attrs["clusqmgr"], ClusterTransmitQueue)
	}
	if h.queue.kind == "qremote" {
		remote := h.queue.attrs
		if h.has(openInput | verbs.OpenBrowse) {
			return optionNotForType
		}
		return h.resolveRemote(remote["rname"], remote["rqmname"], remote["xmitq"])
	}
	return 0
}

func (h *handle) resolveRemote(queue, manager, transmission string) mq.Reason {
	m := h.c.m
	h.remoteQueue, h.remoteManager = queue, manager
	h.queue = cmp.Or(m.objects["queue"][cmp.Or(transmission, manager)], m.objects["queue"][m.attrs["defxmitq"]])
	if h.queue == nil || h.queue.attrs["usage"] != "XMITQ" {
		return unknownRemoteManager
	}
	h.named = cmp.Or(h.named, h.queue)
	return 0
}

func (h *handle) checkType() mq.Reason {
	switch {
	case h.has(openInput|verbs.OpenBrowse) && (h.queue == nil || h.remoteManager != ""):
		return optionNotForType
	case h.queue != nil && h.queue.damaged:
		return objectDamaged
	}
	return 0
}

func (h *handle) checkAuthority(name string) mq.Reason {
	for options, authority := range map[verbs.OpenOptions]Authority{
		openInput: Get, verbs.OpenBrowse: Browse, verbs.OpenInquire: Inquire,
		verbs.OpenOutput:         pick(h.named == nil, Publish, Put),
		verbs.OpenPassAllContext: PassAllContext, verbs.OpenSetAllContext: SetAllContext,
	} {
		if h.has(options) && h.c.m.denies(h.c.target.User, name, authority) {
			return notAuthorized
		}
	}
	return 0
}

func (h *handle) makeDynamic(pattern string) mq.Reason {
	m, model := h.c.m, h.queue
	if pattern != "" && strings.TrimSpace(pattern) == "" {
		return dynamicNameError
	}
	name, generic := strings.CutSuffix(cmp.Or(pattern, "AMQ.*"), "*")
	if generic {
		name += fmt.Sprintf("%016X", m.next())
	}
	if m.objects["queue"][name] != nil || !objectName.MatchString(name) {
		return objectNameError
	}
	h.queue = m.create("qlocal", name)
	h.queue.attrs = maps.Clone(model.attrs)
	h.name, h.named = name, h.queue
	if model.attrs["deftype"] == "TEMPDYN" {
		h.owned = h.queue
	}
	return 0
}

func (h *handle) register() {
	h.c.handles = append(h.c.handles, h)
	if h.queue != nil {
		h.queue.handles = append(h.queue.handles, h)
	}
}

// call is conn.call for a verb that needs the handle to be open.
func (h *handle) call(verb string, work func() mq.Reason) error {
	return h.c.call(verb, h.name, func() mq.Reason {
		if h.closed {
			return handleClosed
		}
		return work()
	})
}

func (h *handle) Close() error { return h.call(VerbClose, h.release) }

func (h *handle) release() mq.Reason {
	h.closed = true
	h.c.handles = without(h.c.handles, h)
	if h.queue != nil {
		h.queue.handles = without(h.queue.handles, h)
	}
	if h.owned != nil {
		h.c.m.remove(h.owned)
	}
	return 0
}

// usable refuses a put or a get on a queue that is gone, damaged or inhibited for it.
func (h *handle) usable(operation string, inhibited mq.Reason) mq.Reason {
	for _, q := range []*object{h.named, h.queue} {
		switch {
		case q == nil:
		case q.deleted:
			return queueDeleted
		case q.damaged:
			return objectDamaged
		case q.attrs[operation] == "DISABLED":
			return inhibited
		}
	}
	return 0
}
