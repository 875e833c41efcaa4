// Package queues declares the actions on queues, on their messages and on the trash.
package queues

import (
	"qdesk/admin"
	"qdesk/backend"
)

// Actions returns the actions on queues and on their messages.
func Actions(drivers []backend.Driver) admin.Table {
	return append(queueActions(drivers),
		queuePut, queueGet, queueConfirm, queueRelease, queueReceive, queueRequest, queueBrowse,
		queueDeleteMessages, queueEdit, queueMove, queueCopy, queueRedrive, queueDump, queueLoad)
}
