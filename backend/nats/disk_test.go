package nats

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

func TestAClusterOutOfStorageSaysDiskFull(t *testing.T) {
	for _, code := range []jetstream.ErrorCode{10002, 10023, 10047} {
		err := translateChange(&jetstream.APIError{Code: 503, ErrorCode: code, Description: "insufficient resources"}, "put")
		if backend.KindOf(err) != backend.Failed || !strings.HasPrefix(err.Error(), "put: disk full") {
			t.Errorf("%d gives %v", code, err)
		}
	}
}
