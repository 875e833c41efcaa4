//go:build livemq

package ibmmq_test

import (
	"testing"

	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/livetest"
)

func TestRealQueueManager(t *testing.T) { livetest.RunREST(t, ibmmq.Driver) }
