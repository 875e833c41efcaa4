package queues

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/messages/trash"
)

const minPollingInterval = 10 * time.Millisecond

var (
	manualParam = admin.Param{
		Name: "manual", Type: admin.Bool, Help: "only hold the messages, until queue confirm or queue release",
	}
	pollingParam = admin.Param{
		Name: "polling-interval", Type: admin.Duration, Default: "1s", Advanced: true,
		Help: "how soon to try again when the system is unreachable",
	}
)

// taker is what get, receive and request share: it holds messages, and removes
// one only after the trash and the operator have it.
type taker struct {
	call     *admin.Call
	queue    string
	receiver backend.Receiver
	manual   bool
	// hold is how long a manual take leaves messages hidden; 0 is the queue's own time.
	hold time.Duration
	bin  *trash.Bin

	intake *intake.Intake
	taken  int
	// away is set during an outage, so that it is noted once.
	away bool
}

func newTaker(ctx context.Context, call *admin.Call, queue string) (_ *taker, err error) {
	t := &taker{call: call, queue: queue, manual: call.Args.Bool("manual"), hold: call.Args.Duration("hold")}
	switch {
	case call.Args.Has("hold") && !t.manual:
		return nil, backend.Errorf(backend.Invalid, "--hold needs --manual: without it the messages are removed")
	case call.Args.Has("hold") && (t.hold < time.Second || t.hold > intake.MaxHold):
		return nil, backend.Errorf(backend.Invalid, "--hold must be from 1s to 12h, not %s", t.hold)
	case call.Args.Duration(pollingParam.Name) < minPollingInterval:
		return nil, backend.Errorf(backend.Invalid, "--polling-interval must be %s or more", minPollingInterval)
	}
	if t.receiver, err = admin.Capability[backend.Receiver](ctx, call, takeMessages); err != nil {
		return nil, err
	}
	if why := backend.FeaturesOf(t.receiver).WhyHoldsEnd; why != "" && t.manual {
		return nil, backend.Errorf(backend.Unsupported, "--manual cannot work here: %s", why).
			WithHint("look with queue browse, which changes nothing, or get without --manual")
	}
	// A manual take keeps its copies now too, since a later confirm has only receipts.
	t.bin, err = call.OpenBin(trash.QueueOrigin(call.Context, queue))
	return t, err
}

// plan wraps work so that whatever is still held is released on every way out.
func (t *taker) plan(what string, work func(context.Context) error) admin.Plan {
	call := t.call
	plan := admin.Plan{
		Targets: call.Target(t.queue, backend.Write),
		Effect:  fmt.Sprintf("take %s off %s", what, kit.Where(call, t.queue)), Undo: t.bin.Undo(),
	}
	report := "took %s off %s"
	if t.manual {
		plan.Effect = fmt.Sprintf("hold %s of %s", what, kit.Where(call, t.queue))
		plan.Undo = "queue release"
		report = "held %s of %s"
	}
	plan.Run = func(ctx context.Context) error {
		t.intake = intake.Open(ctx, t.receiver, t.queue, intake.Hold)
		err := work(ctx)
		t.note(t.intake.Close())
		t.note(t.bin.Close())
		if t.taken > 0 {
			call.Report(fmt.Sprintf(report, admin.Plural(t.taken, "message"), t.queue))
		}
		return err
	}
	return plan
}

// note tells of a failure that loses nothing. It takes nil.
func (t *taker) note(err error) {
	if err != nil {
		t.call.Notef("%v", err)
	}
}

func (t *taker) layout() admin.Layout[backend.Message] {
	if t.manual {
		return kit.MessageLayout(t.call, kit.ReceiptColumn)
	}
	return kit.MessageLayout(t.call)
}

// await receives until messages come or the deadline passes, and waits out an outage until then.
func (t *taker) await(ctx context.Context, most int, deadline time.Time) ([]backend.Message, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(settleTimeout))
	defer cancel()
	for {
		messages, err := t.intake.Receive(ctx, most, time.Until(deadline))
		if err == nil && t.away {
			t.away = false
			t.call.Notef("%s answers again", t.call.Context)
		}
		if len(messages) > 0 || !time.Now().Before(deadline) || err != nil && !t.waitOut(ctx, err, time.Until(deadline)) {
			return messages, err
		}
	}
}

// waitOut pauses after an error that may pass, for at most limit. It reports whether to try again.
func (t *taker) waitOut(ctx context.Context, err error, limit time.Duration) bool {
	if !isOutage(err) || ctx.Err() != nil {
		return false
	}
	interval := t.call.Args.Duration(pollingParam.Name)
	if !t.away {
		t.away = true
		t.call.Notef("%v; trying again every %s", err, interval)
	}
	return backend.Pause(ctx, min(interval, limit)) == nil
}

func isOutage(err error) bool {
	kind := backend.KindOf(err)
	return kind == backend.Unreachable || kind == backend.Unknown
}

// take shows held messages, and then removes them or, if manual, leaves them held.
func (t *taker) take(
	ctx context.Context, messages []backend.Message, result func([]backend.Message) admin.Result,
) error {
	if err := t.show(messages, result); err != nil {
		return err
	}
	if t.manual {
		t.taken += len(messages)
		if err := cmp.Or(t.intake.Leave(ctx, messages, t.hold)...); err != nil {
			t.call.Notef("a hold could not be set, so a message may come back at another time: %v", err)
		}
		return nil
	}
	return t.removed(len(messages), t.intake.Confirm(ctx, messages))
}

// show puts copies in the trash first, so that nothing is printed as taken which must then stay.
func (t *taker) show(messages []backend.Message, result func([]backend.Message) admin.Result) error {
	if err := t.bin.Keep(messages); err != nil {
		return fmt.Errorf("the messages stay on %s: %w", t.queue, err)
	}
	shown := slices.Clone(messages)
	for i := range shown {
		shown[i].Receipt = ""
		if t.manual {
			shown[i].Receipt = t.intake.Receipt(messages[i])
		}
	}
	if err := t.call.Show(result(shown)); err != nil {
		return fmt.Errorf("the messages could not be shown, so they stay on %s: %w", t.queue, err)
	}
	return nil
}

func (t *taker) removed(tried int, failed []error) error {
	t.taken += tried - len(failed)
	if len(failed) > 0 {
		return backend.Errorf(backend.Partial, "%d of the messages shown may still be on %s, and would come again: %w",
			len(failed), t.queue, failed[0])
	}
	return nil
}
