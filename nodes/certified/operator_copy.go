package certified

import (
	"context"
	"slices"
	"time"
)

// copyPause is the longest that sends wait for an operator's copy to catch up.
const copyPause = 2 * time.Second

// Copied gives, by subject, the last message of which the operator has a copy.
type Copied map[string]uint64

// covers reports whether there is a copy of all the ranges. Nil asks for none.
func (c *Copied) covers(ranges []Range) bool {
	return c == nil || !slices.ContainsFunc(ranges, func(r Range) bool { return r.Last > (*c)[r.Subject] })
}

// pause holds sends back. Without it a busy sender would stay ahead of the copy for ever.
type pause struct {
	over <-chan struct{}
	end  context.CancelFunc
}

func (s *Sender) pauseSends() {
	ctx, end := context.WithTimeout(context.Background(), copyPause)
	if earlier := s.paused.Swap(&pause{ctx.Done(), end}); earlier != nil {
		earlier.end()
	}
}

func (s *Sender) resumeSends() {
	if current := s.paused.Swap(nil); current != nil {
		current.end()
	}
}

func (s *Sender) awaitResume(ctx context.Context) {
	for current := s.paused.Load(); current != nil; current = s.paused.Load() {
		select {
		case <-current.over:
			s.paused.CompareAndSwap(current, nil)
		case <-ctx.Done():
			return
		}
	}
}
