package nats

import (
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// An account may require a size limit of every stream, and sets that much storage aside for it. So these are modest.
const (
	bodiesSize   = 64 << 20
	recordsSize  = 8 << 20
	smallestSize = 1 << 20

	codeSizeRequired jetstream.ErrorCode = 10113
	codeSizeTooLarge jetstream.ErrorCode = 10122
)

func defaultSize(stream string) int64 {
	if holdsBodies(stream) {
		return bodiesSize
	}
	return recordsSize
}

// withRequiredSize calls create with the limit that was asked for, and with a fallback if there is none and must be.
func withRequiredSize(asked, fallback int64, create func(size int64) error) error {
	if err := create(asked); asked > 0 || apiCode(err) != codeSizeRequired {
		return err
	}
	return shrinking(fallback, create)
}

// shrinking halves a size of qdesk's own choice until the account allows it of one stream.
func shrinking(size int64, create func(size int64) error) error {
	for ; ; size /= 2 {
		if err := create(size); size <= smallestSize || apiCode(err) != codeSizeTooLarge {
			return err
		}
	}
}

// checkMaxBytes refuses a lower limit, which a server meets by removing the oldest messages.
func checkMaxBytes(queue string, limit int64, stream jetstream.StreamConfig) error {
	if limit <= 0 || stream.MaxBytes > 0 && limit >= stream.MaxBytes {
		return nil
	}
	return backend.Errorf(backend.Invalid,
		"the %s of queue %q can only be raised, since the server would remove messages to meet it",
		maxBytesOption, queue).
		WithHint("create a queue with that limit, and move the messages")
}

func errNoRoom(queue string) error {
	return backend.Errorf(backend.Failed, "queue %q is full: it has reached its %s", queue, maxBytesOption).
		WithHint("get or move some, or raise the limit with `qdesk queue set --%s`", maxBytesOption)
}

// countFitting returns how many of the puts stay well short of a size limit on NATS 2.9, and elsewhere all. That server
// forgets a message's own overhead when it decides whether it fits, and then removes the oldest to make room.
// The margin is for other senders.
func countFitting(stream *jetstream.StreamInfo, puts []*nats.Msg) int {
	const overhead = 64
	limit := stream.Config.MaxBytes
	if limit <= 0 || !stream.TimeStamp.IsZero() {
		return len(puts)
	}
	room := limit - limit/8 - int64(stream.State.Bytes)
	for i, put := range puts {
		if put == nil {
			continue
		}
		if room -= int64(put.Size() + overhead); room < 0 {
			return i
		}
	}
	return len(puts)
}
