package queues

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/intake"
	"qdesk/messages/transfer"
)

const (
	// lookEvery spaces the looks at a reply queue, on a system where a look is harmless.
	lookEvery = 100 * time.Millisecond
	// Elsewhere, other people's replies are released once a look finds no more, or after holdOthersFor.
	holdOthersFor = 5 * time.Second

	receivedOnce = "Other replies are received once, and stay hidden until the request ends."
)

var queueRequest = &admin.Action{
	Command: "queue request", Group: admin.Exchange, Label: "request", Key: "A", On: onQueue,
	Summary: "Send a request, and wait for its reply",
	Help: "The request carries the attributes reply_to and correlation_id. The reply is the message on --reply-to with the same " +
		"correlation_id, and no other is removed. With none within the wait, the exit code is 5.",
	Examples: []string{`queue request prices '{"sku": 7}' --reply-to prices-replies --wait 10s`},
	Params: []admin.Param{
		queueParam, kit.BodyParam,
		{Name: "reply-to", Type: admin.QueueName, Required: true, Help: "the queue on which the reply comes"},
		{Name: "wait", Type: admin.Duration, Default: "30s", Help: "how long to wait for the reply"},
		kit.AttrParam, kit.FileParam, kit.GroupParam, pollingParam, admin.NoTrashParam, admin.AsParam, admin.DecodeParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.Receiver](takeMessages),
	Plan:      planQueueRequest,
}

// picker is a system where one message can be taken without touching the others.
type picker interface {
	backend.Browser
	backend.Remover
}

// requesting is one run of queue request. Its taker reads the reply queue.
type requesting struct {
	*taker
	draft       kit.Draft
	sender      backend.Sender
	correlation string
	// picker is nil where a look is a receive.
	picker picker
	// receiveOnce is set where each receive brings a message nearer to a dead-letter queue.
	receiveOnce bool
}

func planQueueRequest(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	queue, replyTo := call.Args.Text("queue"), call.Args.Text("reply-to")
	r := &requesting{correlation: rand.Text()}
	var err error
	if r.draft, err = newRequestDraft(call, r.correlation); err != nil {
		return admin.Plan{}, err
	}
	if r.taker, err = newTaker(ctx, call, replyTo); err != nil {
		return admin.Plan{}, err
	}
	if r.sender, err = admin.Capability[backend.Sender](ctx, call, "put messages"); err != nil {
		return admin.Plan{}, err
	}
	plan := r.plan("its reply", r.run)
	plan.Targets = append(call.Target(queue, backend.Write), plan.Targets...)
	plan.Effect = fmt.Sprintf("put a request on %s, and %s", queue, plan.Effect)
	if plan.Undo != "" {
		plan.Undo = "for the reply only: " + plan.Undo
	}
	return plan, r.planLook(ctx, &plan)
}

func newRequestDraft(call *admin.Call, correlation string) (kit.Draft, error) {
	queue, replyTo := call.Args.Text("queue"), call.Args.Text("reply-to")
	d, err := kit.NewDraft(call)
	if err != nil {
		return d, err
	}
	if queue == replyTo {
		return d, backend.Errorf(backend.Invalid, "--reply-to must be another queue than %s", queue)
	}
	for _, attribute := range []backend.Attribute{
		backend.TextAttribute(intake.ReplyToAttribute, replyTo),
		backend.TextAttribute(intake.CorrelationAttribute, correlation),
	} {
		if _, given := d.Template.Attribute(attribute.Name); given {
			return d, backend.Errorf(backend.Invalid, "the attribute %s is set by the request itself", attribute.Name)
		}
		d.Template.Attributes = append(d.Template.Attributes, attribute)
	}
	if call.Features().IsFIFO(queue) {
		d.Template.GroupID, d.Template.DedupID = cmp.Or(d.Template.GroupID, correlation), correlation
	}
	return d, nil
}

// planLook refuses a missing reply queue before anything is sent, and says what looking for the reply costs.
func (r *requesting) planLook(ctx context.Context, plan *admin.Plan) error {
	replies, err := inquireQueue(ctx, r.call, r.queue)
	if err != nil && backend.KindOf(err) != backend.Denied {
		return err
	}
	warn := func(format string, args ...any) { plan.Warnings = append(plan.Warnings, fmt.Sprintf(format, args...)) }
	r.picker, _ = r.receiver.(picker)
	switch {
	case r.picker != nil:
	case err != nil:
		r.receiveOnce, plan.Ask = true, true
		warn("The redrive policy of %s cannot be read, so looking for the reply may send other replies to a dead-letter queue. %s",
			r.queue, receivedOnce)
	case replies.DeadLetterQueue != "":
		r.receiveOnce, plan.Ask = true, true
		warn("%s %s", transfer.ReceiveLimit(replies), receivedOnce)
	default:
		warn("a look is a receive: other replies on %s are hidden for a few seconds at a time, and their receive counts rise",
			r.queue)
	}
	return nil
}

