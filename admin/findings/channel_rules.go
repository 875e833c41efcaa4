package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
)

func channelRetrying(s State, _ Thresholds) (found []Finding) {
	for _, c := range s.Channels {
		if c.Status != backend.ChannelRetrying {
			continue
		}
		f := Finding{
			Severity: Warning, Object: c.Name, Summary: "channel is retrying", Evidence: "it cannot reach its partner",
			Fix: []string{"channel", "ping", c.Name}, explains: []symptom{backlogOf(string(c.TransmissionQueue))},
		}
		if c.Connection != "" {
			f.Evidence += " at " + string(c.Connection)
		}
		for _, q := range s.Queues {
			if q.Name == string(c.TransmissionQueue) && q.Depth.Known {
				f.Summary += ", with " + messages(q.Depth.N) + " waiting"
				f.Evidence += "; they are on " + q.Name
			}
		}
		found = append(found, f)
	}
	return found
}

func (s State) channelsOf(q queue) []backend.Channel {
	return slices.DeleteFunc(slices.Clone(s.Channels), func(c backend.Channel) bool {
		return string(c.TransmissionQueue) != q.Name
	})
}

// isServed reports whether a channel of a transmission queue runs, is about to, or has a status that is not known.
func (s State) isServed(q queue) bool {
	return slices.ContainsFunc(s.channelsOf(q), func(c backend.Channel) bool {
		return c.Status != backend.ChannelInactive && c.Status != backend.ChannelStopped &&
			c.Status != backend.ChannelRetrying
	})
}

func noChannel(s State, q queue, limits Thresholds) (Finding, bool) {
	if !q.Signs.Transmits || q.Depth.N == 0 || q.Readers.N > 0 || !s.hasRead(Channels) || s.isServed(q) {
		return Finding{}, false
	}
	if q.Signs.Triggered && q.OldestSeconds.Known && q.age() < limits.ConfirmWithin { // its channel is being started
		return Finding{}, false
	}
	f := q.finding(messages(q.Depth.N)+" and no running channel", "no channel names this transmission queue")
	f.Fix, f.Since = []string{"channel", "list"}, q.readAt.Add(-q.age())
	if channels := s.channelsOf(q); len(channels) > 0 {
		f.Evidence = someOf(channels, func(c backend.Channel) string { return c.Name + " is " + string(c.Status) })
		f.Fix = []string{"channel", "start", channels[0].Name}
	}
	f.Evidence += "; " + q.ageClause()
	return f, true
}

func queueInhibited(_ State, q queue, _ Thresholds) (Finding, bool) {
	stopsWriters := strings.Contains(string(q.Inhibited), "put") && q.Writers.N > 0
	stopsReaders := strings.Contains(string(q.Inhibited), "get") && (q.Readers.N > 0 || q.isBacklog())
	if !stopsWriters && !stopsReaders {
		return Finding{}, false
	}
	f := q.finding(string(q.Inhibited)+" inhibited while in use, with "+messages(q.Depth.N),
		fmt.Sprintf("it is open to %s and %s", english.Plural(int(q.Writers.N), "writer", ""),
			english.Plural(int(q.Readers.N), "reader", "")))
	f.Fix = []string{"queue", "handles", q.Name}
	if !stopsReaders { // refused puts are no reason for a backlog
		f.symptom, f.explains = symptom{}, nil
	}
	return f, true
}
