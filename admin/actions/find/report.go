package find

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/content"
)

// History says what qdesk did to the message, or is "".
func (m Match) History() string {
	if m.Removed == nil {
		return ""
	}
	history := fmt.Sprintf("%s took it from %s by %s at %s", m.Removed.User, m.Removed.From, m.Removed.Action,
		kit.TimeCell(m.Removed.Time))
	if m.Removed.RestoredTo != "" {
		history += "; restored to " + string(m.Removed.RestoredTo)
	}
	return history
}

// Compare puts matches in the order of time: a copy in the trash by when it was sent, and then by when it was removed.
func (m Match) Compare(other Match) int {
	removedAt := func(m Match) time.Time { return cmp.Or(m.Removed, &Removal{}).Time }
	return cmp.Or(m.Message.SentAt.Compare(other.Message.SentAt), removedAt(m).Compare(removedAt(other)),
		m.compare(other.Where))
}

func (w Where) compare(other Where) int { return strings.Compare(w.String(), other.String()) }

// String is such as prod/orders, or trash 20260314-091409-7c1e.
func (w Where) String() string {
	if w.Kind == InQueue {
		return string(w.Context) + "/" + w.Place
	}
	return string(w.Kind) + " " + w.Place
}

var matchLayout = admin.Layout[Match]{
	{Title: "SENT", Cell: func(m Match) string { return kit.TimeCell(m.Message.SentAt) }},
	{Title: "CONTEXT", Cell: func(m Match) string { return admin.TextCell(m.Context) }},
	{Title: "KIND", Cell: func(m Match) string { return string(m.Kind) }},
	{Title: "PLACE", Cell: func(m Match) string { return m.Place }},
	{Title: "ID", Cell: func(m Match) string { return m.Message.ID }},
	{Title: "HISTORY", Has: func(m Match) bool { return m.Removed != nil }, Cell: Match.History},
	{
		Title: "BODY",
		Cell:  func(m Match) string { return m.Reader.Read(m.Message).Cell(len(m.Message.Body) + content.MaxInflated) },
	},
}

// showNew gives a console the matches as they are found. The command line waits, to put them in order.
func (f *finding) showNew(matches []Match) error {
	if f.call.Stdout != nil {
		return nil
	}
	return f.call.Show(matchLayout.Stream(slices.Clone(matches)...))
}

func (f *finding) showSkips() error {
	if f.call.Stdout != nil {
		return nil
	}
	return f.call.Show(admin.Object(Skips(slices.Clone(f.skipped))))
}

type matchJSON struct {
	Match
	Message backend.Value `json:"message"`
}

type reportJSON struct {
	Matches []matchJSON `json:"matches"`
	Skipped []Skip      `json:"skipped"`
	// Searched counts the places that were read whole or were empty, and Read the messages.
	Searched int64 `json:"searched"`
	Read     int64 `json:"read"`
}

func (f *finding) report(ctx context.Context) error {
	slices.SortStableFunc(f.matches, Match.Compare)
	slices.SortFunc(f.skipped, func(a, b Skip) int { return a.compare(b.Where) })
	if f.badFile != nil && len(f.matches) == 0 {
		return f.badFile
	}
	if err := f.show(); err != nil {
		return err
	}
	scope := fmt.Sprintf("%s in %s", admin.Plural(f.read, "message"), admin.Plural(f.searched, "place"))
	switch {
	case ctx.Err() != nil:
		return backend.Errorf(backend.Partial, "stopped before the end: %w", ctx.Err())
	case len(f.matches) == 0 && len(f.skipped) == 0:
		return backend.Errorf(backend.NotFound, "not found among %s", scope)
	case len(f.matches) == 0:
		return backend.Errorf(backend.Partial, "not found among %s, but it may be in the %s skipped", scope,
			admin.Plural(len(f.skipped), "place"))
	case len(f.skipped) > 0:
		scope += fmt.Sprintf("; %d skipped", len(f.skipped))
	}
	if !f.call.JSON {
		f.call.Notef("%s among %s", admin.Plural(len(f.matches), "match"), scope)
	}
	return nil
}

func (f *finding) show() error {
	if f.call.Stdout == nil {
		return f.showSkips()
	}
	if !f.call.JSON {
		for _, skip := range f.skipped {
			f.call.Notef("skipped %s: %s", skip.Where, skip.Reason)
		}
		if len(f.matches) == 0 {
			return nil
		}
		return f.call.Show(matchLayout.List(f.matches))
	}
	report := reportJSON{
		Matches: []matchJSON{}, Skipped: append([]Skip{}, f.skipped...), Searched: f.searched, Read: f.read,
	}
	for _, match := range f.matches {
		message, err := match.Message.MarshalJSON()
		if f.call.Args.Bool(admin.DecodeParam.Name) {
			message, err = admin.WithContent(match.Message, match.Reader)
		}
		if err != nil {
			return err
		}
		report.Matches = append(report.Matches, matchJSON{match, backend.Document(message)})
	}
	return f.call.Show(admin.Object(report))
}
