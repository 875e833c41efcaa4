package actions_test

import (
	"testing"

	"qdesk/backend/nats/engine"
)

func TestMain(m *testing.M) {
	engine.MainIfSpawned()
	m.Run()
}