func (r *requesting) run(ctx context.Context) error {
	if err := r.send(ctx); err != nil {
		return err
	}
	wait, find := r.call.Args.Duration("wait"), r.receiveReply
	if r.picker != nil {
		find = r.pickReply
	}
	found, err := find(ctx, time.Now().Add(wait))
	if found {
		return err
	}
	if err == nil {
		err = backend.Errorf(backend.NoMessage, "no reply came on %s within %s", r.queue, wait)
	}
	failure := backend.Describe(fmt.Errorf("the request was sent, but: %w", err))
	if failure.Kind != backend.NoMessage {
		failure.Kind = backend.Partial // any other would invite a second request
	}
	return failure.WithHint("it may still be answered; its reply would have %s=%s",
		intake.CorrelationAttribute, r.correlation)
}

func (r *requesting) send(ctx context.Context) error {
	queue := r.call.Args.Text("queue")
	for request, err := range r.draft.Messages() {
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, admin.DefaultTimeout)
		sent, err := r.sender.Send(ctx, queue, []backend.Message{request.Message})
		cancel()
		if err != nil {
			return err
		}
		if sent[0].Err != nil {
			return sent[0].Err
		}
		if sent[0].Repeated {
			r.call.Notef("a reply of the service was lost and the request was sent again, so it may be on %s twice", queue)
		}
	}
	r.call.Report("sent a request to " + queue)
	return nil
}

// isReply is not fooled by the request itself, should the two queues be one under two names.
func (r *requesting) isReply(message backend.Message) bool {
	id, _ := message.Attribute(intake.CorrelationAttribute)
	replyTo, _ := message.Attribute(intake.ReplyToAttribute)
	return id == r.correlation && replyTo != r.queue
}

func (r *requesting) asReply(one []backend.Message) admin.Result { return kit.Reply(r.call, one[0]) }

func (r *requesting) pickReply(ctx context.Context, deadline time.Time) (found bool, err error) {
	for {
		reply, err := r.look(ctx)
		if len(reply) > 0 {
			if err := r.show(reply, r.asReply); err != nil {
				return true, err
			}
			ctx, cancel := backend.Finishing(ctx, settleTimeout)
			defer cancel()
			return true, r.removed(1, intake.Failures(r.picker.Remove(ctx, r.queue, reply[:1])))
		}
		if !time.Now().Before(deadline) || err != nil && !r.waitOut(ctx, err, time.Until(deadline)) {
			return false, err
		}
		if backend.Pause(ctx, lookEvery) != nil {
			return false, ctx.Err()
		}
	}
}

// look returns the reply, or nothing.
func (r *requesting) look(ctx context.Context) ([]backend.Message, error) {
	for message, err := range r.picker.Browse(ctx, r.queue) {
		if err != nil {
			return nil, err
		}
		if r.isReply(message) {
			return []backend.Message{message}, nil
		}
	}
	return nil, nil
}

func (r *requesting) receiveReply(ctx context.Context, deadline time.Time) (found bool, err error) {
	var others []backend.Message
	for since := time.Now(); ; {
		messages, err := r.await(ctx, intake.MaxBatch, time.Now().Add(min(time.Second, time.Until(deadline))))
		if len(others) == 0 {
			since = time.Now()
		}
		for _, message := range messages {
			if r.isReply(message) {
				return true, r.take(ctx, []backend.Message{message}, r.asReply)
			}
			others = append(others, backend.Message{ID: message.ID})
		}
		if !time.Now().Before(deadline) || err != nil && (!isOutage(err) || ctx.Err() != nil) {
			return false, err
		}
		if !r.receiveOnce && len(others) > 0 && (len(messages) == 0 || time.Since(since) > holdOthersFor) {
			r.note(cmp.Or(r.intake.Release(ctx, others)...))
			others = nil
			// Their owners get a turn. Its length varies, so that two requesters do not keep in step.
			_ = backend.Pause(ctx, lookEvery+mathrand.N(time.Second/2))
		}
	}
}
