package mqi

import (
	"context"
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

func (m stored) message() backend.Message { return mqmsg.FromMQ(m.descriptor, m.data) }

// eachInUnit runs n steps, and commits each that succeeds. It stops at a failure that is not the one message's own.
func (c *Client) eachInUnit(
	ctx context.Context, what string, n int, prepare func(*session) error, step func(s *session, i int) error,
) []error {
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
func (s *session) take(
	ctx context.Context, queue verbs.Object, name, id string, recognised func(stored) bool,
) (none stored, err error) {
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
			message, err = s.get(ctx, queue, mq.NewDescriptor(), verbs.GetOptions{
				Flags: verbs.GetUnderCursor | verbs.GetSyncpoint,
			})
		}
		if isTaken(err) {
			return none, backend.Errorf(backend.NotFound, "message %s is no longer on %s", id, name)
		}
		return message, err
	}
}
