package livetest_test

import (
	"testing"

	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/livetest"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
)

// Both transports are named at once, as for one run of make test-mq.
func TestAgainstTheTestQueueManager(t *testing.T) {
	server := resttest.Start(t, resttest.TLS)
	for key, value := range map[string]string{
		"QUEUE_MANAGER": mqtest.Name, "USER": resttest.Operator, "PASSWORD": resttest.Password,
		"URL": server.URL, "CA_FILE": server.CAFile, "CHANNEL": "OPS.SVRCONN", "CONNECTION": "127.0.0.1(1414)",
	} {
		t.Setenv("QDESK_MQ_"+key, value)
	}
	t.Run("REST", func(t *testing.T) { livetest.RunREST(t, ibmmq.Driver) })
	t.Run("MQI", func(t *testing.T) { livetest.Run(t, ibmmq.DriverWith(server.Manager.Connect)) })
}
