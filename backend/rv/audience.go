package rv

import (
	"context"
	"slices"

	"qdesk/backend"
)

// Audiences names each listener by its user and session. It knows only this daemon's clients.
func (c *Conn) Audiences(ctx context.Context, subjects []string, ownTail string) ([]backend.Audience, error) {
	s, err := c.current()
	if err != nil {
		return nil, err
	}
	census, err := c.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	if census.gap != nil {
		return nil, census.gap
	}
	census.listens[ownTail] = slices.DeleteFunc(census.listens[ownTail], func(l listener) bool {
		return l.Session == s.id
	})
	patterns, audiences := census.patterns(), make([]backend.Audience, len(subjects))
	for i, name := range subjects {
		var names []string
		for _, l := range census.listenersOn(name, patterns) {
			names = append(names, l.User+"@"+l.Session)
		}
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		audiences[i] = backend.Audience{Count: backend.CountOf(len(names)), Names: names}
	}
	return audiences, nil
}
