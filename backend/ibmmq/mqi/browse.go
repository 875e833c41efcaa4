package mqi

import (
	"context"
	"iter"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

const (
	// depthPatience keeps a stopped command server from holding up a browse.
	depthPatience = 3 * time.Second
	// maxCounted ends a count that a fast writer keeps ahead of.
	maxCounted = 1_000_000
)

// Browse yields messages in the order that a reader would get them, and no more
// than the queue had at the start, so that it ends on a queue that is being filled.
func (c *Client) Browse(ctx context.Context, name string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		what := "browse " + name
		var queue verbs.Object
		s, err := c.begin(ctx, what, func(s *session) (err error) {
			queue, err = s.openQueue(ctx, name, verbs.OpenBrowse)
			return err
		})
		if err == nil {
			defer c.release(s)
			err = c.browse(ctx, s, queue, name, func(message backend.Message) bool { return yield(message, nil) })
		}
		if err != nil && !isNoMessage(err) {
			yield(backend.Message{}, explain(err, what))
		}
	}
}

func (c *Client) browse(ctx context.Context, s *session, queue verbs.Object, name string, yield func(backend.Message) bool) (err error) {
	depth, known := c.depth(ctx, name)
	if !known {
		if depth, err = s.count(ctx, queue); err != nil {
			return err
		}
	}
	move := verbs.GetBrowseFirst
	// An empty queue is read once too, so that a get-inhibited one says so.
	for range max(depth, 1) {
		message, err := s.get(ctx, queue, mq.NewDescriptor(), verbs.GetOptions{Flags: move})
		if err != nil {
			return err
		}
		c.browsed.add(name, message)
		if !yield(message.message()) {
			return nil
		}
		move = verbs.GetBrowseNext
	}
	if !known && depth == maxCounted {
		return backend.Errorf(backend.Partial, "stopped after %d messages of %s, whose depth cannot be read", depth, name).
			WithHint("name the local queue, as a user who may display it")
	}
	return nil
}

// depth is not known of an alias, nor to a user who may not run commands.
func (c *Client) depth(ctx context.Context, name string) (int64, bool) {
	ctx, cancel := context.WithTimeout(ctx, depthPatience)
	defer cancel()
	reply, err := c.Run(ctx, mqsc.Command{Verb: "display", Qualifier: "queue", Name: name})
	if err != nil || len(reply.Rows) != 1 {
		return 0, false
	}
	return reply.Rows[0].Get("curdepth").Int64()
}

// count walks the queue without fetching bodies.
func (s *session) count(ctx context.Context, queue verbs.Object) (n int64, _ error) {
	for move := verbs.GetBrowseFirst; n < maxCounted; move, n = verbs.GetBrowseNext, n+1 {
		if _, err := s.peek(ctx, queue, move); isNoMessage(err) {
			break
		} else if err != nil {
			return 0, err
		}
	}
	return n, nil
}
