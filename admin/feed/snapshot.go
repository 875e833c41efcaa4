package feed

import (
	"time"

	"qdesk/admin/findings"
)

// Snapshot is the latest that is known of one context's rows. Rows are shared: nobody may change them.
type Snapshot[T any] struct {
	Context string
	Rows    []T
	// At is when the rows were read; it is zero until they first are.
	At time.Time
	// Err is why the last poll failed. The rows are then those of At.
	Err error
	// Times has, by name, when each row was read, where they are not all read at At.
	Times map[string]time.Time
	// Coverage is what the rows rest on, if they are findings.
	Coverage findings.Coverage

	// served is the latest call of ReadAll that a poll has answered.
	served time.Time
}

// ReadAt is when the row of that name was read.
func (s Snapshot[T]) ReadAt(name string) time.Time {
	if at, own := s.Times[name]; own {
		return at
	}
	return s.At
}

// Oldest is the time of the oldest row.
func (s Snapshot[T]) Oldest() time.Time {
	oldest := s.At
	for _, at := range s.Times {
		if at.Before(oldest) {
			oldest = at
		}
	}
	return oldest
}

// Answers reports whether the poll that [Watch.ReadAll] asked for at that time has ended, well or not.
func (s Snapshot[T]) Answers(asked time.Time) bool { return !s.served.Before(asked) }

// Loading reports whether the first poll is still under way.
func (s Snapshot[T]) Loading() bool { return s.At.IsZero() && s.Err == nil }
