package mqi_test

import (
	"log/slog"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqtest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	settings := ibmmq.DriverWith(mqtest.New(t).Connect).NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.MQI = mqtest.Name, mqi.Config{Channel: "OPS", Connection: "127.0.0.1(1414)"}
	backendtest.Run(t, backendtest.Traits{
		Connect: func(t *testing.T) backend.Conn {
			conn, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = conn.Close() })
			return conn
		},
		Settings: settings, OrderedAttributes: true,
	})
}
