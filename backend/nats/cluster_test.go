package nats_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
)

func freePort(t *testing.T) int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	backendtest.Must(t, err)
	defer listener.Close()
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port
}

// startCluster runs three servers on loopback, and returns the URL of one.
func startCluster(t *testing.T) (url string) {
	ports, routes := make([]int, 3), make([]string, 3)
	for i := range ports {
		ports[i] = freePort(t)
		routes[i] = fmt.Sprintf("nats://127.0.0.1:%d", ports[i])
	}
	for i, port := range ports {
		url = startLoopbackServer(t, &server.Options{
			ServerName: fmt.Sprint("server", i),
			Cluster:    server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port},
			Routes:     server.RoutesFromStr(strings.Join(routes, ",")),
		}).ClientURL()
	}
	return url
}

func TestConformanceOnThreeReplicas(t *testing.T) {
	t.Parallel()
	url := startCluster(t)
	connect := func(t *testing.T) backend.Conn { return openCluster(t, url, 3) }
	admin, _ := connect(t).(backend.QueueAdmin)
	backendtest.Eventually(t, "the cluster to form", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := admin.CreateQueue(ctx, "first", nil)
		return err == nil
	})
	backendtest.Run(t, engineCapabilities+" RightsTester EventSource", backendtest.Traits{
		Connect: connect, Settings: nats.Driver.NewSettings(), OrderedAttributes: true, KeepsIDs: true,
		LaggingRemoval: true,
	})
}
