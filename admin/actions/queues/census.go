package queues

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/search"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

// mostReasons is how many reasons for staying a plan spells out.
const mostReasons = 5

// census is what a harmless look says of the messages that a transfer would choose.
type census struct {
	// read and chosen are lower bounds unless whole.
	read, chosen int64
	whole        bool
	size         trash.Size
	// reporting counts those whose sender would be told of the transfer.
	reporting int64
	// staying counts those that cannot go, by reason, and going the others, by queue.
	staying, going map[string]int64
	// destined counts those that lose their dead-letter headers, by where they were going.
	destined map[string]int64
	tally    transfer.Tally
}

func newCensus() *census {
	return &census{staying: map[string]int64{}, going: map[string]int64{}, destined: map[string]int64{}}
}

// route returns a message as it would be sent, and where to. An Invalid error says why it cannot be.
type route func(context.Context, backend.Message) (backend.Message, *transfer.QueueDestination, error)

// matchForCensus is the job's filter, but only notes a message that cannot be searched.
func (t *transferPlan) matchForCensus(message backend.Message) (bool, error) {
	if t.spec.Match == nil {
		return true, nil
	}
	passes, err := t.spec.Match(message)
	if errors.Is(err, search.ErrBodyPastLimit) {
		t.census.staying[err.Error()]++
		return false, nil
	}
	return passes, err
}

// count adds one chosen message to the census.
func (t *transferPlan) count(ctx context.Context, message backend.Message) error {
	c := t.census
	c.chosen++
	outgoing, err := message, message.Unreadable
	if err == nil && !t.change.IsNone() {
		t.preview(message)
		outgoing, err = t.change.Apply(message)
	}
	if err == nil && t.change.Strip {
		c.destined[mqmsg.Destination(message)]++
	}
	if err == nil && t.route != nil {
		var destination *transfer.QueueDestination
		if outgoing, destination, err = t.routed(ctx, outgoing); err == nil {
			c.going[destination.Info.Name]++
			t.warnIfUnchecked(destination.Info)
			c.tally.Add(outgoing, destination.Drops, false)
		}
	}
	switch {
	case err != nil && message.Unreadable == nil && backend.KindOf(err) != backend.Invalid:
		return err
	case err != nil:
		c.staying[err.Error()]++
	case t.reports(message):
		c.reporting++
	}
	if t.bin != nil {
		c.size += trash.SizeOf(message)
	}
	return nil
}

// routed is route, with the destination's own check.
func (t *transferPlan) routed(
	ctx context.Context, message backend.Message,
) (backend.Message, *transfer.QueueDestination, error) {
	outgoing, destination, err := t.route(ctx, message)
	if err == nil {
		err = destination.Check(outgoing)
	}
	return outgoing, destination, err
}

// reports says whether the transfer would tell a message's sender that it was delivered.
func (t *transferPlan) reports(message backend.Message) bool {
	system, can := t.from.(backend.Reporter)
	return can && t.spec.Remove && system.ReportsRemoval(message)
}

// needsCensus reports whether a look would tell the operator more than the queue's depth does.
func (t *transferPlan) needsCensus() bool {
	_, mayReport := t.from.(backend.Reporter)
	_, isRedrive := t.spec.Destination.(*transfer.Redrive)
	destination, toQueue := t.spec.Destination.(*transfer.QueueDestination)
	return t.spec.Match != nil || !t.change.IsNone() || t.plan.Danger() == backend.Destroy || isRedrive ||
		mayReport && t.spec.Remove || toQueue && destination.Drops.Queue != 0
}

// takeCensus looks at the source, where that is harmless and of use. On a deep queue it stops when
// half of the plan's time has gone, or as soon as the messages are too many for the trash.
func (t *transferPlan) takeCensus(ctx context.Context) error {
	if t.received || !t.needsCensus() {
		return nil
	}
	looking, stop := kit.WithHalfTheTime(ctx)
	defer stop()
	t.census = newCensus()
	counts, err := transfer.Run(looking, transfer.Spec{
		Source: t.spec.Source, Match: t.matchForCensus, Limit: t.spec.Limit, TakesUnreadable: true,
		Destination: transfer.DestinationFunc(func(_ context.Context, messages []backend.Message) error {
			for _, message := range messages { // a browse has one batch at a time
				if err := t.count(ctx, message); err != nil {
					return err
				}
			}
			if t.bin.Exceeds(t.census.size) {
				stop()
			}
			return nil
		}),
	})
	t.census.read, t.census.whole = counts.Read, err == nil
	if shared, isShared := errors.AsType[mqmsg.SharedIDError](err); isShared {
		return shared
	}
	if err != nil && (looking.Err() == nil || ctx.Err() != nil) {
		// Nothing has been done, however far the count came.
		failure := backend.Describe(fmt.Errorf("count the messages: %w", err))
		if failure.Kind == backend.Partial {
			failure.Kind = backend.Failed
		}
		return failure
	}
	if _, missed := t.filter.Misses.Outcome(); backend.KindOf(missed) == backend.Invalid && t.census.whole {
		return missed
	}
	return t.bin.Fits(t.census.size)
}

// tellCensus puts into the plan what the operator should know of the chosen messages.
func (t *transferPlan) tellCensus() {
	c := t.census
	if c == nil {
		return
	}
	if c.whole {
		t.plan.Messages = backend.CountOf(c.chosen)
	}
	reasons := byCount(c.staying)
	for _, reason := range reasons[:min(len(reasons), mostReasons)] {
		t.warn("%s cannot go, and will stay: %s.", t.atLeast(c.staying[reason]), reason)
	}
	if len(reasons) > mostReasons {
		t.warn("Others cannot go for %s.", admin.Plural(len(reasons)-mostReasons, "more reason"))
	}
	if missed := t.filter.Misses.Summary(); missed != "" {
		t.warn("Not chosen, though they might match: %s.", missed)
	}
	for _, loss := range c.tally.Losses() {
		t.warn("%s.", loss)
	}
	if c.reporting > 0 {
		t.plan.Ask = true
		t.warn("The senders of %s have asked to be told of delivery. Taking those off %s tells them so, though no reader has had them.",
			t.atLeast(c.reporting), t.source.Name)
	} else if !t.plan.NeedsConfirmation() {
		t.spec.Refuse = t.refuseReporting
	}
}

// refuseReporting keeps back a message that came after the census, and needs a consent that was not asked for.
func (t *transferPlan) refuseReporting(message backend.Message) error {
	if !t.reports(message) {
		return nil
	}
	return backend.Errorf(backend.Invalid, "its sender would be told that it was delivered").
		WithHint("run it again, and the plan asks about that")
}

func (t *transferPlan) atLeast(n int64) string {
	if t.census.whole {
		return admin.Plural(n, "message")
	}
	return "at least " + admin.Plural(n, "message")
}

// destinations is such as "orders (9), billing (3)", or "" if the census does not tell.
func (c *census) destinations() string {
	if c == nil || !c.whole {
		return ""
	}
	queues := byCount(c.going)
	if len(queues) == 1 {
		return queues[0]
	}
	for i, queue := range queues {
		queues[i] = fmt.Sprintf("%s (%d)", queue, c.going[queue])
	}
	return strings.Join(queues, ", ")
}

// byCount lists the keys, the commonest first.
func byCount(counts map[string]int64) []string {
	keys := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(keys, func(a, b string) int { return int(counts[b] - counts[a]) })
	return keys
}
