package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qdesk/backend"
)

// listInterval is how often a listing that costs one request is polled.
const listInterval = 2 * time.Second

// ListQueues returns every queue of one context with its figures, by name. A
// queue that could not be read has its Error set.
func (c *Core) ListQueues(ctx context.Context, caller Caller, name string) ([]backend.Queue, error) {
	return fetchOnce(ctx, c, caller, c.queueSource(name))
}

// WatchQueues follows the queues of every context that the caller may use.
func (c *Core) WatchQueues(ctx context.Context, caller Caller) *Watch[backend.Queue] {
	return watchContexts(ctx, c, caller, c.queueSource)
}

func (c *Core) queueSource(name string) Source[backend.Queue] {
	var billed billedQueues
	fetch := func(ctx context.Context, poll Poll) ([]backend.Queue, error) {
		conn, err := c.link(name).open(ctx)
		if err != nil {
			return nil, err
		}
		var queues []backend.Queue
		now := time.Now()
		readAt := func(int) time.Time { return now }
		switch system := conn.(type) {
		case backend.QueueLister:
			queues, err = system.ListQueues(ctx)
		case backend.QueueNamer:
			queues, err = billed.poll(ctx, system, poll, now)
			readAt = func(row int) time.Time { return billed.rows[row].triedAt }
		}
		if wholeFailure(err) == nil {
			c.depths.record(name, len(queues), func(i int) (string, backend.Count, time.Time) { return queues[i].Name, queues[i].Depth, readAt(i) })
		}
		for i := range queues {
			queues[i].Context = name
		}
		slices.SortFunc(queues, func(a, b backend.Queue) int { return cmp.Compare(a.Name, b.Name) })
		return queues, err
	}
	date := func(snapshot *Snapshot[backend.Queue]) {
		if !billed.answeredAt.IsZero() {
			snapshot.At, snapshot.Times = billed.answeredAt, billed.times()
		}
	}
	return Source[backend.Queue]{Key: "queues/" + name, Context: name, Interval: listInterval, Fetch: fetch, Date: date}
}
