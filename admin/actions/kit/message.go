package kit

import (
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/content"
)

var (
	idColumn   = admin.Column[backend.Message]{Title: "ID", Cell: func(m backend.Message) string { return m.ID }}
	sentColumn = admin.Column[backend.Message]{Title: "SENT", Cell: func(m backend.Message) string { return TimeCell(m.SentAt) }}
	attrColumn = admin.Column[backend.Message]{Title: "ATTRIBUTES", Cell: AttributesCell}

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

// AttributesCell writes attributes as --attr takes them.
func AttributesCell(message backend.Message) string {
	words := make([]string, len(message.Attributes))
	for i, attribute := range message.Attributes {
		name := attribute.Name
		if attribute.Type != backend.StringType {
			name += ":" + attribute.Type
		}
		words[i] = name + "=" + content.AttributeText(attribute)
	}
	return strings.Join(words, " ")
}

// bodyColumn keeps a body that could not be read from passing for an empty one.
func bodyColumn(call *admin.Call) admin.Column[backend.Message] {
	return admin.Column[backend.Message]{Title: "BODY", Cell: func(message backend.Message) string {
		switch {
		case message.Unreadable != nil:
			return "(" + message.Unreadable.Error() + ")"
		case call.Tabular:
			return call.Core.Reader().Read(message).Cell(len(message.Body) + content.MaxInflated)
		}
		return string(message.Body)
	}}
}
