package host

import (
	"sync/atomic"
	"time"

	"qdesk/backend"
	"qdesk/nodes/node"
)

// stuck is a run of failures. It is nil while there is none.
type stuck struct{ atomic.Pointer[failures] }

type failures struct {
	latest error
	since  time.Time
}

func (s *stuck) note(err error) {
	since := time.Now().UTC()
	if run := s.Load(); run != nil {
		since = run.since
	}
	s.Store(&failures{err, since})
}

func (s *stuck) report(status *node.Status) {
	if run := s.Load(); run != nil {
		status.Error, status.StuckSince = backend.OptionalText(run.latest.Error()), run.since
	}
}
