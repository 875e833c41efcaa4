package mqi

import (
	"context"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
)

// TryBrowse implements [transport.Transport].
func (c *Client) TryBrowse(ctx context.Context, name string) (isEmpty bool, _ error) {
	err := c.briefly(ctx, "browse "+name, func(s *session) error {
		queue, err := s.openExisting(ctx, verbs.ObjectDescriptor{Queue: name}, verbs.OpenBrowse)
		if err == nil {
			_, err = s.peek(ctx, queue, verbs.GetBrowseFirst)
		}
		if isEmpty = isNoMessage(err); isEmpty {
			return nil
		}
		return err
	}, func(*session) {})
	return isEmpty, err
}

// TryGet implements [transport.Transport].
func (c *Client) TryGet(ctx context.Context, name string) error {
	return c.tryOpen(ctx, "get from "+name, name, verbs.OpenInputShared)
}

// TryPut implements [transport.Transport]. It is Partial where only new messages may be put.
func (c *Client) TryPut(ctx context.Context, name string) error {
	err := c.tryOpen(ctx, "put on "+name, name, verbs.OpenOutput)
	if err != nil || !c.config.keepsContext() {
		return err
	}
	err = c.tryOpen(ctx, "put on "+name, name, verbs.OpenOutput|verbs.OpenSetAllContext)
	if backend.KindOf(err) == backend.Denied {
		return backend.Errorf(backend.Partial, "to load messages that came from MQ needs +setall, or keep_context: false")
	}
	return err
}

func (c *Client) tryOpen(ctx context.Context, what, name string, options verbs.OpenOptions) error {
	return c.briefly(ctx, what, func(s *session) error {
		_, err := s.openExisting(ctx, destination(name), options)
		return err
	}, func(*session) {})
}

// RoleGrants implements [transport.Transport]. A client connection has no roles.
func (*Client) RoleGrants(context.Context) []backend.Grant { return nil }
