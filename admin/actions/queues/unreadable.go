package queues

import (
	"strings"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/messages/transfer"
)

// wayRound gives the commands that read the source's messages where its connection cannot, or "".
func (t *transferPlan) wayRound() string {
	manager := backend.FeaturesOf(t.from).UnloadFrom
	if manager == "" {
		return ""
	}
	// An MQ name may hold both, and dmpmqmsg reads a % in a file's name as a field to fill in.
	file := strings.NewReplacer("/", "_", "%", "_").Replace(t.source.Name) + ".dmp"
	return "to read dead letters, unload a copy where MQ is installed: " +
		admin.JoinWords([]string{"dmpmqmsg", "-m", manager, "-i", t.source.Name, "-f", file}) + "; then: " +
		admin.JoinWords([]string{"qdesk", "queue", "triage", "--from-file", file}) +
		"; docs/runbooks.md shows how to put them back"
}

// withWayRound adds wayRound to the hint of an error.
func (t *transferPlan) withWayRound(err error) error {
	way := t.wayRound()
	if way == "" {
		return err
	}
	failure := backend.Describe(err)
	failure.Hint = strings.TrimPrefix(failure.Hint+"; "+way, "; ")
	return failure
}

// tellOfUnreadable returns a transfer's outcome, and says how to read what it could not.
func (t *transferPlan) tellOfUnreadable(counts transfer.Counts, err error) error {
	switch {
	case counts.Unreadable == 0 || t.wayRound() == "":
	case err != nil:
		return t.withWayRound(err)
	default:
		t.call.Notef("%s could not be read over this connection; %s",
			admin.Plural(counts.Unreadable, "message"), t.wayRound())
	}
	return err
}
