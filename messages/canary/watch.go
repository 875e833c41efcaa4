package canary

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/transfer"
)

// Verdict is what a watch saw.
type Verdict struct {
	Watched time.Duration
	// Returned are the canaries as they came back, to that queue.
	Returned   []backend.Message
	ReturnedTo string
	// Doubt, if none came back, says why they cannot be called done. It is "" if they can.
	Doubt string
}

// Watch ends as soon as a canary is back, or all have been gone for a while, and else after the limit.
func (t *Trial) Watch(ctx context.Context, limit time.Duration, tick func(watched time.Duration)) (Verdict, error) {
	inquirer, err := backend.As[backend.QueueInquirer](t.conn, "hold queues")
	if err != nil {
		return Verdict{}, err
	}
	w := &watch{Trial: t, inquirer: inquirer, started: time.Now(), limit: limit}
	if err := w.findDeadLetterQueues(ctx); err != nil {
		return Verdict{}, err
	}
	for {
		began := time.Now()
		settled, err := w.lookAtDestinations(ctx)
		if err != nil {
			return Verdict{}, err
		}
		isLast := settled || time.Since(w.started) >= limit
		verdict, err := w.lookForReturns(ctx, isLast)
		verdict.Watched = began.Sub(w.started).Round(time.Second)
		if err != nil || len(verdict.Returned) > 0 {
			return verdict, err
		} else if isLast {
			verdict.Doubt = cmp.Or(w.unfinished(began), verdict.Doubt)
			return verdict, nil
		}
		tick(time.Since(w.started))
		// A look at a deep queue takes long, and must not keep its server busy.
		if err := backend.Pause(ctx, min(max(lookEvery, time.Since(began)), limit-time.Since(w.started))); err != nil {
			return verdict, err
		}
	}
}

type watch struct {
	*Trial
	inquirer backend.QueueInquirer
	started  time.Time
	limit    time.Duration
	// expected is what each dead-letter queue holds if nothing has come to it.
	expected map[string]int64
}

func (w *watch) findDeadLetterQueues(ctx context.Context) error {
	w.expected = map[string]int64{w.from.Name: transfer.Total(w.from) - int64(len(w.canaries))}
	for _, d := range w.destinations {
		name := string(d.before.DeadLetterQueue)
		if _, known := w.expected[name]; name == "" || known {
			continue
		}
		queue, err := w.inquirer.InquireQueue(ctx, name)
		if err != nil {
			return err
		}
		w.expected[name] = transfer.Total(queue)
	}
	return nil
}

// lookAtDestinations reports whether every canary has been gone for long enough.
func (w *watch) lookAtDestinations(ctx context.Context) (settled bool, err error) {
	settled = true
	for name, d := range w.destinations {
		if d.now, err = w.inquirer.InquireQueue(ctx, name); err != nil {
			return false, err
		}
		isEmpty, seemsClear, err := w.judge(ctx, d)
		if err != nil {
			return false, err
		}
		if isEmpty || seemsClear {
			d.clearAt = time.Now()
		}
		if !isEmpty {
			d.emptySince = time.Time{}
		} else if d.emptySince.IsZero() {
			d.emptySince = time.Now()
		}
		settled = settled && isEmpty && time.Since(d.emptySince) >= settle
	}
	return settled, nil
}

// judge says whether a queue holds no canary for certain, or else whether its readers have caught up with it.
func (w *watch) judge(ctx context.Context, d *destination) (isEmpty, seemsClear bool, err error) {
	total := transfer.Total(d.now)
	d.showed = d.showed || total > transfer.Total(d.before)
	browser, canLook := w.conn.(backend.Browser)
	switch {
	case !d.now.Depth.Known:
		return false, false, nil
	case !canLook && !d.showed && time.Since(w.started) < min(backend.FeaturesOf(w.conn).CountsLag, w.limit):
		return false, false, nil
	case total == 0 || !canLook:
		return total == 0, d.now.Depth.N+d.now.Delayed.N == 0 && d.now.InFlight.N <= d.before.InFlight.N, nil
	}
	for message, err := range browser.Browse(ctx, d.now.Name) {
		if err != nil || d.ids[mqmsg.MsgID(message.ID)] {
			return false, false, err
		}
	}
	return true, true, nil
}

