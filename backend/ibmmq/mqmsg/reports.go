package mqmsg

import (
	"qdesk/backend"
	"qdesk/codec/mq"
)

// revivedDetail marks a dead letter whose header was taken off. It has yet to arrive anywhere.
const revivedDetail = "revived"

// Reports says whether putting a message, as ToMQ gives it, confirms its arrival to its
// sender, and whether taking the browsed original off its queue confirms its delivery.
func Reports(m backend.Message) (onPut, onRemoval bool) {
	md, _, err := descriptorOf(m)
	if err != nil {
		return false, false
	}
	if m.Details.Get(revivedDetail).Known() {
		return md.ConfirmsArrival(), false
	}
	return false, md.ConfirmsDelivery()
}

// spendArrivalReport keeps a message that has arrived once from telling its sender so again.
// The requests that its reader is still to honour, such as for a report of delivery, stay.
func spendArrivalReport(md *mq.Descriptor, m backend.Message) {
	if md.ConfirmsArrival() && !m.Details.Get(revivedDetail).Known() {
		md.Report &^= mq.ReportArrival
	}
}
