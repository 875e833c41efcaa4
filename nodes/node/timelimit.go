package node

import (
	"time"

	"qdesk/backend"
)

// timeLimitDetail carries a message's own time limit, in nanoseconds, on its way to the ledger.
const timeLimitDetail = "time_limit_ns"

// LimitTime gives a message for [Client.Send] a time limit of its own. 0 leaves it the node's.
func LimitTime(message *backend.Message, limit time.Duration) {
	if limit > 0 {
		message.Details.Add(timeLimitDetail, backend.Int(int64(limit)))
	}
}

// TimeLimitOf returns what [LimitTime] gave a message.
func TimeLimitOf(message backend.Message) time.Duration {
	limit, _ := message.Details.Get(timeLimitDetail).Int64()
	return time.Duration(limit)
}
