package kit

import (
	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/content"
)

var (
	idColumn   = admin.Column[backend.Message]{Title: "ID", Cell: func(m backend.Message) string { return m.ID }}
	sentColumn = admin.Column[backend.Message]{Title: "SENT", Cell: func(m backend.Message) string { return TimeCell(m.SentAt) }}
	attrColumn = admin.Column[backend.Message]{Title: "ATTRIBUTES", Cell: content.AttributesLine}

	// ReceiptColumn is for messages that are held.
	ReceiptColumn = admin.Column[backend.Message]{Title: "RECEIPT", Cell: func(m backend.Message) string { return m.Receipt }}
)

// MessageLayout lists the messages of a queue, with any more columns before the attributes.
func MessageLayout(call *admin.Call, more ...admin.Column[backend.Message]) admin.Layout[backend.Message] {
	return append(append(admin.Layout[backend.Message]{idColumn, sentColumn}, more...), attrColumn, bodyColumn(call))
}

// TailLayout lists the messages of topics.
func TailLayout(call *admin.Call) admin.Layout[backend.Message] {
	topic := func(m backend.Message) string { return m.Details.Get(backend.TopicDetail).String() }
	return admin.Layout[backend.Message]{sentColumn, {Title: "TOPIC", Cell: topic}, attrColumn, bodyColumn(call)}
}

// bodyColumn keeps a body that could not be read from passing for an empty one.
func bodyColumn(call *admin.Call) admin.Column[backend.Message] {
	return admin.Column[backend.Message]{Title: "BODY", Cell: func(message backend.Message) string {
		switch {
		case message.Unreadable != nil:
			return "(" + message.Unreadable.Error() + ")"
		case call.Tabular:
			return call.Reader.Read(message).Cell(len(message.Body) + content.MaxInflated)
		}
		return string(message.Body)
	}}
}
