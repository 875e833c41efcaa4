package kit

import (
	"encoding/hex"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
)

var (
	idColumn   = admin.Column[backend.Message]{Title: "ID", Cell: func(m backend.Message) string { return m.ID }}
	sentColumn = admin.Column[backend.Message]{Title: "SENT", Cell: func(m backend.Message) string { return TimeCell(m.SentAt) }}
	bodyColumn = admin.Column[backend.Message]{Title: "BODY", Cell: bodyCell}

	attrColumn = admin.Column[backend.Message]{Title: "ATTRIBUTES", Cell: AttributesCell}

	MessageLayout = admin.Layout[backend.Message]{idColumn, sentColumn, attrColumn, bodyColumn}
	HeldLayout    = admin.Layout[backend.Message]{
		idColumn, sentColumn, {Title: "RECEIPT", Cell: func(m backend.Message) string { return m.Receipt }}, attrColumn, bodyColumn,
	}
	TailLayout = admin.Layout[backend.Message]{
		sentColumn, {Title: "TOPIC", Cell: func(m backend.Message) string { return m.Details.Get(backend.TopicDetail).String() }}, attrColumn, bodyColumn,
	}
)

// AttributesCell writes attributes as --attr takes them.
func AttributesCell(message backend.Message) string {
	words := make([]string, len(message.Attributes))
	for i, attribute := range message.Attributes {
		name, value := attribute.Name, string(attribute.Value)
		if attribute.Type != backend.StringType {
			name += ":" + attribute.Type
		}
		if attribute.BaseType() == backend.BinaryType {
			value = "0x" + hex.EncodeToString(attribute.Value)
		}
		words[i] = name + "=" + value
	}
	return strings.Join(words, " ")
}

// bodyCell keeps a body that could not be read from passing for an empty one.
func bodyCell(message backend.Message) string {
	if message.Unreadable != nil {
		return "(" + message.Unreadable.Error() + ")"
	}
	return string(message.Body)
}
