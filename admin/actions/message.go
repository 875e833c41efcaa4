package actions

import (
	"time"

	"qdesk/admin"
	"qdesk/backend"
)

func messageActions() admin.Table {
	return admin.Table{queuePut, queueGet, queueConfirm, queueRelease, queueBrowse}
}

var (
	idColumn   = admin.Column[backend.Message]{Title: "ID", Cell: func(m backend.Message) string { return m.ID }}
	sentColumn = admin.Column[backend.Message]{Title: "SENT", Cell: func(m backend.Message) string { return timeCell(m.SentAt) }}
	bodyColumn = admin.Column[backend.Message]{Title: "BODY", Cell: func(m backend.Message) string { return string(m.Body) }}

	messageLayout = admin.Layout[backend.Message]{idColumn, sentColumn, bodyColumn}
	heldLayout    = admin.Layout[backend.Message]{
		idColumn, sentColumn, {Title: "RECEIPT", Cell: func(m backend.Message) string { return m.Receipt }}, bodyColumn,
	}
	tailLayout = admin.Layout[backend.Message]{
		sentColumn, {Title: "TOPIC", Cell: func(m backend.Message) string { return m.Details.Get(backend.TopicDetail).String() }}, bodyColumn,
	}
)

func timeCell(t time.Time) string {
	if t.IsZero() {
		return backend.UnknownText
	}
	return t.Local().Format(time.DateTime)
}
