package watch

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/admin/feed"
	"qdesk/backend"
)

const (
	// Where each queue costs a request, and each request is billed, rows on
	// screen are read often and the rest rarely.
	visibleInterval = 5 * time.Second
	hiddenInterval  = 5 * time.Minute
	// deadLetterInterval is for dead-letter queues off screen, where a first message is news.
	deadLetterInterval = 15 * time.Second
	// unreadInterval is how often one of the queues that could not be read is tried for all of them.
	unreadInterval = 15 * time.Second
	namesInterval  = time.Minute
	// figureWorkers is how many queues are asked about at once.
	figureWorkers = 48
)

// billedQueues remembers what each queue last said, so as to ask as little as possible.
type billedQueues struct {
	namesAt time.Time
	// answeredAt is when a request last succeeded, and failedAt when one for a queue last failed.
	answeredAt, failedAt time.Time
	rows                 []*billedRow
}

type billedRow struct {
	queue   backend.Queue
	triedAt time.Time
	err     error
}

func (b *billedQueues) poll(ctx context.Context, system backend.QueueNamer, poll feed.Poll, now time.Time) ([]backend.Queue, error) {
	if err := b.update(ctx, system, poll, now); err != nil {
		b.namesAt = time.Time{} // one cheap request tells when the context is back
		return nil, err
	}
	queues := make([]backend.Queue, len(b.rows))
	for i, row := range b.rows {
		queues[i] = row.queue
	}
	return queues, nil
}

func (b *billedQueues) update(ctx context.Context, system backend.QueueNamer, poll feed.Poll, now time.Time) error {
	nothingToAskOf := b.oldest(false) == nil && now.Sub(b.answeredAt) >= visibleInterval
	if poll.Forced || nothingToAskOf || now.Sub(b.namesAt) >= namesInterval {
		if err := b.readNames(ctx, system, now); err != nil {
			return err
		}
	}
	due := b.due(poll, now)
	read := readFigures(ctx, system, due, now)
	var answered, recovered, failed, denied bool
	for i, row := range read {
		answered = answered || row.err == nil
		recovered = recovered || (row.err == nil && due[i].err != nil)
		failed = failed || (row.err != nil && due[i].err == nil)
		denied = denied || (backend.KindOf(row.err) == backend.Denied && due[i].err == nil)
	}
	if failed && !answered {
		if len(due) == len(b.rows) && !slices.ContainsFunc(read, wasReached) {
			return read[0].err
		}
		// The listing tells a lost login or network from a fault of these queues, and drops those that were deleted.
		if err := b.readNames(ctx, system, now); err != nil {
			return err
		}
	}
	b.keep(due, read)
	// A permission that went, or came back, for one queue has likely done so for the others.
	alike := slices.DeleteFunc(slices.Clone(b.rows), func(row *billedRow) bool {
		doubtful := (denied && row.err == nil) || (recovered && row.err != nil)
		return !doubtful || row.triedAt.Equal(now)
	})
	b.keep(alike, readFigures(ctx, system, alike, now))
	return nil
}

func wasReached(row billedRow) bool { return backend.KindOf(row.err) != backend.Unreachable }

// due picks the rows to read. It never lets the context go unasked for long, so that old figures hide no outage.
func (b *billedQueues) due(poll feed.Poll, now time.Time) (due []*billedRow) {
	deadLetterQueues := map[string]bool{}
	for _, row := range b.rows {
		deadLetterQueues[string(row.queue.DeadLetterQueue)] = true
	}
	for _, row := range b.rows {
		age := now.Sub(row.triedAt)
		if poll.Everything || age >= hiddenInterval ||
			(deadLetterQueues[row.queue.Name] && (poll.Forced || age >= deadLetterInterval)) ||
			(slices.Contains(poll.Visible, row.queue.Name) && (poll.Forced || age >= visibleInterval)) {
			due = append(due, row)
		}
	}
	readable := func(row *billedRow) bool { return row.err == nil }
	if row := b.oldest(false); row != nil && now.Sub(b.answeredAt) >= visibleInterval && !slices.ContainsFunc(due, readable) {
		due = append(due, row)
	}
	if row := b.oldest(true); row != nil && now.Sub(b.failedAt) >= unreadInterval && !slices.Contains(due, row) {
		due = append(due, row)
	}
	return due
}

// oldest is the row that has waited longest, among those that failed or those that did not. It may be nil.
func (b *billedQueues) oldest(failed bool) (oldest *billedRow) {
	for _, row := range b.rows {
		if (row.err != nil) == failed && (oldest == nil || row.triedAt.Before(oldest.triedAt)) {
			oldest = row
		}
	}
	return oldest
}

// readNames keeps the rows of the queues that still exist, and adds the new ones. It asks once in a poll.
func (b *billedQueues) readNames(ctx context.Context, system backend.QueueNamer, now time.Time) error {
	if b.namesAt.Equal(now) {
		return nil
	}
	names, err := system.QueueNames(ctx)
	if err != nil {
		return err
	}
	known := make(map[string]*billedRow, len(b.rows))
	for _, row := range b.rows {
		known[row.queue.Name] = row
	}
	b.rows, b.namesAt, b.answeredAt = make([]*billedRow, len(names)), now, now
	for i, name := range names {
		if b.rows[i] = known[name]; b.rows[i] == nil {
			b.rows[i] = &billedRow{queue: backend.Queue{Name: name}}
		}
	}
	return nil
}

func (b *billedQueues) keep(rows []*billedRow, read []billedRow) {
	for i, row := range read {
		*rows[i] = row
		if row.err == nil {
			b.answeredAt = row.triedAt
		} else {
			b.failedAt = row.triedAt
		}
	}
}

// times says when each queue that has figures was read.
func (b *billedQueues) times() map[string]time.Time {
	times := make(map[string]time.Time, len(b.rows))
	for _, row := range b.rows {
		if row.err == nil {
			times[row.queue.Name] = row.triedAt
		}
	}
	return times
}

// readFigures returns the rows as they are now. A queue that cannot be read has no figures, and its Error set.
func readFigures(ctx context.Context, system backend.QueueNamer, rows []*billedRow, now time.Time) []billedRow {
	read := make([]billedRow, len(rows))
	var group errgroup.Group
	group.SetLimit(figureWorkers)
	for i, row := range rows {
		group.Go(func() error {
			queue, err := system.QueueFigures(ctx, row.queue.Name)
			if err != nil {
				queue = backend.Queue{Name: row.queue.Name, Error: backend.OptionalText(err.Error())}
			}
			read[i] = billedRow{queue, now, err}
			return nil
		})
	}
	_ = group.Wait() // the workers report through read
	return read
}
