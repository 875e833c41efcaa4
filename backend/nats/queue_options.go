package nats

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

const (
	maxDepthOption       = "max-depth"
	maxBytesOption       = "max-bytes"
	maxMessageSizeOption = "max-message-size"
	visibilityOption     = "visibility"
	retentionOption      = "retention"

	defaultVisibility = 30 * time.Second
	unlimited         = -1
)

var queueOptions = []backend.Option{
	{
		Name: maxDepthOption, Type: backend.IntOption,
		Help: "most messages the queue holds before it refuses more; 0 is no limit",
	},
	{
		Name: maxBytesOption, Type: backend.IntOption,
		Help: "most bytes the queue holds before it refuses more; it can be raised, and not lowered",
	},
	{Name: maxMessageSizeOption, Type: backend.IntOption, Help: "largest message in bytes, attributes included"},
	{
		Name: visibilityOption, Type: backend.DurationOption,
		Help: "how long a received message stays hidden from other readers",
	},
	{Name: retentionOption, Type: backend.DurationOption, Help: "how long a message is kept before it is discarded"},
}

// queueLimits are a queue's options. Zero is no limit, except for visibility.
type queueLimits struct {
	maxDepth, maxBytes, maxMessageSize int64
	visibility, retention              time.Duration
}

func limitsOf(stream jetstream.StreamConfig, visibility time.Duration) queueLimits {
	return queueLimits{
		max(stream.MaxMsgs, 0), max(stream.MaxBytes, 0), max(int64(stream.MaxMsgSize), 0), visibility, stream.MaxAge,
	}
}

// with returns the limits changed by the options that were given.
func (l queueLimits) with(options backend.Options) (queueLimits, error) {
	if n, given := options.Int(maxDepthOption); given {
		l.maxDepth = n
	}
	if n, given := options.Int(maxBytesOption); given {
		l.maxBytes = n
	}
	if n, given := options.Int(maxMessageSizeOption); given {
		l.maxMessageSize = n
	}
	if d, given := options.Duration(visibilityOption); given {
		l.visibility = d
	}
	if d, given := options.Duration(retentionOption); given {
		l.retention = d
	}
	switch {
	case l.maxDepth < 0:
		return l, backend.Errorf(backend.Invalid, "%s must not be negative", maxDepthOption)
	case l.maxBytes < 0:
		return l, backend.Errorf(backend.Invalid, "%s must not be negative", maxBytesOption)
	case l.maxMessageSize < 0 || l.maxMessageSize > engine.MaxPayload:
		return l, backend.Errorf(backend.Invalid, "%s must be from 0 to %d", maxMessageSizeOption, engine.MaxPayload)
	case l.visibility < time.Second:
		return l, backend.Errorf(backend.Invalid, "%s must be at least 1s", visibilityOption)
	case l.retention != 0 && l.retention < time.Second:
		return l, backend.Errorf(backend.Invalid, "%s must be at least 1s, or 0 to keep messages for ever", retentionOption)
	}
	return l, nil
}

func (l queueLimits) applyTo(stream *jetstream.StreamConfig) {
	stream.MaxMsgs, stream.MaxMsgSize, stream.MaxAge = unlimited, unlimited, l.retention
	stream.MaxBytes = cmp.Or(l.maxBytes, unlimited)
	if l.maxDepth > 0 {
		stream.MaxMsgs = l.maxDepth
	}
	if l.maxMessageSize > 0 {
		stream.MaxMsgSize = int32(l.maxMessageSize)
	}
	stream.Duplicates = 0 // the server chooses a window that fits the retention
}

// trimmingVersion matches the releases of 2.10 that are not known to keep what is over a lowered limit.
var trimmingVersion = regexp.MustCompile(`^2\.10\.[0-6](\D|$)`)

// checkMaxDepth refuses a lower limit that the queue is over, or that could cost a message. Puts may pass
// it before it holds: a server then keeps them all and refuses more, but an old one removes the oldest.
func checkMaxDepth(queue string, limit int64, stream *jetstream.StreamInfo, serverVersion string) error {
	switch current := stream.Config.MaxMsgs; {
	case limit <= 0, current > 0 && limit >= current:
		return nil
	case uint64(limit) < stream.State.Msgs:
		return backend.Errorf(backend.Invalid, "queue %q holds %d messages, more than a %s of %d", queue, stream.State.Msgs,
			maxDepthOption, limit).
			WithHint("get or move some first")
	case stream.TimeStamp.IsZero(), trimmingVersion.MatchString(serverVersion): // before 2.10 there is no time stamp
		return backend.Errorf(backend.Unsupported, "this NATS server would remove messages of queue %q to meet a lower %s",
			queue, maxDepthOption).
			WithHint("upgrade it to 2.10.7 or later, or create a queue with that limit and move the messages")
	}
	return nil
}

// SetQueueCost warns of a shorter retention. A depth limit below what the queue holds is refused instead.
func (c *Conn) SetQueueCost(current backend.Queue, options backend.Options) backend.Cost {
	retention, _ := options.Duration(retentionOption)
	if kept := current.RetentionSeconds; retention <= 0 || kept.Known && retention >= time.Duration(kept.N)*time.Second {
		return backend.Cost{}
	}
	return backend.Cost{
		Danger: backend.Destroy, Retention: retention,
		Warning: fmt.Sprintf("Messages older than %s are discarded at once.", retention),
	}
}
