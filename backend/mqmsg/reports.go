package mqmsg

import (
	"qdesk/backend"
	"qdesk/codec/mq"
)

// revivedDetail marks a dead letter whose header was taken off. It has yet to arrive anywhere.
const revivedDetail = "revived"

// ReportsRemoval says whether taking a browsed message off its queue confirms its delivery to its sender.
func ReportsRemoval(m backend.Message) bool {
	md, _, err := descriptorOf(m)
	return err == nil && md.ConfirmsDelivery()
}

// spendArrivalReport keeps a message that has arrived once from telling its sender so again.
// The requests that its reader is still to honour, such as for a report of delivery, stay.
func spendArrivalReport(md *mq.Descriptor, m backend.Message) {
	if md.ConfirmsArrival() && !m.Details.Get(revivedDetail).Known() {
		md.Report &^= mq.ReportArrival
	}
}
