package watch

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"qdesk/backend"
	"qdesk/durable"
)

const (
	watchedVersion = 1
	// watchedBeat is how often a watcher says that it is still there, and so the most that a kill takes off its record.
	watchedBeat = time.Minute
	// watchedKept is the most spans on record for one context.
	watchedKept = 500
	// handOverGap is the longest break that is no gap, as when one process takes over from another.
	handOverGap = 15 * time.Second
)

// Span is a stretch of time.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// watchedFile says when the findings of each context were being logged. The log's silence means nothing without it.
type watchedFile struct {
	Version int               `json:"version"`
	Spans   map[string][]Span `json:"spans"`
}

func readWatched(path string) (watchedFile, error) {
	file := watchedFile{Version: watchedVersion}
	switch err := durable.ReadJSON(path, watchedVersion, &file); {
	case durable.IsNewer(err):
		return file, backend.Errorf(backend.Invalid, "%w", err).WithHint("upgrade qdesk")
	case err != nil:
		return watchedFile{Version: watchedVersion}, err
	}
	return file, nil
}

// recordWatching keeps a context on record as watched, until stop is called.
func (m Monitor) recordWatching(ctx context.Context, name string) (stop func()) {
	from := time.Now()
	beating, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			m.recordSpan(ctx, name, Span{from, time.Now()})
			if backend.Pause(beating, watchedBeat) != nil {
				m.recordSpan(ctx, name, Span{from, time.Now()})
				return
			}
			// A machine that slept watched nothing. Only the wall clock shows that.
			if now := time.Now(); now.Round(0).Sub(from.Round(0))-now.Sub(from) > handOverGap {
				from = now
			}
		}
	}()
	return func() { cancel(); <-done }
}

func (m Monitor) recordSpan(ctx context.Context, name string, span Span) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOverPatience)
	defer cancel()
	path := m.core.Settings().Paths.Watched()
	err := durable.Update(ctx, path, func() ([]byte, error) {
		file, err := readWatched(path)
		if durable.IsNewer(err) { // a damaged record starts again
			return nil, err
		}
		if file.Spans == nil {
			file.Spans = map[string][]Span{}
		}
		spans := slices.DeleteFunc(file.Spans[name], func(s Span) bool { return s.From.Equal(span.From) })
		file.Spans[name] = append(spans[max(0, len(spans)-watchedKept+1):], span)
		return json.Marshal(file)
	})
	if err != nil { // the time then counts as not watched
		m.core.Logger("admin").Debug("record that a context is watched", "context", name, "error", err)
	}
}

// Unwatched returns the parts of the time from since until now in which nobody who uses
// this state folder was logging a context's findings. It checks no caller.
func (m Monitor) Unwatched(name string, since, now time.Time) ([]Span, error) {
	file, err := readWatched(m.core.Settings().Paths.Watched())
	if err != nil {
		return nil, err
	}
	return gapsIn(Span{since, now}, file.Spans[name]), nil
}

func gapsIn(period Span, watched []Span) (gaps []Span) {
	slices.SortFunc(watched, func(a, b Span) int { return a.From.Compare(b.From) })
	reached, seen := period.From, false
	for _, span := range watched {
		if span.To.Before(reached) {
			continue
		}
		if span.From.Sub(reached) > handOverGap {
			gaps = append(gaps, Span{reached, span.From})
		}
		reached, seen = span.To, true
	}
	// A watcher that still runs is up to a beat behind with its record.
	if !seen || period.To.Sub(reached) > watchedBeat+handOverGap {
		gaps = append(gaps, Span{reached, period.To})
	}
	return gaps
}
