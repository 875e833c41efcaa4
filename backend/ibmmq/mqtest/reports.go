package mqtest

import "qdesk/codec/mq"

// The feedback of the two reports that the queue manager makes.
const (
	FeedbackArrival  = 259
	FeedbackDelivery = 260
)

const (
	reportCOA, reportCOD = 256, 2048
	// reportsOfDestination are the options that a transmission queue's own descriptor leaves out.
	reportsOfDestination = 0x3FF00
	typeReport           = 4
)

func (m *QueueManager) confirmArrival(md mq.Descriptor, unit *conn) {
	if md.Report&reportCOA != 0 && md.Format != mq.FormatDead && md.Format != mq.FormatTransmit {
		m.report(md, FeedbackArrival, unit)
	}
}

func (m *QueueManager) confirmDelivery(md mq.Descriptor, unit *conn) {
	if md.Report&reportCOD != 0 && md.Format != mq.FormatDead {
		m.report(md, FeedbackDelivery, unit)
	}
}

// report is part of the unit of work that caused it. It has no data, and reaches only a local queue.
func (m *QueueManager) report(about mq.Descriptor, feedback int32, unit *conn) {
	replies := m.objects["queue"][about.ReplyToQ]
	if replies == nil || replies.kind != "qlocal" {
		return
	}
	md := mq.NewDescriptor()
	md.MsgType, md.Feedback, md.MsgID, md.CorrelID = typeReport, feedback, m.newID(), about.MsgID
	md.Priority, md.Persistence = about.Priority, about.Persistence
	setContext(&md, about.UserIdentifier)
	m.store(replies, md, nil, unit)
}
