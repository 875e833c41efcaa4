package alerts

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"qdesk/admin/findings"
	"qdesk/backend"
	"qdesk/codec/safetext"
)

// Kind is what an event tells.
type Kind string

// The kinds of event.
const (
	Start Kind = "start"
	End   Kind = "end"
	Test  Kind = "test"
)

// Reason is why an alert has ended.
type Reason string

// The reasons.
const (
	Resolved Reason = "resolved"
	Muted    Reason = "muted"
	// Eased findings go on, below the webhook's severity.
	Eased Reason = "eased"
	// Unwatched findings are of a context that the settings have lost.
	Unwatched Reason = "unwatched"
)

// Event is one request to a webhook, as the json format has it.
type Event struct {
	// ID is the same at every attempt. Alert is the ID of the start, in its end too.
	ID      string    `json:"id"`
	Alert   string    `json:"alert"`
	Kind    Kind      `json:"event"`
	Reason  Reason    `json:"reason,omitempty"`
	At      time.Time `json:"at"`
	Finding Subject   `json:"finding"`
}

// Subject is a finding as it was when its alert started. Nothing else of it leaves the machine.
type Subject struct {
	ID       string    `json:"id"`
	Rule     string    `json:"rule"`
	Severity string    `json:"severity"`
	Context  string    `json:"context"`
	Kind     string    `json:"kind"`
	Object   string    `json:"object"`
	Summary  string    `json:"summary"`
	Evidence string    `json:"evidence"`
	Since    time.Time `json:"since"`
	// Command is a shell's line, or empty if none fits.
	Command string `json:"command"`
}

// maxText bounds a text in characters. Five times as many, which escaping may make, fit a block of Slack's.
const maxText = 590

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxText {
		return string(runes[:maxText-1]) + "…"
	}
	return text
}

func newEvent(kind Kind, subject Subject, now time.Time) Event {
	id := rand.Text()
	return Event{ID: id, Alert: id, Kind: kind, At: now.UTC(), Finding: subject}
}

func startOf(f findings.Finding, command string, now time.Time) Event {
	return newEvent(Start, Subject{
		ID: f.ID, Rule: f.Rule, Severity: f.Severity.String(), Context: f.Context, Kind: string(f.Kind), Object: f.Object,
		Summary: clip(f.Summary), Evidence: clip(f.Evidence), Since: f.Since.UTC(), Command: command,
	}, now)
}

func endOf(start Event, reason Reason, now time.Time) Event {
	end := newEvent(End, start.Finding, now)
	end.Alert, end.Reason = start.Alert, reason
	return end
}

func (e Event) encode(format Format) ([]byte, error) {
	if format == Slack {
		return backend.MarshalJSON(e.forSlack())
	}
	return backend.MarshalJSON(e)
}

type slackMessage struct {
	Text   string       `json:"text"`
	Markup bool         `json:"mrkdwn"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

var slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackLine(text string) string { return slackEntities.Replace(clip(safetext.Line(text))) }

// forSlack keeps outside text to plain_text blocks. The message's own text, which a
// notification shows, has none: Slack makes links there whatever it is told.
func (e Event) forSlack() slackMessage {
	f, state := e.Finding, e.Finding.Severity
	lines := []string{f.Evidence, f.Command}
	switch e.Kind {
	case End:
		state, lines = string(e.Reason), nil
	case Test:
		state = string(Test)
	}
	state = strings.ToUpper(state)
	message := slackMessage{Text: slackLine(fmt.Sprintf("%s: %s on %s", state, f.Rule, f.Context))}
	for _, line := range append([]string{fmt.Sprintf("%s %s: %s", state, f.ID, f.Summary)}, lines...) {
		if line != "" {
			message.Blocks = append(message.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: slackLine(line)}})
		}
	}
	return message
}
