package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

const (
	// listInterval is how often a listing that costs one request is polled.
	listInterval = 2 * time.Second
	// Where each queue costs a request, and each request is billed, rows on
	// screen are read often and the rest rarely.
	visibleInterval = 5 * time.Second
	hiddenInterval  = 5 * time.Minute
	// deadLetterInterval is for dead-letter queues off screen, where a first message is news.
	deadLetterInterval = 15 * time.Second
	namesInterval      = time.Minute
	// figureWorkers is how many queues are asked about at once.
	figureWorkers = 48
)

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
			readAt = func(row int) time.Time { return billed.rows[row].readAt }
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
	return Source[backend.Queue]{Key: "queues/" + name, Context: name, Interval: listInterval, Fetch: fetch}
}

// billedQueues remembers what each queue last said, so as to ask as little as possible.
type billedQueues struct {
	namesAt time.Time
	rows    []billedRow
}

type billedRow struct {
	queue  backend.Queue
	readAt time.Time
}

func (b *billedQueues) poll(ctx context.Context, system backend.QueueNamer, poll Poll, now time.Time) ([]backend.Queue, error) {
	if poll.Forced || now.Sub(b.namesAt) >= namesInterval {
		names, err := system.QueueNames(ctx)
		if err != nil {
			b.namesAt = time.Time{}
			return nil, err
		}
		b.rename(names)
		b.namesAt = now
	}
	deadLetterQueues := map[string]bool{}
	for _, row := range b.rows {
		deadLetterQueues[string(row.queue.DeadLetterQueue)] = true
	}
	var due []*billedRow
	for i := range b.rows {
		row := &b.rows[i]
		age := now.Sub(row.readAt)
		if age >= hiddenInterval || (deadLetterQueues[row.queue.Name] && (poll.Forced || age >= deadLetterInterval)) ||
			(slices.Contains(poll.Visible, row.queue.Name) && (poll.Forced || age >= visibleInterval)) {
			due = append(due, row)
		}
	}
	if err := readFigures(ctx, system, due, now); err != nil {
		b.namesAt = time.Time{} // one cheap request tells when the context is back
		return nil, err
	}
	queues := make([]backend.Queue, len(b.rows))
	for i, row := range b.rows {
		queues[i] = row.queue
	}
	return queues, nil
}

// rename keeps the rows of the queues that still exist, and adds the new ones.
func (b *billedQueues) rename(names []string) {
	known := make(map[string]billedRow, len(b.rows))
	for _, row := range b.rows {
		known[row.queue.Name] = row
	}
	b.rows = make([]billedRow, len(names))
	for i, name := range names {
		b.rows[i] = known[name]
		b.rows[i].queue.Name = name
	}
}

// readFigures marks a queue that cannot be read on its own row. It fails only
// when no queue could be reached, which says more of the context than of them.
func readFigures(ctx context.Context, system backend.QueueNamer, rows []*billedRow, now time.Time) error {
	errs := make([]error, len(rows))
	var group errgroup.Group
	group.SetLimit(figureWorkers)
	for i, row := range rows {
		group.Go(func() error {
			var queue backend.Queue
			if queue, errs[i] = system.QueueFigures(ctx, row.queue.Name); errs[i] == nil {
				*row = billedRow{queue, now}
			}
			return nil
		})
	}
	_ = group.Wait() // the workers report through errs
	if len(errs) > 0 && !slices.ContainsFunc(errs, func(err error) bool { return backend.KindOf(err) != backend.Unreachable }) {
		return errs[0]
	}
	for i, err := range errs {
		if err != nil {
			*rows[i] = billedRow{backend.Queue{Name: rows[i].queue.Name, Error: backend.OptionalText(err.Error())}, now}
		}
	}
	return nil
}
