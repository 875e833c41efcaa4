package nats

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

func TestAServerThatWouldTrimTheQueueGetsNoLowerLimit(t *testing.T) {
	for _, c := range []struct {
		version        string
		stamp          time.Time
		current, limit int64
		want           backend.Kind
	}{
		{"2.9.25", time.Time{}, unlimited, 5, backend.Unsupported},
		{"2.9.25", time.Time{}, 9, 5, backend.Unsupported},
		{"2.9.25", time.Time{}, 5, 9, ""},
		{"2.9.25", time.Time{}, 5, 0, ""},
		{"2.15.3", time.Time{}, 9, 5, backend.Unsupported}, // a new leaf node before an old cluster
		{"2.10.4", time.Now(), 9, 5, backend.Unsupported},
		{"2.10.22", time.Now(), 9, 5, ""},
	} {
		stream := &jetstream.StreamInfo{Config: jetstream.StreamConfig{MaxMsgs: c.current}, TimeStamp: c.stamp}
		if err := checkMaxDepth("q", c.limit, stream, c.version); backend.KindOf(err) != c.want {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
