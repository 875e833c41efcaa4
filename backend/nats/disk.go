package nats

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
	"qdesk/backend/nats/engine"
)

const diskFullHint = "free some space, or remove messages with `qdesk queue purge QUEUE --no-trash`; nothing needs a restart"

// Troubles tells of the embedded engine's full disk. A cluster shows its disks only to its system account.
func (c *Conn) Troubles(ctx context.Context) ([]backend.Trouble, error) {
	if !c.embedded {
		return nil, nil
	}
	var disk engine.Disk
	answer, err := c.firstReply(ctx, engine.DiskSubject, nil)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, backend.Errorf(backend.Unsupported, "an older qdesk started the engine, which does not watch its disk").
			WithHint("`qdesk engine restart` starts a new one")
	}
	if err == nil {
		err = json.Unmarshal(answer, &disk)
	}
	if err == nil && disk.Low != "" {
		return []backend.Trouble{{Rule: "disk-low", Summary: "disk nearly full: " + disk.Low, Hint: diskFullHint}}, nil
	}
	if err != nil || disk.FullSince.IsZero() {
		return nil, translate(err, "ask the engine about its disk")
	}
	return []backend.Trouble{{
		Rule: "disk-full", Critical: true, Since: disk.FullSince,
		Summary: engine.DiskFull + ": " + disk.Problem, Hint: diskFullHint,
	}}, nil
}
