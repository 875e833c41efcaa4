package mqmsg

import (
	"math"

	"qdesk/backend"
	"qdesk/codec/mq"
)

const ccsidDetail = "ccsid"

var persistences = map[string]int32{"persistent": mq.Persistent, "non_persistent": mq.NotPersistent}

// readable is the descriptor for people and scripts.
func readable(md mq.Descriptor) (details backend.Fields) {
	details.Add("format", backend.Text(md.Format))
	details.Add("encoding", backend.Int(md.Encoding))
	details.Add(ccsidDetail, backend.Int(md.CCSID))
	for name, persistence := range persistences {
		if md.Persistence == persistence {
			details.Add("persistence", backend.Text(name))
		}
	}
	details.Add("priority", backend.Int(md.Priority))
	if md.Expiry != mq.ExpiryUnlimited {
		details.Add("expiry", backend.Int(md.Expiry))
	}
	if md.CorrelID != (mq.ID{}) {
		details.Add("correlation_id", backend.Text(md.CorrelID.String()))
	}
	for _, text := range [][2]string{
		{"reply_to_queue", md.ReplyToQ}, {"reply_to_queue_manager", md.ReplyToQMgr}, {"user", md.UserIdentifier},
		{"application", md.PutApplName},
	} {
		if text[1] != "" {
			details.Add(text[0], backend.Text(text[1]))
		}
	}
	return details
}

// applyDetails is the reverse of readable, for a message with no descriptor of its own.
// Expiry is in tenths of a second.
func applyDetails(md *mq.Descriptor, details backend.Fields) (err error) {
	numbers := map[string]*int32{
		"encoding": &md.Encoding, ccsidDetail: &md.CCSID, "priority": &md.Priority, "expiry": &md.Expiry,
	}
	texts := map[string]*string{
		"format": &md.Format, "reply_to_queue": &md.ReplyToQ, "reply_to_queue_manager": &md.ReplyToQMgr,
	}
	for _, detail := range details {
		valid := true
		switch text := detail.Value.String(); {
		case !detail.Value.Known():
		case numbers[detail.Name] != nil:
			n, isNumber := detail.Value.Int64()
			*numbers[detail.Name], valid = int32(n), isNumber && n >= -2 && n <= math.MaxInt32
		case texts[detail.Name] != nil:
			*texts[detail.Name], valid = text, len(text) <= 8 || detail.Name != "format" && len(text) <= 48
		case detail.Name == "persistence":
			md.Persistence, valid = persistences[text]
		case detail.Name == "correlation_id":
			md.CorrelID, err = mq.ParseID(text)
			valid = err == nil
		}
		if !valid {
			return backend.Errorf(backend.Invalid, "its detail %s cannot be %q", detail.Name, detail.Value)
		}
	}
	return nil
}

// TextCorrelationDetail holds a JMS correlation id that is free text.
const TextCorrelationDetail = "jms_correlation_id"
