package mqi

import (
	"context"
	"fmt"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/transport"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

const openToTake = verbs.OpenBrowse | verbs.OpenInputShared

// Remove deletes the very messages that were browsed, whichever others have their ids.
func (c *Client) Remove(ctx context.Context, name string, messages []backend.Message) []error {
	what := "remove from " + name
	var queue verbs.Object
	return c.eachInUnit(ctx, what, len(messages), func(s *session) (err error) {
		queue, err = s.openQueue(ctx, name, openToTake)
		return err
	}, func(s *session, i int) error {
		return s.takeBrowsed(ctx, queue, name, messages[i])
	})
}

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

func (m stored) message() backend.Message { return mqmsg.FromMQ(m.descriptor, m.data) }

// eachInUnit runs n steps, and commits each that succeeds. It stops at a failure that is not the one message's own.
func (c *Client) eachInUnit(ctx context.Context, what string, n int, prepare func(*session) error, step func(s *session, i int) error) []error {
	outcomes := make([]error, n)
	err := c.briefly(ctx, what, prepare, func(s *session) {
		for i := range n {
			if outcomes[i] = explain(step(s, i), what); outcomes[i] == nil {
				outcomes[i] = explainChange(s.commit(ctx), what)
			}
			_ = s.back(ctx) // if this fails the session ends, and the next step says so
			if kind := backend.KindOf(outcomes[i]); kind != "" && kind != backend.Invalid && kind != backend.NotFound {
				copy(outcomes[i+1:], slices.Repeat([]error{transport.NotTried(outcomes[i])}, n-i-1))
				return
			}
		}
	})
	if err != nil {
		return slices.Repeat([]error{err}, n)
	}
	return outcomes
}

// takeBrowsed takes the very message that was browsed.
func (s *session) takeBrowsed(ctx context.Context, queue verbs.Object, name string, browsed backend.Message) error {
	digest := mqmsg.Digest(browsed)
	_, err := s.take(ctx, queue, name, browsed.ID, func(m stored) bool { return mqmsg.Digest(m.message()) == digest })
	return err
}

// take gets, under syncpoint, the first message with an id that is recognised. A get by id alone would
// take whichever comes first, so it browses those with the id, and takes the one under the cursor.
func (s *session) take(ctx context.Context, queue verbs.Object, name, id string, recognised func(stored) bool) (none stored, err error) {
	match := mq.NewDescriptor()
	if match.MsgID, err = transport.SelectingID(id); err != nil {
		return none, err
	}
	for move := verbs.GetBrowseFirst; ; move = verbs.GetBrowseNext {
		message, err := s.get(ctx, queue, match, verbs.GetOptions{Flags: move, Match: verbs.MatchMsgID})
		if err == nil && !recognised(message) {
			continue
		}
		if err == nil {
			message, err = s.get(ctx, queue, mq.NewDescriptor(), verbs.GetOptions{Flags: verbs.GetUnderCursor | verbs.GetSyncpoint})
		}
		if isTaken(err) {
			return none, backend.Errorf(backend.NotFound, "message %s is no longer on %s", id, name)
		}
		return message, err
	}
}
