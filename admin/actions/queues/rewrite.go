package queues

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/repair"
	"qdesk/messages/search"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

// mostPreviewed is how many changed messages a plan shows the diff of.
const mostPreviewed = 3

// The parameters that change messages on their way.
var (
	rewriteParam = admin.Param{
		Name: "rewrite", Role: admin.Rewrite, Type: admin.Content,
		Help: `change each decoded body by this jq expression, such as '.qty = 1 | del(.error)'`,
	}
	setAttrParam = admin.Param{
		Name: "attr", Role: admin.SetAttribute, Type: admin.Content, Repeated: true, Advanced: true,
		Help: kit.AttrParam.Help,
	}
	removeAttrParam = admin.Param{
		Name: "remove-attr", Role: admin.RemoveAttribute, Repeated: true, Advanced: true,
		Help: "the name of an attribute to leave out",
	}
)

func changing(more ...admin.Param) []admin.Param {
	return append([]admin.Param{rewriteParam, setAttrParam, removeAttrParam}, more...)
}

// ChangeOf reads the parameters that change messages.
func ChangeOf(args admin.Args) (change repair.Change, err error) {
	change.Remove, change.Strip = args[removeAttrParam.Name], args.Bool(stripParam.Name)
	for _, text := range args[setAttrParam.Name] {
		attribute, err := kit.ParseAttribute(text)
		if err != nil {
			return change, err
		}
		change.Set = append(change.Set, attribute)
	}
	if !args.Has(rewriteParam.Name) {
		return change, nil
	}
	// A script's variable that was never set must not send the messages back unmended.
	if strings.TrimSpace(args.Text(rewriteParam.Name)) == "" {
		return change, backend.Errorf(backend.Invalid, "--rewrite is empty, so it would change nothing")
	}
	change.Rewrite, err = search.CompileRewrite(args.Text(rewriteParam.Name))
	return change, err
}

// readChange comes before the destination is added, since a changed message cannot be relocated.
func (t *transferPlan) readChange() (err error) {
	t.change, err = ChangeOf(t.call.Args)
	t.change.Reader = t.call.Reader
	if err != nil || t.change.IsNone() || !t.spec.Remove {
		return err
	}
	t.plan.Targets[0].Danger = backend.Destroy
	t.bin, err = t.call.OpenBin(trash.QueueOrigin(t.call.Context, t.source.Name))
	return err
}

// addChange has the transfer change its messages.
// It comes between the survey and the finish, and returns words for the effect.
func (t *transferPlan) addChange(ctx context.Context) (effect string, err error) {
	if t.change.IsNone() {
		return "", nil
	}
	if t.spec.Remove && t.bin == nil {
		t.warn(kit.NoUndo)
		t.plan.Undo = ""
	} else if t.spec.Remove {
		t.plan.Undo = t.bin.Undo() + ", brings the originals back; the changed copies stay"
	}
	if t.received {
		err = t.sample(ctx)
	}
	t.sendTo(t.spec.Destination)
	return t.changeWords(), err
}

// changeWords end an effect.
func (t *transferPlan) changeWords() (words string) {
	if t.change.Rewrite != nil || len(t.change.Set)+len(t.change.Remove) > 0 {
		words = ", rewritten"
	}
	if t.change.Strip {
		words += ", without their dead-letter headers"
	}
	return words
}

// sendTo sets the transfer's destination, with any change on the way there.
func (t *transferPlan) sendTo(destination transfer.Destination) {
	t.spec.Destination = destination
	if t.change.IsNone() {
		return
	}
	if t.change.Strip {
		t.spec.Refuse = t.stripped.refuseOthers
	}
	t.spec.Destination = &repair.Destination{
		Change: t.change, Next: destination, Bin: t.bin, Ordered: t.source.FIFO,
		Check: func(ctx context.Context, message backend.Message) error {
			if t.route == nil {
				return nil
			}
			_, _, err := t.routed(ctx, message)
			return err
		},
		OnChange: func(before, after backend.Message) {
			t.rewritten++
			if len(t.plan.Preview) == 0 && t.rewritten <= mostPreviewed && t.call.Stdout != nil {
				for _, line := range append([]string{"message " + before.ID + ":"}, repair.Diff(t.call.Reader, before, after)...) {
					t.call.Output.Note(line)
				}
			}
		},
	}
}

// finishInPlace completes a move of chosen ids to their own queue.
func (t *transferPlan) finishInPlace() admin.Plan {
	if t.source.FIFO {
		t.warn("The copies go to the end of their groups.")
	}
	return t.finish(fmt.Sprintf("replace %s of %s with rewritten copies, at its end", t.chosen(),
		kit.Where(t.call, t.source.Name)))
}

// sample previews a queue where a look is a receive, if a browse of it would need no consent.
// A console has its own copies.
func (t *transferPlan) sample(ctx context.Context) error {
	if t.lookCost.Danger > backend.Read || t.call.Stdout == nil {
		return nil
	}
	t.warn("The diff comes from a look, which raised the receive count of the messages that it saw.")
	looking, stop := kit.WithHalfTheTime(ctx)
	defer stop()
	look := &look{MessageList: kit.MessageList{Call: &admin.Call{}}}
	_, err := transfer.Run(looking, transfer.Spec{
		Source: t.spec.Source, Match: t.spec.Match, Limit: min(cmp.Or(t.spec.Limit, mostPreviewed), mostPreviewed),
		Destination: transfer.DestinationFunc(look.store),
	})
	for _, message := range look.Take() {
		t.preview(message)
	}
	if err != nil && backend.KindOf(err) != backend.Partial && looking.Err() == nil {
		return fmt.Errorf("look at the first messages: %w", err)
	}
	return nil
}

// preview adds a message's diff to the plan, until that has enough.
func (t *transferPlan) preview(message backend.Message) {
	if t.previewed < mostPreviewed {
		t.previewed++
		t.plan.Preview = append(t.plan.Preview, t.change.Preview(message)...)
	}
}
