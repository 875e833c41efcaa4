package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"qdesk/admin/metrics"
	"qdesk/admin/watch"
	"qdesk/backend"
)

// metricsListener offers the figures at the address that the settings give.
type metricsListener struct {
	address string
	server  *http.Server
	// stopped is closed once the address is free again.
	stopped  chan struct{}
	unfollow context.CancelFunc
}

func (s *server) metricsAddress() string {
	if s.metrics == nil {
		return ""
	}
	return s.metrics.address
}

// moveMetrics listens at an address, or nowhere for "". The old one is freed first, since the two may overlap.
func (s *server) moveMetrics(address string) error {
	if address == s.metricsAddress() {
		return nil
	}
	s.stopMetrics()
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return backend.Errorf(backend.Failed, "metrics.listen: %w", err).
			WithHint("choose another address, or stop what uses this one")
	}
	log := s.core.Logger("metrics")
	following, unfollow := context.WithCancel(context.Background())
	figures := watch.On(s.core).FollowFigures(following, s.in.effectiveCaller())
	started := &metricsListener{address, metrics.NewServer(figures.Text), make(chan struct{}), unfollow}
	started.server.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	s.metrics = started
	go func() {
		defer close(started.stopped)
		if err := started.server.Serve(listener); following.Err() == nil {
			log.Error("metrics are not offered any more", "error", err)
		}
	}()
	fmt.Fprintf(s.in.stderr, "offering metrics at http://%s/metrics\n", listener.Addr())
	return nil
}

func (s *server) stopMetrics() {
	if s.metrics == nil {
		return
	}
	s.metrics.unfollow()
	_ = s.metrics.server.Close() // a scrape that is cut off is made again
	<-s.metrics.stopped
	s.metrics = nil
}
