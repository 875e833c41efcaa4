package findings

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"qdesk/backend"
)

const (
	unreadRule      = "unread"
	queueUnreadRule = "queue-unread"
	// fewUnread is how many queues get a finding each, which can be muted alone. More share one.
	fewUnread = 3
)

// IsUnread reports whether the finding is about something that could not be read.
func (f Finding) IsUnread() bool { return f.Rule == unreadRule || f.Rule == queueUnreadRule }

// gap is an object that is listed without its figures.
type gap struct{ name, cause string }

func unreadQueues(s State) (gaps []gap) {
	for _, q := range s.Queues {
		if q.Error != "" {
			gaps = append(gaps, gap{q.Name, string(q.Error)})
		}
	}
	return gaps
}

func unreadTopics(s State) (gaps []gap) {
	for _, t := range s.Topics {
		if t.Error != "" {
			gaps = append(gaps, gap{t.Name, string(t.Error)})
		}
	}
	return gaps
}

func queueUnread(s State, _ Thresholds) (found []Finding) {
	gaps := unreadQueues(s)
	if s.Err != nil || len(gaps) > fewUnread {
		return nil
	}
	for _, q := range gaps {
		found = append(found, Finding{
			Severity: Critical, Object: q.name, Summary: "could not be read", Evidence: q.cause,
			Fix: []string{"queue", "inquire", q.name},
		})
	}
	return found
}

// unread has a finding for each listing with a hole in it. It is critical where the hole could hide a critical one.
func unread(s State, _ Thresholds) (found []Finding) {
	if s.Err != nil {
		return nil // that finding covers everything
	}
	queues := unreadQueues(s)
	if len(queues) <= fewUnread {
		queues = nil
	}
	for _, listing := range []struct {
		of       Listing
		severity Severity
		fix      string
		gaps     []gap
		listed   int
	}{
		{Queues, Critical, "queue list", queues, len(s.Queues)},
		{Topics, Warning, "topic list", unreadTopics(s), len(s.Topics)},
		{Channels, Warning, "channel list", nil, 0},
		{Nodes, Critical, "node list", nil, 0},
		{Ledgers, Warning, "node list", nil, 0},
		{Troubles, Warning, "context test " + s.Context, nil, 0},
	} {
		f := Finding{Severity: listing.severity, Object: string(listing.of), Fix: strings.Fields(listing.fix)}
		switch err := s.failure(listing.of); {
		case len(listing.gaps) > 0:
			f.Summary = fmt.Sprintf("%s of %s could not be read",
				humanize.Comma(int64(len(listing.gaps))), humanize.Comma(int64(listing.listed)))
			f.Evidence = someOf(listing.gaps, func(g gap) string { return g.name }) + "; the first: " + listing.gaps[0].cause
		case backend.KindOf(err) == backend.Partial:
			f.Summary, f.Evidence = "not all could be read", err.Error()
		case err != nil:
			f.Summary, f.Evidence = "could not be read", err.Error()
		default:
			continue
		}
		found = append(found, f)
	}
	return found
}
