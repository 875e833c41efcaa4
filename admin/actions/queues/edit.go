package queues

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/repair"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

var queueEdit = &admin.Action{
	Command: "queue edit", Group: admin.Repair, Label: "edit", Key: "e", On: []admin.ObjectKind{admin.OnMessage},
	Summary: "Replace one message with an edited copy",
	Help:    "The original goes to the trash, the copy is sent, and only then is the original deleted. What you do not change is kept.",
	Examples: []string{
		`queue edit orders 17 '{"qty":2}' --dry-run`,
		"queue edit orders-dlq 17 --editor vi --replay",
		"queue edit orders 17 --rewrite '.qty += 1'",
		"queue edit orders 17 --attr retries:Number=0",
	},
	Params: []admin.Param{
		queueParam,
		{Name: "id", Flag: "id", Role: admin.RowID, Positional: true, Required: true, Help: "the id of the message"},
		{Name: "body", Type: admin.Body, Positional: true, Help: "the new body; - reads standard input"},
		{Name: "file", Type: admin.InputFile, Advanced: true, Help: "take the new body from a file, byte for byte"},
		{
			Name: "editor", Role: admin.CommandLineOnly, Type: admin.Program, Advanced: true,
			Help: "open the decoded body in this editor",
		},
		{
			Name: "raw", Role: admin.CommandLineOnly, Type: admin.Bool, Advanced: true,
			Help: "give the editor the body as stored",
		},
		kit.AttrParam, removeAttrParam, rewriteParam, admin.AsParam,
		{
			Name: "replay", Role: admin.Replay, Type: admin.Bool,
			Help: "send the copy of a dead letter to the queue that it came from",
		},
		{Name: "to", Type: admin.QueueName, Help: "the queue for the copy, if it is another"},
		toContextParam, fillerGroupParam,
		{
			Name: "old-body", Role: admin.OldBody, Type: admin.Content, Advanced: true,
			Help: "the body as it is now, for a diff where a look is a receive",
		},
		scanHoldParam, inFlightParam, admin.NoTrashParam,
	},
	Streams: true,
	Plan:    planEdit,
}

// edit is the replacement of one message.
type edit struct {
	*transferPlan
	id, queue, to string
	// body counts only if hasBody: an empty body is a body.
	body    []byte
	hasBody bool
}

func planEdit(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	args := call.Args
	e := &edit{id: args.Text("id"), queue: args.Text("queue")}
	err := e.readBody(call)
	if err != nil {
		return admin.Plan{}, err
	}
	if e.transferPlan, err = planFromQueue(ctx, call, backend.Destroy); err != nil {
		return admin.Plan{}, err
	}
	e.warnOfLoss(e.from)
	if err := cmp.Or(e.readChange(), e.aim(ctx)); err != nil {
		return admin.Plan{}, err
	}
	if e.bin, err = call.OpenBin(trash.QueueOrigin(call.Context, e.queue)); err != nil {
		return admin.Plan{}, err
	}
	if e.bin == nil {
		e.warn(kit.NoUndo)
	} else {
		e.plan.Undo = e.bin.Undo() + ", brings the original back; the edited copy stays"
	}
	e.plan.Run = e.replace
	e.plan.Preview, err = e.preview(ctx)
	e.plan.Effect = fmt.Sprintf("replace message %s of %s with an edited copy on %s", e.id, kit.Where(call, e.queue), e.to)
	return e.plan, err
}

// aim says where the copy goes.
func (e *edit) aim(ctx context.Context) error {
	args, call := e.call.Args, e.call
	if args.Bool("replay") && args.Has("to-context") {
		return backend.Errorf(backend.Invalid, "--replay stays in the context, so it cannot take --to-context")
	} else if args.Bool("replay") {
		e.to = "the queue that it came from"
		_, err := e.addRedrive(ctx)
		return err
	}
	toContext, toQueue := cmp.Or(args.Text("to-context"), call.Context), cmp.Or(args.Text("to"), e.queue)
	destination, err := e.addDestination(ctx, toContext, toQueue)
	if err != nil {
		return err
	}
	if destination.Info.FIFO {
		e.warn("The copy goes to the end of its group.")
	}
	e.spec.Destination, e.to = destination, fmt.Sprintf("%s (%s)", toQueue, toContext)
	return nil
}

func (e *edit) readBody(call *admin.Call) error {
	args := call.Args
	e.hasBody = args.Has("body") || args.Has("file")
	switch {
	case args.Has("editor") && e.hasBody:
		return backend.Errorf(backend.Invalid, "give the new body or --editor, not both")
	case args.Has(rewriteParam.Name) && (e.hasBody || args.Has("editor")):
		return backend.Errorf(backend.Invalid,
			"--rewrite changes the body that is there, so it cannot go with a new one or --editor")
	case args.Has("editor") && call.Stdin == nil:
		return backend.Errorf(backend.Invalid, "--editor works on the command line only").
			WithHint("change the body in the form")
	case !e.hasBody && !args.Has("editor") && !changesMoreThanBody(args):
		return backend.Errorf(backend.Invalid, "there is nothing to change").
			WithHint("give BODY, --file, --editor, --rewrite, --attr or --to")
	}
	if !e.hasBody {
		return nil
	}
	draft, err := kit.NewDraft(call)
	if err != nil {
		return err
	}
	for message, err := range draft.Messages() {
		if err != nil {
			return err
		}
		e.body = message.Body
	}
	return nil
}

