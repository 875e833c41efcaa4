package watch

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/admin/feed"
	"qdesk/backend"
)

// unreadInterval is how often one of the queues that could not be read is tried for all of them.
const unreadInterval = 15 * time.Second

// pacedQueues remembers what each queue last said, so as to ask as little as possible.
type pacedQueues struct {
	// deadLetters has a key for each queue that takes them.
	deadLetters func([]backend.Queue) map[string][]string
	// deep is the depth from which a queue that has risen is read as often as one of those, until it stops.
	deep int64

	namesAt time.Time
	// answeredAt is when a request last succeeded, and failedAt when one for a queue last failed.
	answeredAt, failedAt time.Time
	rows                 []*pacedRow
}

type pacedRow struct {
	queue   backend.Queue
	triedAt time.Time
	err     error
	rising  bool
}

func (p *pacedQueues) poll(
	ctx context.Context, system backend.QueueNamer, poll feed.Poll, now time.Time,
) ([]backend.Queue, error) {
	if err := p.update(ctx, system, poll, now); err != nil {
		p.namesAt = time.Time{} // one cheap request tells when the context is back
		return nil, err
	}
	return p.queues(), nil
}

func (p *pacedQueues) queues() []backend.Queue {
	queues := make([]backend.Queue, len(p.rows))
	for i, row := range p.rows {
		queues[i] = row.queue
	}
	return queues
}

func (p *pacedQueues) update(ctx context.Context, system backend.QueueNamer, poll feed.Poll, now time.Time) error {
	pace := backend.FeaturesOf(system).Pace
	nothingToAskOf := p.oldest(false) == nil && now.Sub(p.answeredAt) >= pace.Visible
	if poll.Forced || nothingToAskOf || now.Sub(p.namesAt) >= pace.Names {
		if err := p.readNames(ctx, system, now); err != nil {
			return err
		}
	}
	due := p.due(poll, pace, now)
	read := readFigures(ctx, system, due, now)
	var answered, recovered, failed, denied bool
	for i, row := range read {
		answered = answered || row.err == nil
		recovered = recovered || (row.err == nil && due[i].err != nil)
		failed = failed || (row.err != nil && due[i].err == nil)
		denied = denied || (backend.KindOf(row.err) == backend.Denied && due[i].err == nil)
	}
	if failed && !answered {
		if len(due) == len(p.rows) && !slices.ContainsFunc(read, wasReached) {
			return read[0].err
		}
		// The listing tells a lost login or network from a fault of these queues, and drops those that were deleted.
		if err := p.readNames(ctx, system, now); err != nil {
			return err
		}
	}
	p.keep(due, read)
	// A permission that went, or came back, for one queue has likely done so for the others.
	alike := slices.DeleteFunc(slices.Clone(p.rows), func(row *pacedRow) bool {
		doubtful := (denied && row.err == nil) || (recovered && row.err != nil)
		return !doubtful || row.triedAt.Equal(now)
	})
	p.keep(alike, readFigures(ctx, system, alike, now))
	return nil
}

func wasReached(row pacedRow) bool { return backend.KindOf(row.err) != backend.Unreachable }

// due picks the rows to read. It never lets the context go unasked for long, so that old figures hide no outage.
func (p *pacedQueues) due(poll feed.Poll, pace backend.Pace, now time.Time) (due []*pacedRow) {
	deadLetters := p.deadLetters(p.queues())
	for _, row := range p.rows {
		age := now.Sub(row.triedAt)
		_, dead := deadLetters[row.queue.Name]
		if poll.Everything || age >= pace.Hidden ||
			((dead || row.rising) && (poll.Forced || age >= pace.DeadLetter)) ||
			(slices.Contains(poll.Visible, row.queue.Name) && (poll.Forced || age >= pace.Visible)) {
			due = append(due, row)
		}
	}
	readable := func(row *pacedRow) bool { return row.err == nil }
	if row := p.oldest(false); row != nil && now.Sub(p.answeredAt) >= pace.Visible && !slices.ContainsFunc(due, readable) {
		due = append(due, row)
	}
	if row := p.oldest(true); row != nil && now.Sub(p.failedAt) >= unreadInterval && !slices.Contains(due, row) {
		due = append(due, row)
	}
	return due
}

// oldest is the row that has waited longest, among those that failed or those that did not. It may be nil.
func (p *pacedQueues) oldest(failed bool) (oldest *pacedRow) {
	for _, row := range p.rows {
		if (row.err != nil) == failed && (oldest == nil || row.triedAt.Before(oldest.triedAt)) {
			oldest = row
		}
	}
	return oldest
}

// readNames keeps the rows of the queues that still exist, and adds the new ones. It asks once in a poll.
func (p *pacedQueues) readNames(ctx context.Context, system backend.QueueNamer, now time.Time) error {
	if p.namesAt.Equal(now) {
		return nil
	}
	names, err := system.QueueNames(ctx)
	if err != nil {
		return err
	}
	known := make(map[string]*pacedRow, len(p.rows))
	for _, row := range p.rows {
		known[row.queue.Name] = row
	}
	p.rows, p.namesAt, p.answeredAt = make([]*pacedRow, len(names)), now, now
	for i, name := range names {
		if p.rows[i] = known[name]; p.rows[i] == nil {
			p.rows[i] = &pacedRow{queue: backend.Queue{Name: name}}
		}
	}
	return nil
}

func (p *pacedQueues) keep(rows []*pacedRow, read []pacedRow) {
	for i, row := range read {
		before, held := rows[i].queue.Held(), row.queue.Held().N
		row.rising = before.Known && held > before.N && held >= p.deep
		*rows[i] = row
		if row.err == nil {
			p.answeredAt = row.triedAt
		} else {
			p.failedAt = row.triedAt
		}
	}
}

// times says when each queue that has figures was read.
func (p *pacedQueues) times() map[string]time.Time {
	times := make(map[string]time.Time, len(p.rows))
	for _, row := range p.rows {
		if row.err == nil {
			times[row.queue.Name] = row.triedAt
		}
	}
	return times
}

// readFigures returns the rows as they are now. A queue that cannot be read has no figures, and its Error set.
func readFigures(ctx context.Context, system backend.QueueNamer, rows []*pacedRow, now time.Time) []pacedRow {
	read := make([]pacedRow, len(rows))
	var group errgroup.Group
	group.SetLimit(max(backend.FeaturesOf(system).Pace.Workers, 1))
	for i, row := range rows {
		group.Go(func() error {
			queue, err := system.QueueFigures(ctx, row.queue.Name)
			if err != nil {
				queue = backend.Queue{Name: row.queue.Name, Error: backend.OptionalText(err.Error())}
			}
			read[i] = pacedRow{queue: queue, triedAt: now, err: err}
			return nil
		})
	}
	_ = group.Wait() // the workers report through read
	return read
}
