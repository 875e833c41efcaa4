package mqi

import (
	"context"
	"slices"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
)

// claim has each of its messages under syncpoint on a connection of its own. In one unit of work,
// a message that had to stay would bring back those that were already stored elsewhere.
type claim struct {
	client   *Client
	what     string
	refusals []error
	held     []claimed
}

type claimed struct {
	digest  string
	session *session
}

// ClaimSize is as many connections as are kept open between calls.
const ClaimSize = maxIdle

// Claim ends with the process, and never finds a message that a reader holds.
// One that is given back has its backout count raised.
func (c *Client) Claim(
	ctx context.Context, name string, messages []backend.Message, _ backend.ClaimOptions,
) (backend.Claim, error) {
	cl := &claim{client: c, what: "remove from " + name, refusals: make([]error, len(messages))}
	for i, message := range messages {
		// A get that is not committed changes nothing, so it is tried again after an outage.
		s, err := c.begin(ctx, cl.what, func(s *session) error {
			queue, err := s.openQueue(ctx, name, openToTake)
			if err != nil {
				return err
			}
			err = s.takeBrowsed(ctx, queue, name, message)
			if kind := backend.KindOf(err); kind == backend.NotFound || kind == backend.Invalid || kind == backend.Unsupported {
				cl.refusals[i] = err
				return nil
			}
			return err
		})
		switch {
		case err != nil:
			cl.Settle(ctx, nil)
			return nil, err
		case cl.refusals[i] != nil:
			c.release(s)
		default:
			cl.held = append(cl.held, claimed{mqmsg.Digest(message), s})
		}
	}
	return cl, nil
}

func (cl *claim) Refusals() []error { return cl.refusals }

func (cl *claim) Settle(ctx context.Context, remove []backend.Message) []error {
	errs := make([]error, len(remove))
	for i, message := range remove {
		digest := mqmsg.Digest(message)
		place := slices.IndexFunc(cl.held, func(m claimed) bool { return m.digest == digest })
		if place < 0 {
			errs[i] = backend.Errorf(backend.Invalid, "%s: message %s is not held", cl.what, message.ID)
			continue
		}
		errs[i] = explainChange(cl.held[place].session.commit(ctx), cl.what)
		cl.client.release(cl.held[place].session)
		cl.held = slices.Delete(cl.held, place, place+1)
	}
	for _, message := range cl.held {
		cl.client.release(message.session)
	}
	return errs
}
