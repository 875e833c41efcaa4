package rv_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/rv/rvtest"
)

func TestConformance(t *testing.T) {
	daemon := rvtest.Start(t)
	backendtest.Run(t, backendtest.Traits{AnyBody: true, Connect: func(t *testing.T) backend.Conn { return daemon.Connect(t) }})
}
