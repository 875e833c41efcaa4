package mqmsg

import (
	"strings"

	"qdesk/backend"
	"qdesk/codec/mq"
)

// ReasonDetail holds the reason in a dead letter's header.
const ReasonDetail = "dead_letter_reason"

// destination is where a dead letter was going, as QUEUE@QMGR.
func destination(dead mq.DeadLetter) string {
	if dead.DestQMgr == "" {
		return dead.DestQ
	}
	return dead.DestQ + "@" + dead.DestQMgr
}

// Revive takes the dead-letter header off a message, and returns where it was
// going, as QUEUE@QMGR. A message without one comes back as it is.
func Revive(m backend.Message) (revived backend.Message, queue string, err error) {
	md, ok := Describe(m)
	if !ok || md.Format != mq.FormatDead {
		return m, "", m.Unreadable
	}
	dead, rest, err := mq.ParseDeadLetter(m.Body, md.CCSID)
	if err != nil {
		return m, "", backend.Errorf(backend.Invalid, "its dead-letter header cannot be read: %w", err)
	}
	setContent(&md, dead.Content)
	parts, _ := mq.Unwrap(md, rest)
	revived = message(md, rest, parts, m.Attributes)
	revived.Durable = m.Durable
	if md.Report&(mq.ReportArrival|mq.ReportDelivery) != 0 {
		revived.Details.Add(revivedDetail, backend.Bool(true))
	}
	return revived, destination(dead), nil
}

// Destination is where a message that starts with a dead-letter header was going, as QUEUE@QMGR, or "".
func Destination(m backend.Message) string {
	md, ok := Describe(m)
	if !ok || md.Format != mq.FormatDead {
		return ""
	}
	dead, _, err := mq.ParseDeadLetter(m.Body, md.CCSID)
	if err != nil {
		return ""
	}
	return destination(dead)
}

// revivedDetail marks a dead letter whose header was taken off. It has yet to arrive anywhere.
const revivedDetail = "revived"

// ShortReason is a dead letter's reason without the prefix that all of IBM's names share, or "".
func ShortReason(m *backend.Message) string {
	return strings.Replace(m.Details.Get(ReasonDetail).String(), "MQRC_", "", 1)
}
