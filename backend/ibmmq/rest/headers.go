package rest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

const (
	headerMessageID     = "ibm-mq-md-messageId"
	headerCorrelationID = "ibm-mq-md-correlationId"
	headerPersistence   = "ibm-mq-md-persistence"
	headerExpiry        = "ibm-mq-md-expiry"
	headerReplyTo       = "ibm-mq-md-replyTo"
	headerPriority      = "ibm-mq-md-priority"
	headerProperties    = "ibm-mq-usr"

	// A descriptor counts expiry in tenths of a second, and REST in milliseconds.
	millisecondsPerTenth = 100
)

// bareID is an id as qdesk shows it, whichever version wrote it.
func bareID(id string) string {
	if parsed, err := mq.ParseID(id); err == nil {
		return parsed.String()
	}
	return id
}

func wireID(id string, version int32) string {
	if version >= currentVersion {
		return "ID:" + id
	}
	return id
}

func addCorrelationID(details *backend.Fields, text string) {
	switch id, err := mq.ParseID(text); {
	case text == "":
	case err != nil:
		details.Add(mqmsg.TextCorrelationDetail, backend.Text(text))
	case id != mq.ID{}:
		details.Add("correlation_id", backend.Text(id.String()))
	}
}

// correlationOf is the reverse of addCorrelationID.
func correlationOf(details backend.Fields) string {
	return cmp.Or(details.Get("correlation_id").String(), details.Get(mqmsg.TextCorrelationDetail).String())
}

// messageOf gives details the names that package mqmsg reads. mqweb has turned the text into UTF-8.
func messageOf(reply *response) backend.Message {
	header := reply.header
	m := backend.Message{ID: bareID(header.Get(headerMessageID)), Body: reply.body}
	m.Details.Add("format", backend.Text(mq.FormatString))
	switch header.Get(headerPersistence) {
	case "persistent":
		m.Details.Add("persistence", backend.Text("persistent"))
	case "nonPersistent":
		m.Details.Add("persistence", backend.Text("non_persistent"))
	default:
		m.Durable = true // the guess that cannot cost the message
	}
	if priority, err := strconv.Atoi(header.Get(headerPriority)); err == nil {
		m.Details.Add("priority", backend.Int(priority))
	}
	if left, err := strconv.ParseInt(header.Get(headerExpiry), 10, 64); err == nil && left > 0 {
		m.Details.Add("expiry", backend.Int((left+millisecondsPerTenth-1)/millisecondsPerTenth))
	}
	addCorrelationID(&m.Details, header.Get(headerCorrelationID))
	if queue, manager, _ := strings.Cut(header.Get(headerReplyTo), "@"); queue != "" {
		m.Details.Add("reply_to_queue", backend.Text(queue))
		if manager != "" {
			m.Details.Add("reply_to_queue_manager", backend.Text(manager))
		}
	}
	var unread string
	if m.Attributes, unread = parseProperties(strings.Join(header.Values(headerProperties), ",")); unread != "" {
		m.Details.Add("unread_properties", backend.Text(unread))
	}
	return m
}

// outgoing is a message that REST can write.
type outgoing struct {
	body                        []byte
	descriptor                  mq.Descriptor
	properties, textCorrelation string
}

// setHeaders writes the descriptor. Persistence is always said, since mqweb's default ignores the queue's.
func (o outgoing) setHeaders(header http.Header, version int32) error {
	md := o.descriptor
	header.Set(headerPersistence, "persistent")
	if md.Persistence == mq.NotPersistent {
		header.Set(headerPersistence, "nonPersistent")
	}
	if md.Expiry > 0 {
		header.Set(headerExpiry, strconv.FormatInt(int64(md.Expiry)*millisecondsPerTenth, 10))
	}
	if md.ReplyToQ != "" {
		header.Set(headerReplyTo, strings.TrimSuffix(md.ReplyToQ+"@"+md.ReplyToQMgr, "@"))
	}
	var correlation string
	if md.CorrelID != (mq.ID{}) {
		correlation = wireID(md.CorrelID.String(), version)
	}
	if correlation = cmp.Or(correlation, o.textCorrelation); correlation != "" {
		header.Set(headerCorrelationID, correlation)
	}
	if version < currentVersion {
		if o.properties != "" || o.textCorrelation != "" {
			return cannotWrite("properties on a server older than MQ 9.2.5")
		}
		return nil
	}
	if md.Priority >= 0 {
		header.Set(headerPriority, strconv.Itoa(int(md.Priority)))
	}
	if o.properties != "" {
		header.Set(headerProperties, o.properties)
	}
	return nil
}