// unfinished says which queue may still hold canaries, or is "".
func (w *watch) unfinished(lastLook time.Time) string {
	var doubts []string
	for _, name := range w.Queues() {
		d := w.destinations[name]
		// On a busy queue that can only be counted, a recent moment of quiet has to do.
		isBusy := d.before.InFlight.N > 0
		switch {
		case !d.clearAt.Before(lastLook), isBusy && lastLook.Sub(d.clearAt) < settle:
		case !d.now.Depth.Known:
			doubts = append(doubts, "the depth of "+name+" cannot be seen from here")
		default:
			doubts = append(doubts, fmt.Sprintf("they may be unread or unfinished, since %s has %d waiting and %d in flight",
				name, d.now.Depth.N+d.now.Delayed.N, d.now.InFlight.N))
		}
	}
	return strings.Join(doubts, "; ")
}

// lookForReturns reads the dead-letter queues that have grown or, since counts can lag, at the last look all of them.
func (w *watch) lookForReturns(ctx context.Context, isLast bool) (verdict Verdict, _ error) {
	for _, name := range slices.Sorted(maps.Keys(w.expected)) {
		source, err := transfer.FromQueue(ctx, w.conn, name, 0)
		if err != nil {
			return verdict, err
		}
		grew := transfer.Total(source.Info) > w.expected[name]
		// Consent was given to receive from the redrive's own source, and no other.
		if mayLook := name == w.from.Name || source.Cost.Danger == backend.Read; !mayLook && grew {
			verdict.Doubt = name + " has grown, and a look at it needs consent"
			continue
		} else if !mayLook || !grew && !isLast {
			continue
		}
		verdict.Returned, err = w.returnsIn(ctx, source, grew)
		switch {
		case len(verdict.Returned) > 0:
			verdict.ReturnedTo = name
			return verdict, nil
		case backend.KindOf(err) == backend.Partial && grew:
			verdict.Doubt = fmt.Sprintf("%s has grown, and not all of it could be seen", name)
		case err != nil && backend.KindOf(err) != backend.Partial:
			return verdict, err
		default:
			w.expected[name] = transfer.Total(source.Info)
		}
	}
	return verdict, nil
}

func (w *watch) returnsIn(
	ctx context.Context, source transfer.QueueSource, grew bool,
) (returned []backend.Message, err error) {
	since := w.began
	if grew {
		since = since.Add(-clockSlack)
	}
	_, err = transfer.Run(ctx, transfer.Spec{
		Source: source.Source, Limit: len(w.canaries), TakesUnreadable: true,
		Match: func(message backend.Message) (bool, error) { return w.isCanary(message, since), nil },
		Destination: transfer.DestinationFunc(func(_ context.Context, messages []backend.Message) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			returned = append(returned, messages...)
			return nil
		}),
	})
	return returned, err
}

// isCanary goes by the id, which a system keeps when it dead-letters, or by the body of a message
// that a reader sent anew.
func (w *watch) isCanary(message backend.Message, since time.Time) bool {
	var texts [][]byte
	if !message.SentAt.Before(since) {
		texts, _ = w.reader.Read(message).Texts()
	}
	return slices.ContainsFunc(w.canaries, func(c canary) bool {
		keepsID := c.id == mqmsg.MsgID(message.ID) && !backend.FeaturesOf(w.conn).IDsByQueue
		return keepsID ||
			slices.ContainsFunc(texts, func(text []byte) bool {
				return carries(text, c.bodies[0]) || carries(text, c.bodies[1])
			})
	})
}

// carries does not look for a short body inside a longer one, where it would be by chance.
func carries(text, body []byte) bool {
	const telling = 8
	return bytes.Equal(text, body) || len(body) >= telling && bytes.Contains(text, body)
}
