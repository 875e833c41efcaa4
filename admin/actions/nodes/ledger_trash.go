package nodes

import (
	"context"

	"qdesk/backend"
	"qdesk/messages/trash"
	"qdesk/nodes/certified"
	"qdesk/nodes/node"
)

const (
	// exactRounds is how often the copy catches up with just what would be dropped.
	// After that another listener is confirming too fast, and it takes in all that
	// the named listener loses, which is as far as the drop can reach.
	exactRounds = 3
	copyRounds  = 8
	// copyBatch is how much is written to the trash with one sync.
	copyBatch = 1 << 20
	// labelBytes is about what the trash adds to a ledger message.
	labelBytes = 400
)

// trashSize estimates the room that a command's dropped messages will take.
func trashSize(effect certified.Effect) trash.Size {
	return trash.Size(effect.Bytes + effect.Messages*labelBytes)
}

// applyKeeping copies what a command drops, and then applies it. The node defers
// a command that would drop more than was copied, so none is missed however
// much has been sent or confirmed since the preview.
func (c ledgerChange) applyKeeping(ctx context.Context, client *node.Client) (certified.Effect, error) {
	command := c.asPreviewed()
	if c.bin == nil {
		return client.Apply(ctx, c.node, command)
	}
	copied := certified.Copied{}
	command.Copied = &copied
	effect, err := client.Preview(ctx, c.node, command)
	for round := 0; err == nil && round < copyRounds; round++ {
		wanted := effect.Dropped
		if round >= exactRounds {
			for _, loss := range effect.Unconfirmed {
				wanted = append(wanted, loss.Range)
			}
		}
		for _, run := range wanted {
			if run.First = max(run.First, copied[run.Subject]+1); run.First > run.Last {
				continue
			}
			if err := c.keep(ctx, client, run); err != nil {
				return effect, err
			}
			copied[run.Subject] = run.Last
		}
		if effect, err = client.Apply(ctx, c.node, command); !effect.Deferred {
			return effect, err
		}
	}
	if err == nil {
		err = backend.Errorf(backend.Failed,
			"the ledger of %s grows faster than it can be copied to the trash, so nothing was changed", c.node).
			WithHint("try again, or give --no-trash")
	}
	return effect, err
}

func (c ledgerChange) keep(ctx context.Context, client *node.Client, run certified.Range) error {
	var batch []backend.Message
	size := 0
	for message, err := range client.Held(ctx, c.node, run.Selection()) {
		if err != nil {
			return err
		}
		batch = append(batch, message)
		if size += message.Size() + labelBytes; size >= copyBatch {
			if err := c.bin.Keep(batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return c.bin.Keep(batch)
}
