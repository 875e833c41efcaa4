// Package livetest runs the conformance suite against the queue manager that
// the environment names. QDESK_MQ_KEY gives the context's setting key, as in
// QDESK_MQ_QUEUE_MANAGER, QDESK_MQ_URL and QDESK_MQ_PASSWORD.
//
// The suite defines and deletes objects whose names start with QT_.
package livetest

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
)

// transport is the settings that belong to one way of connecting, and how it behaves.
type transport struct {
	keys         []string
	capabilities string
	traits       backendtest.Traits
}

// overBoth are the capabilities that do not depend on the transport.
const overBoth = `Definer QueueInquirer QueueLister QueueAdmin HandleLister Inhibitor Sender Receiver Browser Remover
	DeadLetterer Reporter TopicLister TopicAdmin TopicTreeReader Publisher Subscriber Tailer LossCounter
	ChannelAdmin ManagerInquirer Interpreter EventSource Featured RightsTester `

var (
	overREST = transport{
		[]string{
			"url", "login", "cert_file", "key_file", "ca_file", "server_name", "cert_sha256", "messaging_user",
			"messaging_password", "gateway",
		},
		overBoth,
		backendtest.Traits{TextAttributesOnly: true, PlainAttributes: true, LocalHold: true},
	}
	overMQI = transport{
		[]string{
			"channel", "connection", "ccdt", "cipher", "peer_name", "certificate_label", "key_repository",
			"key_repository_password",
		},
		overBoth + "Claimer Relocator",
		backendtest.Traits{OrderedAttributes: true},
	}
)

// Run runs the suite over MQI, which needs a driver that has an MQ client.
func Run(t *testing.T, driver backend.Driver) { overMQI.run(t, driver) }

// RunREST runs the suite over REST.
func RunREST(t *testing.T, driver backend.Driver) { overREST.run(t, driver) }

func (over transport) run(t *testing.T, driver backend.Driver) {
	file, err := config.Parse(strings.NewReader(over.settingsFile()), config.Paths{}, []backend.Driver{driver})
	if err != nil {
		t.Fatalf("the QDESK_MQ_* variables do not describe a queue manager: %v", err)
	}
	live := file.Contexts[slices.IndexFunc(file.Contexts, func(c config.Context) bool { return c.Name == "live" })]
	over.traits.Settings = live.Connection
	over.traits.Connect = func(t *testing.T) backend.Conn {
		conn, err := live.Connection.Open(t.Context(), slog.New(slog.DiscardHandler))
		backendtest.Must(t, err)
		t.Cleanup(func() { backendtest.Must(t, conn.Close()) })
		return conn
	}
	backendtest.Run(t, over.capabilities, over.traits)
}

// settingsFile names a password's variable rather than its value, so that no error can print it.
func (over transport) settingsFile() string {
	text := "version: 1\ncontexts:\n  live:\n    type: ibmmq\n"
	for _, key := range append([]string{"queue_manager", "user", "password"}, over.keys...) {
		variable := "QDESK_MQ_" + strings.ToUpper(key)
		value := os.Getenv(variable)
		if value == "" {
			continue
		}
		if strings.HasSuffix(key, "password") {
			key, value = key+"_env", variable
		}
		text += fmt.Sprintf("    %s: %q\n", key, value)
	}
	return text
}
