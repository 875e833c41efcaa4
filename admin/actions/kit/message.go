package kit

import (
	"fmt"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/safetext"
	"qdesk/messages/content"
)

var (
	idColumn   = admin.Column[backend.Message]{Title: "ID", Cell: func(m backend.Message) string { return m.ID }}
	sentColumn = admin.Column[backend.Message]{
		Title: "SENT", Cell: func(m backend.Message) string { return TimeCell(m.SentAt) },
	}
	attrColumn = admin.Column[backend.Message]{Title: "ATTRIBUTES", Cell: content.AttributesLine}

	// ReceiptColumn is for messages that are held.
	ReceiptColumn = admin.Column[backend.Message]{
		Title: "RECEIPT", Cell: func(m backend.Message) string { return m.Receipt },
	}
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

// MessagePage is a list of one message, which a person reads as its columns' lines above its body.
func MessagePage(call *admin.Call, layout admin.Layout[backend.Message], message backend.Message) admin.Result {
	return retellAsPage(call, layout.List([]backend.Message{message}), layout, message)
}

// Reply is the answer to a request: one message, which a person reads as in [MessagePage].
func Reply(call *admin.Call, message backend.Message) admin.Result {
	return retellAsPage(call, admin.Object(message), MessageLayout(call), message)
}

func retellAsPage(
	call *admin.Call, result admin.Result, layout admin.Layout[backend.Message], message backend.Message,
) admin.Result {
	if !call.Tabular {
		return result
	}
	list := layout.List([]backend.Message{message})
	titles, cells := list.Header(), list.Cells(0)
	var lines []string
	for i, cell := range cells[:len(cells)-1] {
		if cell != "" {
			lines = append(lines, fmt.Sprintf("%-12s%s", strings.ToLower(titles[i]), cell))
		}
	}
	body := cells[len(cells)-1]
	if draft, err := call.Reader.Read(message).Draft(); err == nil && message.Unreadable == nil {
		body = strings.TrimSuffix(string(draft.Text), "\n")
	}
	lines = slices.Concat(lines, []string{""}, strings.Split(body, "\n"))
	// A page would turn tabs into spaces, and this may be the only copy.
	for i, line := range lines {
		lines[i] = safetext.Line(line)
	}
	return admin.Retold(result, admin.TextPage(strings.Join(lines, "\n")+"\n"))
}
