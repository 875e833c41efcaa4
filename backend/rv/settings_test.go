package rv

import (
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
)

func TestDaemonSpellings(t *testing.T) {
	for daemon, want := range map[string]string{
		"": "127.0.0.1:7500", "7501": "127.0.0.1:7501", "tcp:7501": "127.0.0.1:7501", "TCP:7501": "127.0.0.1:7501",
		"floor:7501": "floor:7501", "tcp:floor:7501": "floor:7501", "floor": "floor:7500", "tcp:[::1]:7501": "[::1]:7501",
	} {
		if got, err := daemonAddress(daemon); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", daemon, got, err, want)
		}
	}
}

func TestServiceSpellings(t *testing.T) {
	for service, want := range map[string]string{"7501": "7501", "7500:7501": "7500:7501", "domain": "53", "": "7500", "no-such-service": ""} {
		if got, err := resolveService(t.Context(), service); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", service, got, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	for _, network := range []string{"", "lan0", "lan0;225.1.1.1,225.1.1.5;225.1.1.6", "lan0;;225.1.1.6", ";224.34.103.4"} {
		backendtest.Must(t, (&Settings{Network: network}).Validate())
	}
	for settings, want := range map[Settings]string{
		{Daemon: "ssl:floor:7500"}: "secure daemon", {Daemon: "tcp:70000"}: "not a daemon's address", {Daemon: "tcp://floor:7500"}: "not a daemon's address",
		{Service: "0"}: "not a UDP port", {Service: "1:2:3"}: "not a UDP port", {Network: "a;b;c;d"}: "three parts", {Network: "a\x00"}: "control character",
	} {
		if err := settings.Validate(); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", settings, err, want)
		}
	}
}
