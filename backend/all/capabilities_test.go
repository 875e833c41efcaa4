package all

import (
	"testing"

	"qdesk/backend/backendtest"
)

func TestCapabilitiesOfSettings(t *testing.T) {
	more := map[string]string{"aws": "AccountHolder CodeLogin QuietOpener", "ibmmq": "QuietOpener", "nats": "QuietOpener"}
	for _, driver := range Drivers() {
		backendtest.Pin(t, "Router Featured "+more[driver.Type], driver.NewSettings())
	}
}
