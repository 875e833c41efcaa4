package mqi

import (
	"context"
	"iter"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/mqmsg"
	"qdesk/codec/mq"
)

const (
	// depthPatience keeps a stopped command server from holding up a browse.
	depthPatience = 3 * time.Second
	// maxCounted is the most of one priority that is browsed of a queue whose depth is not known.
	maxCounted = 1_000_000
	// censusLead is the least that the census counts before the first message is read,
	// and censusPace how many more it counts for each one.
	censusLead, censusPace = 200, 4
	// maxReturned allows for messages that readers held at the start, and give back in front of the cursor.
	maxReturned = 1000
)

// Browse yields the messages that the queue had at the start, in the order that a reader
// would get them. One cursor takes a census, and a second follows it to read the bodies.
func (c *Client) Browse(ctx context.Context, name string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		what := "browse " + name
		present := &census{unclaimed: map[uint64]int{}, ids: map[mq.ID]int{}}
		var reader *cursor
		s, err := c.begin(ctx, what, func(s *session) (err error) {
			if present.cursor, err = s.openCursor(ctx, name); err == nil {
				reader, err = s.openCursor(ctx, name)
			}
			return err
		})
		if err == nil {
			defer c.release(s)
			err = c.browse(ctx, present, reader, func(message backend.Message) bool { return yield(message, nil) })
		}
		if err != nil {
			yield(backend.Message{}, explain(err, what))
		}
	}
}

func (c *Client) browse(ctx context.Context, present *census, reader *cursor, yield func(backend.Message) bool) error {
	depth, known := c.depth(ctx, reader.session, reader.name)
	if !known {
		depth = maxCounted
	}
	present.limit, reader.limit = depth, depth+maxReturned
	// Without a depth, only a whole census keeps a job from meeting the messages that it puts itself.
	began := time.Now()
	err := present.countWhile(ctx, func(n int) bool { return !known || n < censusLead || time.Since(began) < c.headStart })
	if err != nil {
		return err
	}
	get := func(queue verbs.Object, move verbs.GetFlags) (stored, error) {
		return reader.session.get(ctx, queue, mq.NewDescriptor(), verbs.GetOptions{Flags: move})
	}
	twins := mqmsg.Twins{}
	for !present.allClaimed() {
		message, err := reader.next(ctx, get)
		if err != nil {
			return err
		} else if message == nil {
			break
		}
		if wasThere, err := present.claim(ctx, message.descriptor); err != nil {
			return err
		} else if !wasThere {
			continue
		}
		shown := message.message()
		if present.ids[message.descriptor.MsgID] > 1 {
			shown.ID = twins.ID(shown)
		}
		if !yield(shown) {
			return nil
		}
	}
	if !known && present.cut {
		return backend.Errorf(backend.Partial,
			"stopped after %d messages of %s, whose depth cannot be read", depth, reader.name).
			WithHint("name the local queue, as a user who may inquire it")
	}
	return nil
}

// depth is not known of an alias, nor to a user who may neither display nor inquire the queue.
func (c *Client) depth(ctx context.Context, s *session, name string) (int64, bool) {
	brief, cancel := context.WithTimeout(ctx, depthPatience)
	defer cancel()
	reply, err := c.Run(brief, mqsc.Command{Verb: "display", Qualifier: "queue", Name: name})
	if err == nil && len(reply.Rows) == 1 {
		return reply.Rows[0].Get("curdepth").Int64()
	}
	var definition backend.Fields
	_ = s.inquire(ctx, name, &definition) // what it cannot read is missing
	return definition.Get("curdepth").Int64()
}
