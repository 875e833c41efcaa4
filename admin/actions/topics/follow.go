package topics

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

const (
	tailTopics = "tail topics"
	// arrivedDetail names the entry of Message.Details that says when a tailed message reached qdesk.
	arrivedDetail = "arrived_at"
	// What is read ahead of a slow filter or output, so that neither shifts the times of arrival.
	aheadMessages, aheadBytes = 4096, 16 << 20
)

var (
	canTail    = admin.Needs[backend.Tailer](tailTopics)
	countParam = admin.Param{Name: "count", Type: admin.Int, Min: 1, Advanced: true, Help: "stop after that many messages"}
)

func subjectOf(message backend.Message) string {
	return message.Details.Get(backend.TopicDetail).String()
}

// planListening is the plan of an action that works on a tail.
func planListening(
	ctx context.Context, call *admin.Call, topic, effect string, work func(context.Context, backend.Tail) error,
) (admin.Plan, error) {
	tailer, err := admin.Capability[backend.Tailer](ctx, call, tailTopics)
	if err != nil {
		return admin.Plan{}, err
	}
	cost := backend.FeaturesOf(tailer).TailCost
	return admin.Plan{
		Targets: call.Target(topic, cost.Danger), Effect: effect, Warnings: kit.Warnings(cost),
		Run: func(ctx context.Context) error {
			tail, err := tailer.Tail(ctx, topic)
			if err != nil {
				return err
			}
			return errors.Join(work(ctx, tail), tail.Close())
		},
	}, nil
}

// chooser is a call's filter, for messages that each have a subject of their own.
type chooser struct {
	*kit.Filter
	call *admin.Call
}

func newChooser(call *admin.Call) (chooser, error) {
	filter, err := kit.NewFilter(call.Args)
	return chooser{filter, call}, err
}

// chooses takes the message's number, by which a miss names one that has no id.
func (c chooser) chooses(message backend.Message, number int) (bool, error) {
	if c.ChoosesAll() {
		return true, nil
	}
	if message.ID == "" {
		message.ID = fmt.Sprintf("%d, on %s", number, subjectOf(message))
	}
	return c.Test(c.call.Reader.Read(message))
}

// follower hands on the chosen messages of a tail, each with its time.
type follower struct {
	chooser
	take func(backend.Message) error
	// caughtUp, if set, is called whenever no message waits.
	caughtUp func() error
	// finishes says that what has arrived by the end is still taken.
	finishes bool

	taken int
	loss  backend.Loss
}

// follow says what is missed as it happens. It ends without an error at the count, and with ctx.
func (f *follower) follow(ctx context.Context, tail backend.Tail) error {
	stopWatching := backend.WatchLoss(tail, func(_, total backend.Loss) { f.call.Notef("missed so far: %s", total) })
	ahead := readAhead(ctx, tail)
	err := f.takeAll(ctx, ahead)
	ahead.stop()
	f.loss = stopWatching()
	if f.finishes && ahead.wasBehind && !f.hasEnough() {
		f.loss.Gaps = backend.Gaps{Count: f.loss.Gaps.Count + 1, Cause: "still behind at the end"}
	}
	return err
}

func (f *follower) hasEnough() bool {
	count := f.call.Args.Int(countParam.Name)
	return count > 0 && f.taken >= count
}

func (f *follower) takeAll(ctx context.Context, ahead *arrivals) error {
	number, warned := 0, false
	for message := range ahead.waiting {
		if ctx.Err() != nil && !f.finishes {
			return nil
		}
		ahead.room.Release(weightOf(message))
		number++
		chosen, err := f.chooses(message, number)
		if chosen && err == nil {
			if err = f.take(message); err == nil {
				f.taken++
			}
		}
		if err == nil && f.caughtUp != nil && len(ahead.waiting) == 0 {
			err = f.caughtUp()
		}
		if err != nil || f.hasEnough() {
			return err
		}
		// A filter that cannot read the messages must not pass for a quiet topic.
		if !warned && f.Misses.Summary() != "" {
			warned = true
			f.call.Notef("%s", backend.Tell(f.Misses.Doubt()))
		}
	}
	return ahead.err
}

// outcome is partial if anything was missed. Done is what became of the messages, such as "shown".
func (f *follower) outcome(ctx context.Context, done string) error {
	note, missed := f.Misses.Outcome()
	if note != "" {
		f.call.Notef("%s", note)
	}
	switch count := f.call.Args.Int(countParam.Name); {
	case f.loss != backend.Loss{}:
		return backend.Errorf(backend.Partial, "%s %s; missed: %s", admin.Plural(f.taken, "message"), done, f.loss).
			WithHint(
				"a tail gets only what it is connected for and keeps up with; a queue or a certified listener misses nothing")
	case missed == nil && f.taken < count && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return backend.Errorf(backend.NoMessage, "%d of %s came within --timeout", f.taken, admin.Plural(count, "message"))
	}
	return missed
}

// arrivals are the messages that were read ahead. Its other fields may be read once waiting is closed.
type arrivals struct {
	waiting chan backend.Message
	room    *semaphore.Weighted
	stop    func()

	err error
	// wasBehind says that the reading ended with no room, so that the tail may hold more.
	wasBehind bool
}

func weightOf(message backend.Message) int64 { return min(int64(message.Size()), aheadBytes) }

func readAhead(ctx context.Context, tail backend.Tail) *arrivals {
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	a := &arrivals{waiting: make(chan backend.Message, aheadMessages), room: semaphore.NewWeighted(aheadBytes)}
	a.stop = func() {
		cancel()
		reading.Wait()
	}
	reading.Go(func() {
		defer close(a.waiting)
		for ctx.Err() == nil && !a.wasBehind {
			message, err := tail.Next(ctx)
			if err != nil {
				if ctx.Err() == nil {
					a.err = err
				}
				return
			}
			a.wasBehind = !a.offer(ctx, stamped(message, time.Now()))
		}
	})
	return a
}

// offer gives up only if there is no room by the end of ctx.
func (a *arrivals) offer(ctx context.Context, message backend.Message) bool {
	if weight := weightOf(message); !a.room.TryAcquire(weight) && a.room.Acquire(ctx, weight) != nil {
		return false
	}
	if len(a.waiting) < cap(a.waiting) {
		a.waiting <- message
		return true
	}
	select {
	case a.waiting <- message:
		return true
	case <-ctx.Done():
		return false
	}
}

func stamped(message backend.Message, now time.Time) backend.Message {
	message.Details.Set(arrivedDetail, backend.Time(now))
	if message.SentAt.IsZero() {
		message.SentAt = now
	}
	return message
}
