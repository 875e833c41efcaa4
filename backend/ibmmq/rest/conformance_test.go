package rest_test

import (
	"log/slog"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/rest/resttest"
)

func openDriver(t *testing.T, server *resttest.Server) backend.Conn {
	t.Helper()
	config, settings := server.Config(), ibmmq.Driver.NewSettings().(*ibmmq.Settings)
	settings.QueueManager, settings.User, settings.Password, settings.REST = config.QueueManager, config.User, config.Password, config
	backendtest.Must(t, settings.Validate())
	conn, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler))
	backendtest.Must(t, err)
	t.Cleanup(func() { backendtest.Must(t, conn.Close()) })
	return conn
}

func TestInquiringAnUnknownQueueNamesTheReason(t *testing.T) {
	_, err := openDriver(t, resttest.Start(t)).(backend.QueueInquirer).InquireQueue(t.Context(), "NONE")
	wantError(t, err, backend.NotFound, "2085", "UNKNOWN_OBJECT_NAME")
}

func TestADamagedQueueLeavesTheOtherRows(t *testing.T) {
	server := start(t)
	server.Manager.Must(t, "DEFINE QLOCAL(BAD)")
	server.Manager.Damage(t, "BAD")
	queues, err := openDriver(t, server).(backend.QueueLister).ListQueues(t.Context())
	wantError(t, err, backend.Partial, "2101")
	for _, queue := range queues {
		if queue.Name == "Q" && queue.Depth.Known && !queue.OldestSeconds.Known {
			return
		}
	}
	t.Errorf("no Q with a depth and an unknown age in %+v", queues)
}
