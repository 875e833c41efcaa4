package activity

import (
	"strings"

	"qdesk/backend"
)

// Explain says in one line what an advisory means, or returns "" for any other entry.
func Explain(entry backend.Entry) string {
	table := explanations[entry.Source]
	// A name can end in a subject or an address, so the longest known start counts.
	for name := entry.Name; name != ""; name = name[:max(strings.LastIndexByte(name, '.'), 0)] {
		if meaning, ok := table[name]; ok {
			return meaning
		}
	}
	return ""
}

// explanations fit a line of an 80-column terminal.
var explanations = map[backend.Source]map[string]string{
	backend.SourceRVCM: {
		"DELIVERY.CONFIRM":           "One listener has dealt with these messages; others may still be waiting.",
		"DELIVERY.COMPLETE":          "No listener waits for these messages any more, so they left the ledger.",
		"DELIVERY.NO_RESPONSE":       "The listener is down or stuck, and the sender's ledger is holding for it.",
		"DELIVERY.FAILED":            "These left the ledger unconfirmed: the listeners named will not get them.",
		"DELIVERY.UNAVAILABLE":       "The listener missed messages that the sender no longer has, and went on.",
		"REGISTRATION.DISCOVERY":     "The listener has met a sender that is new to it on this subject.",
		"REGISTRATION.REQUEST":       "The sender accepted a listener, and holds this subject for it from now on.",
		"REGISTRATION.CERTIFIED":     "From seqno_begin on, messages are held until this listener confirms them.",
		"REGISTRATION.NOT_CERTIFIED": "The agreement ended or was refused: nothing is held for this listener.",
		"REGISTRATION.NO_RESPONSE":   "The sender does not answer, so it holds nothing for this listener yet.",
		"REGISTRATION.CLOSED":        "An agreement ended, and what was held under it is given up.",
		"REGISTRATION.MOVED":         "A known name is now held by another process, usually after a restart.",
		"REGISTRATION.COLLISION":     "Two live processes claim one name: stop one, or change its cm_name.",
		"QUEUE.SCHEDULER.ACTIVE":     "This member now hands out the distributed queue's tasks.",
		"QUEUE.SCHEDULER.INACTIVE":   "This member no longer hands out the distributed queue's tasks.",
		"QUEUE.SCHEDULER.OVERFLOW":   "The workers are behind, and the scheduler's backlog is at its limit.",
		"QUEUE.TASK.STALLED":         "A task is long unfinished, and later ones stay unconfirmed until it ends.",
		"QUEUE.MEMBER.MISMATCH":      "Two members of one distributed queue differ in settings that must agree.",
	},
	backend.SourceSystem: {
		"HOST.STATUS":             "A daemon's regular report of its uptime and traffic.",
		"HOST.START":              "A daemon began serving this service on its host.",
		"HOST.STOP":               "A daemon stopped serving this service on its host.",
		"SESSION.START":           "A program connected to the daemon.",
		"SESSION.STOP":            "A program disconnected from the daemon.",
		"LISTEN.START":            "A program began listening on this subject.",
		"LISTEN.STOP":             "A program stopped listening on this subject.",
		"UNREACHABLE.TRANSPORT":   "A transport has gone, so messages to its inboxes reach nobody.",
		"RVD.CONNECTED":           "The connection to the daemon is up.",
		"RVD.RECONNECTED":         "The connection to the daemon is back; what was sent meanwhile was missed.",
		"RVD.DISCONNECTED":        "The connection to the daemon broke; reliable messages are missed meanwhile.",
		"RVD.RECONNECT_FAILED":    "The daemon could not be reached again: check that it runs.",
		"CLIENT.SLOWCONSUMER":     "Messages came faster than the program took them, and some were dropped.",
		"CLIENT.FASTPRODUCER":     "The program sends faster than the daemon can; it waits, and nothing is lost.",
		"CLIENT.NOMEMORY":         "Memory ran out while handling the program's messages.",
		"CLIENT.ILLEGAL_PUBLISH":  "The daemon refused a message for its subject.",
		"DATALOSS.GAP":            "The node was cut off, and missed whatever was published uncertified.",
		"DATALOSS.MSG_TOO_LARGE":  "A message was over the size limit, and was dropped.",
		"DATALOSS.INBOUND.BCAST":  "This host missed broadcast packets that can no longer be sent again.",
		"DATALOSS.INBOUND.PTP":    "This host missed point-to-point packets that can no longer be sent again.",
		"DATALOSS.OUTBOUND.BCAST": "Another host asked for broadcast packets that this one no longer has.",
		"DATALOSS.OUTBOUND.PTP":   "Point-to-point packets from this host never reached the other.",

		"RETRANSMISSION.INBOUND.EXPECTED":         "This host missed packets and waits for them again; nothing is lost yet.",
		"RETRANSMISSION.INBOUND.REQUEST_NOT_SENT": "This host missed packets and did not ask for them again.",
		"RETRANSMISSION.OUTBOUND.SENT":            "This host sent packets again for one that missed them.",
		"RETRANSMISSION.OUTBOUND.SUPPRESSED":      "This host declined to send packets again to one that keeps missing them.",

		"DESTINATION.RETRY":     "The node cannot deliver and keeps trying; later messages wait.",
		"DESTINATION.RESUMED":   "The node delivers again.",
		"DESTINATION.FAILURE":   "A message or row could not be delivered, and is in the node's failure.",
		"DESTINATION.CATCH":     "The destination did not take a message, which is in the node's catch.",
		"DESTINATION.REFUSED":   "The destination refused a message, which stays on its source queue.",
		"DESTINATION.LOST":      "Messages that no sender holds could not go to the trash: they will not come again.",
		"DESTINATION.TRASH":     "The node could not deliver some messages, and they are in the trash.",
		"DESTINATION.TWICE":     "A send got no answer and was repeated, so the destination may have the message twice.",
		"SOURCE.RETRY":          "The node cannot work through its source, and keeps trying.",
		"SOURCE.RESUMED":        "The node reads its source again.",
		"SOURCE.BLOCKED":        "Too many messages wait on failing jobs, so the node takes no more.",
		"SOURCE.CONFIRM":        "A delivered message may still be at its source, and would come twice.",
		"SINK.CONNECTED":        "The sink's connection works, and rows are being sent.",
		"SINK.LOST":             "The sink's connection broke; a row in flight will be sent again.",
		"SINK.RETRYING":         "The sink cannot connect and will try again; its rows wait.",
		"SINK.FAILED":           "The sink used up its attempts to connect, and has halted.",
		"DESTINATION.UNCHECKED": "The login may not inquire a destination, so it is not known to keep messages.",
		"ATTRIBUTES.DROPPED":    "A place on the node's path has no room for some parts of a message.",

		"QUEUE.LIMIT_EXCEEDED":     "An event queue is full, and its limit policy discarded messages.",
		"DISPATCHER.THREAD_EXITED": "A thread that dispatched the program's events has ended.",
		"VC.CONNECTED":             "A virtual circuit between two programs is ready.",
		"VC.DISCONNECTED":          "A virtual circuit has ended, and cannot be used again.",
		DroppedName:                "The log has a gap here. Delivery was not affected.",
	},
}