func changesMoreThanBody(args admin.Args) bool {
	return slices.ContainsFunc([]string{"rewrite", "attr", "remove-attr", "to", "to-context"}, args.Has) ||
		args.Bool("replay")
}

// edited returns the copy, and its diff.
func (e *edit) edited(original backend.Message) (backend.Message, []string, error) {
	message := original
	if e.hasBody {
		message.Body = e.body
	}
	message, err := e.change.Apply(message)
	if err != nil {
		return message, nil, fmt.Errorf("message %s stays: %w", e.id, err)
	}
	return message, repair.Diff(e.call.Reader, original, message), nil
}

// findSource learns where a dead letter's copy goes.
func (e *edit) findSource(ctx context.Context, copied backend.Message) error {
	if !e.call.Args.Bool("replay") {
		return nil
	}
	_, destination, err := e.route(ctx, copied)
	if err != nil {
		return fmt.Errorf("message %s cannot be replayed: %w", e.id, err)
	}
	e.to = fmt.Sprintf("%s (%s)", destination.Info.Name, e.call.Context)
	return nil
}

// preview never receives: where it would have to, it goes by what the caller says the body is.
func (e *edit) preview(ctx context.Context) ([]string, error) {
	if e.received {
		if !e.call.Args.Has("old-body") {
			return nil, nil
		}
		_, diff, err := e.edited(backend.Message{Body: []byte(e.call.Args.Text("old-body"))})
		return diff, err
	}
	original, err := e.take(ctx)
	if err != nil {
		return nil, err
	}
	if e.reports(original.Message) {
		e.warn("Its sender has asked to be told of delivery. Taking the original off %s tells it so.", e.queue)
	}
	copied, diff, err := e.edited(original.Message)
	if err != nil {
		return nil, err
	}
	return diff, cmp.Or(e.findSource(ctx, copied), e.bin.Fits(trash.SizeOf(original.Message)))
}

func (e *edit) take(ctx context.Context) (*transfer.Taken, error) {
	taken, err := transfer.Take(ctx, e.spec.Source, e.id)
	switch {
	case backend.KindOf(err) == backend.Partial:
		err = backend.Errorf(backend.NotFound, "message %s was not among those that could be seen: %w", e.id, err)
	case err == nil && taken == nil:
		err = backend.Errorf(backend.NotFound, "message %s is not on %s", e.id, e.queue)
	}
	return taken, err
}

func (e *edit) replace(ctx context.Context) error {
	original, err := e.take(ctx)
	if err != nil {
		return err
	}
	defer original.Close() // what is not released comes back when its hold ends
	if !e.call.Args.Has("editor") {
		return e.swap(ctx, original)
	}
	return withEditor(ctx, e.call, original.Message, func(body []byte) error {
		if bytes.Equal(body, original.Body) && !changesMoreThanBody(e.call.Args) {
			return e.call.Done(e.queue, "nothing changed: the body of message %s is the same", e.id)
		}
		e.body, e.hasBody = body, true
		if err := original.Check(ctx); err != nil {
			return err
		}
		return e.swap(ctx, original)
	})
}

// swap is not cut short by a cancel, which would only leave its outcome unknown.
func (e *edit) swap(ctx context.Context, original *transfer.Taken) error {
	ctx, cancel := backend.Finishing(ctx, admin.DefaultTimeout)
	defer cancel()
	replacement, diff, err := e.edited(original.Message)
	if err != nil {
		return err
	}
	if err := e.findSource(ctx, replacement); err != nil {
		return err
	}
	if !slices.Equal(diff, e.plan.Preview) {
		for _, line := range diff {
			e.call.Output.Note(line)
		}
	}
	defer kit.CloseBin(e.call, e.bin)
	stored, err := original.Replace(ctx, e.spec.Claim, func() error {
		if err := e.bin.Keep([]backend.Message{original.Message}); err != nil {
			return err
		}
		if err := e.spec.Destination.Store(ctx, []backend.Message{replacement})[0]; err != nil {
			return fmt.Errorf("send the copy (the original stays on %s): %w", e.queue, err)
		}
		return nil
	})
	if !stored {
		return err
	}
	for _, loss := range e.spec.Tally.Losses() {
		e.call.Output.Note(loss)
	}
	if e.spec.Tally.Repeated() > 0 {
		e.call.Notef("a reply was lost and the copy was sent again, so it may be on %s twice", e.to)
	}
	if err != nil {
		return backend.Errorf(backend.Partial, "the copy is on %s, but the original could not be removed: %w", e.to, err).
			WithHint("do not edit it again; if it is still there, use queue delete-messages")
	}
	return e.call.Done(e.queue, "replaced message %s with an edited copy on %s", e.id, e.to)
}
