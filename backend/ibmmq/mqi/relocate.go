package mqi

import (
	"context"
	"fmt"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/mqmsg"
)

// Relocate gets each message and puts it in a unit of work of its own, so that
// one that does not fit is backed out alone. To may be QUEUE@QMGR.
func (c *Client) Relocate(ctx context.Context, from, to string, messages []backend.Message) []error {
	what := fmt.Sprintf("move from %s to %s", from, to)
	var source, target verbs.Object
	var save, pass verbs.OpenOptions
	if c.config.keepsContext() {
		save, pass = verbs.OpenSaveAllContext, verbs.OpenPassAllContext
	}
	return c.eachInUnit(ctx, what, len(messages), func(s *session) (err error) {
		if source, err = s.openQueue(ctx, from, openToTake|save); err != nil {
			return err
		}
		if target, err = s.openOutput(ctx, destination(to), pass, what); isBroken(err) {
			return err
		}
		return staysPut(explain(err, what))
	}, func(s *session, i int) error {
		descriptor, data, _, err := mqmsg.ToMQ(messages[i])
		if err != nil {
			return err
		}
		given := stored{descriptor, data}
		original, err := s.take(ctx, source, from, messages[i].ID, given.cameFrom)
		if err != nil {
			return err
		}
		if given.is(original.message()) {
			given = original // to the byte, and with the expiry that is left now
			given.descriptor.Report = descriptor.Report
		}
		options := verbs.PutOptions{Flags: verbs.PutSyncpoint}
		if pass != 0 {
			options = verbs.PutOptions{Flags: verbs.PutSyncpoint | verbs.PutPassAllContext, Context: source}
		}
		_, err = s.put(ctx, target, given, options)
		return staysPut(explainChange(err, what))
	})
}

// staysPut keeps a missing destination from reading as a message that is gone.
func staysPut(err error) error {
	if backend.KindOf(err) != backend.NotFound {
		return err
	}
	failure := backend.Describe(err)
	failure.Kind = backend.Invalid
	return failure
}

// cameFrom reports whether m is the original itself, or that dead letter revived.
func (m stored) cameFrom(original stored) bool {
	if m.is(original.message()) {
		return true
	}
	revived, _, err := mqmsg.Revive(original.message())
	return err == nil && m.is(revived)
}

// is reports whether m is what would be put for the message.
func (m stored) is(message backend.Message) bool {
	descriptor, data, _, err := mqmsg.ToMQ(message)
	return err == nil && m.fingerprint() == stored{descriptor, data}.fingerprint()
}
