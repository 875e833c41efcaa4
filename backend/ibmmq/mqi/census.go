package mqi

import (
	"context"
	"fmt"
	"hash/maphash"

	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/codec/mq"
)

// topPriority is the highest that MQ orders by.
const topPriority = 9

// cursor walks a queue in the order of delivery. That is by priority, and a new
// message joins the end of its own, so writers can keep a cursor from ever reaching
// the lower ones. It therefore leaves a priority after a limited number of messages.
type cursor struct {
	session *session
	name    string
	limit   int64

	queue verbs.Object
	move  verbs.GetFlags
	// priority is the lowest so far, and given counts the messages since it was reached.
	priority int32
	given    int64
	// cut says that some priority had more than the limit.
	cut bool
}

func (s *session) openCursor(ctx context.Context, name string) (*cursor, error) {
	queue, err := s.openQueue(ctx, name, verbs.OpenBrowse)
	return &cursor{session: s, name: name, queue: queue, move: verbs.GetBrowseFirst, priority: topPriority}, err
}

// next reads the next message with read. It is nil at the end.
func (c *cursor) next(ctx context.Context, read func(verbs.Object, verbs.GetFlags) (stored, error)) (*stored, error) {
	for {
		message, err := read(c.queue, c.move)
		if isNoMessage(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		c.move = verbs.GetBrowseNext
		if message.descriptor.Priority < c.priority {
			c.priority, c.given = message.descriptor.Priority, 0
		}
		if c.given++; c.given <= c.limit {
			return &message, nil
		}
		c.cut = true
		if c.priority <= 0 {
			return nil, nil
		}
		lower := verbs.ObjectDescriptor{Queue: c.name, Selector: fmt.Sprintf("Root.MQMD.Priority < %d", c.priority)}
		if c.queue, err = c.session.open(ctx, lower, verbs.OpenBrowse); err != nil {
			return nil, err
		}
		c.move, c.priority, c.given = verbs.GetBrowseFirst, c.priority-1, 0
	}
}

// census notes which messages a queue has, without fetching their bodies. Put times
// cannot tell: a message that was moved, or came over a channel, keeps its first one.
type census struct {
	*cursor
	// unclaimed counts the noted messages by their marks.
	unclaimed map[uint64]int
	// ids counts them by their message ids, claimed or not.
	ids      map[mq.ID]int
	complete bool
}

func markOf(md mq.Descriptor) uint64 {
	return maphash.Comparable(seed, struct {
		id, correlation mq.ID
		date, time      string
		priority        int32
	}{md.MsgID, md.CorrelID, md.PutDate, md.PutTime, md.Priority})
}

// countWhile notes messages for as long as more says, which is told how many it has.
func (c *census) countWhile(ctx context.Context, more func(counted int) bool) error {
	peek := func(queue verbs.Object, move verbs.GetFlags) (stored, error) {
		descriptor, err := c.session.peek(ctx, queue, move)
		return stored{descriptor: descriptor}, err
	}
	for n := 0; !c.complete && more(n); n++ {
		message, err := c.next(ctx, peek)
		if err != nil {
			return err
		}
		if c.complete = message == nil; !c.complete {
			c.unclaimed[markOf(message.descriptor)]++
			c.ids[message.descriptor.MsgID]++
		}
	}
	return nil
}

// claim reports whether the message is one of the census, and strikes it off.
func (c *census) claim(ctx context.Context, md mq.Descriptor) (bool, error) {
	mark := markOf(md)
	err := c.countWhile(ctx, func(counted int) bool { return counted < censusPace || c.unclaimed[mark] == 0 })
	if err != nil || c.unclaimed[mark] == 0 {
		return false, err
	}
	if c.unclaimed[mark]--; c.unclaimed[mark] == 0 {
		delete(c.unclaimed, mark)
	}
	return true, nil
}

func (c *census) allClaimed() bool { return c.complete && len(c.unclaimed) == 0 }
