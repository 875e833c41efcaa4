//go:build livemq

package main

import (
	"testing"

	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/livetest"
)

func TestRealQueueManager(t *testing.T) { livetest.Run(t, ibmmq.DriverWith(connect)) }
