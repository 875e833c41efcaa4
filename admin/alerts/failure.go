package alerts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"qdesk/backend"
	"qdesk/durable"
)

// failuresToReport is how many attempts in a row fail before a webhook is a finding.
const failuresToReport = 3

// files are those of one webhook.
type files struct{ outbox, failure string }

func filesOf(folder string, webhook Webhook) files {
	stem := filepath.Join(folder, digest(webhook.Label()))
	return files{outbox: stem + ".json", failure: stem + ".failing"}
}

// failure is why a webhook is behind. It is a file so that a check or a console in another process finds it too.
type failure struct {
	Version int       `json:"version"`
	Since   time.Time `json:"since"`
	Cause   string    `json:"cause"`
	Waiting int       `json:"waiting"`
	Dropped int       `json:"dropped"`
}

func (f files) writeFailure(failing failure) error {
	failing.Version = outboxVersion
	return durable.WriteJSON(f.failure, failing)
}

func (f files) clearFailure() { _ = os.Remove(f.failure) } // mostly there is none

// Troubles has one for each webhook that keeps failing.
func Troubles(folder string, webhooks []Webhook) (troubles []backend.Trouble) {
	for _, webhook := range webhooks {
		content, err := os.ReadFile(filesOf(folder, webhook).failure)
		if err != nil {
			continue
		}
		failing := failure{Cause: "the cause cannot be read"}
		_ = json.Unmarshal(content, &failing) // that the file is there says enough
		evidence := failing.Cause
		if failing.Waiting > 0 {
			evidence += fmt.Sprintf("; events waiting: %d", failing.Waiting)
		}
		if failing.Dropped > 0 {
			evidence += fmt.Sprintf("; ended alerts dropped for room: %d", failing.Dropped)
		}
		troubles = append(troubles, backend.Trouble{
			Rule: "webhook-" + webhook.Label(), Critical: true, Since: failing.Since,
			Summary: "alerts do not reach " + webhook.Label(), Hint: evidence + "; try qdesk alert test",
		})
	}
	return troubles
}
