package nats_test

import (
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/nats/natstest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	engine := natstest.NewEngine(t)
	backendtest.Run(t, backendtest.Traits{
		Connect:  func(*testing.T) backend.Conn { return engine.Connect() },
		Settings: nats.Driver.NewSettings(), OrderedAttributes: true, KeepsIDs: true,
	})
}
