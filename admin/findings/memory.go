package findings

import (
	"maps"
	"slices"
	"time"

	"qdesk/backend"
)

const (
	// rememberFor is the longest gap over which two readings are compared. Anything can happen in a longer one.
	rememberFor = 3 * time.Hour
	// lookLasts is how long messages in flight on a queue that had none may be an operator's look.
	lookLasts = 5 * time.Minute
	// samplesKept is enough for a check every ten seconds to fill the default window.
	samplesKept = 16
)

// memory is what one reading leaves for the next.
type memory struct {
	At time.Time `json:"at"`
	// Since is when each finding began, by ID, and each condition that is a finding once it lasts.
	Since  map[string]time.Time `json:"since"`
	Queues map[string]course    `json:"queues"`
}

// course is how a queue has gone over the readings.
type course struct {
	// Samples end with the last reading, which InFlight and Progress are of too.
	Samples  []Sample `json:"samples"`
	InFlight int64    `json:"in_flight,omitzero"`
	Progress string   `json:"progress,omitzero"`
	// EmptyAt is the last reading that found nothing, and MovedAt the last that found nothing or a reader at work.
	EmptyAt time.Time `json:"empty_at,omitzero"`
	MovedAt time.Time `json:"moved_at,omitzero"`
	// StillSince is the first of StillReadings between which no message was seen to go.
	StillSince    time.Time `json:"still_since,omitzero"`
	StillReadings int       `json:"still_readings,omitzero"`
	// UntakenAt is the last of those that had nothing in flight.
	UntakenAt time.Time `json:"untaken_at,omitzero"`
}

// after adds a reading, unless it has it already.
func (c course) after(q backend.Queue, at time.Time) course {
	held := q.Held().N
	var last Sample
	if len(c.Samples) > 0 {
		last = c.Samples[len(c.Samples)-1]
	}
	if at.Sub(last.At) > rememberFor {
		c, last = course{}, Sample{}
	}
	switch {
	case !q.Depth.Known || !at.After(last.At):
		return c
	case held == 0:
		return course{Samples: []Sample{{at, 0}}, EmptyAt: at, MovedAt: at}
	case last.Depth == 0:
		c.StillSince, c.StillReadings, c.UntakenAt = at, 0, time.Time{}
	case c.moved(q, at, held-last.Depth):
		c.StillSince, c.StillReadings, c.UntakenAt, c.MovedAt = at, 0, time.Time{}, at
	}
	c.StillReadings++
	if q.InFlight == backend.CountOf(0) {
		c.UntakenAt = at
	}
	c.InFlight, c.Progress = q.InFlight.N, q.Signs.Progress
	c.Samples = slices.Concat(c.Samples[max(len(c.Samples)-samplesKept+1, 0):], []Sample{{at, held}})
	return c
}

func (c course) isUntaken(at time.Time) bool { return at.Sub(c.UntakenAt) < lookLasts }

// moved reports whether a reader may have finished with a message since the last reading.
func (c course) moved(q backend.Queue, at time.Time, gained int64) bool {
	switch {
	case gained < 0:
		return true
	case q.Signs.Progress != "" && c.Progress != "":
		return q.Signs.Progress != c.Progress
	case q.InFlight.N > 0 || q.Readers.N > 0: // arrivals may hide departures
		return gained > 0 || (!c.isUntaken(at) && q.InFlight.N != c.InFlight)
	}
	return !c.isUntaken(at) && c.InFlight > 0
}

// keepUnseen carries over what a reading could not show, since that has not ended.
func (m *memory) keepUnseen(before memory, state State) {
	coverage := state.Coverage()
	blind := state.Err != nil || coverage.Pending
	for key, since := range before.Since {
		_, seen := m.Since[key]
		if !seen && (blind || coverage.Hides(key)) {
			m.Since[key] = since
		}
	}
	if state.Err != nil && len(state.Queues) == 0 {
		maps.Copy(m.Queues, before.Queues)
	}
}
