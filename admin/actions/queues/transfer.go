package queues

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/repair"
	"qdesk/messages/search"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

// transferPlan is a transfer being planned: a job, and what to tell the operator of it.
type transferPlan struct {
	call *admin.Call
	spec transfer.Spec
	plan admin.Plan
	// source is the queue being read, if it is one, and total how many messages are expected.
	source backend.Queue
	total  backend.Count
	// from is the source's connection, if it is a queue.
	from backend.Conn
	// received says that a look at the source is a receive.
	received bool
	lookCost backend.Cost
	filter   *kit.Filter
	// takesSome says that a run is meant to leave chosen messages for a later one, and done is what earlier ones did.
	takesSome bool
	done      transfer.Counts
	// change is done to each message. The plan has shown it on previewed of them, and the run has sent rewritten.
	change               repair.Change
	previewed, rewritten int64
	stripped             stripped
	// route is nil unless the messages go to queues, and bin unless they go to the trash.
	route route
	bin   *trash.Bin
	// census is nil unless the plan has looked at the messages.
	census *census
}

// everything is a transfer that chooses all of its source.
func everything(call *admin.Call) *transferPlan {
	return &transferPlan{call: call, filter: &kit.Filter{Misses: &search.Misses{}}, spec: transfer.Spec{
		Rate: call.Args.Int("rate"), Note: call.Output.Note, Tally: &transfer.Tally{},
		Claim: backend.ClaimOptions{Hold: call.Args.Duration("hold"), InFlight: call.Args.Bool(inFlightParam.Name)},
	}}
}

// newTransfer reads the parameters that choose messages: id, the filter, limit and rate.
func newTransfer(call *admin.Call) (*transferPlan, error) {
	filter, err := kit.NewFilter(call.Args)
	t := everything(call)
	t.filter = filter
	t.spec.Limit = call.Args.Int("limit")
	ids := map[string]bool{}
	for _, id := range call.Args["id"] {
		ids[id] = true
	}
	if len(ids) > 0 {
		t.spec.Limit = min(cmp.Or(t.spec.Limit, len(ids)), len(ids))
	}
	if !filter.ChoosesAll() || len(ids) > 0 {
		t.spec.Match = func(message backend.Message) (bool, error) {
			if len(ids) > 0 && !ids[message.ID] {
				return false, nil
			} else if filter.ChoosesAll() {
				return true, nil
			}
			return filter.Test(call.Reader.Read(message))
		}
	}
	return t, err
}

// planFromQueue starts the plan of a transfer out of the call's `queue`. Danger
// is that of the transfer itself: above Read, it removes what it chooses.
func planFromQueue(ctx context.Context, call *admin.Call, danger backend.Danger) (*transferPlan, error) {
	t, err := newTransfer(call)
	if err != nil {
		return nil, err
	}
	if err := kit.RefuseEmptyFilter(call.Args); err != nil && danger > backend.Read {
		return nil, err
	}
	hold := call.Args.Duration("hold")
	if call.Args.Has("hold") && hold < minHold {
		return nil, backend.Errorf(backend.Invalid, "--hold must be at least %s", minHold)
	}
	conn, err := call.Conn(ctx, call.Context)
	if err != nil {
		return nil, err
	}
	queue := call.Args.Text("queue")
	source, err := transfer.FromQueue(ctx, conn, queue, hold)
	if err != nil {
		return nil, err
	}
	if danger > backend.Read && source.Info.ViewOnly != nil {
		return nil, source.Info.ViewOnly
	}
	source.Source = transfer.AnswerTo(call.Args[idsParam.Name], source.Source)
	t.from, t.received, t.lookCost = conn, source.Received, source.Cost
	t.spec.Source, t.spec.Remove, t.source = source.Source, danger > backend.Read, source.Info
	t.total = backend.Count{N: transfer.Total(source.Info), Known: source.Info.Depth.Known}
	t.plan.Targets = call.Target(queue, max(danger, source.Cost.Danger))
	switch leavesSome := !t.spec.Remove || t.spec.Match != nil; {
	case leavesSome:
		t.plan.Warnings, t.plan.Ask = kit.Warnings(source.Cost), source.Cost.Danger > backend.Read
	case t.mayDeadLetter():
		t.plan.Warnings, t.plan.Ask = []string{transfer.ReceiveLimit(t.source)}, true
	}
	if _, holds := conn.(backend.Claimer); holds && t.spec.Remove && source.Info.InFlight.N > 0 {
		if t.spec.Claim.InFlight {
			t.warn("The %d in flight are included; their readers may also finish them.", source.Info.InFlight.N)
		} else {
			t.warn("The %d in flight stay with their readers.", source.Info.InFlight.N)
		}
	}
	return t, nil
}

// mayDeadLetter reports whether reading the source can send messages to its dead-letter queue.
func (t *transferPlan) mayDeadLetter() bool { return t.received && transfer.MayDeadLetter(t.source) }

// warn adds a warning to the plan, unless it is there.
func (t *transferPlan) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(t.plan.Warnings, warning) {
		t.plan.Warnings = append(t.plan.Warnings, warning)
	}
}

const minHold = time.Second

// survey looks at the messages where it may, and puts what it learns into the plan. The destination is set by then.
func (t *transferPlan) survey(ctx context.Context) error {
	if err := t.takeCensus(ctx); err != nil {
		return err
	}
	t.tellCensus()
	t.tellFilter()
	// A look that harms nothing is not to blame for what readers take meanwhile.
	if !t.spec.Remove && !t.mayDeadLetter() {
		return nil
	}
	switch {
	case t.census != nil && t.census.whole:
		t.spec.Planned = transfer.Planned{N: t.census.chosen, Matches: true}
	case t.spec.Limit > 0 && t.spec.Match == nil:
		t.spec.Planned.N = min(t.total.N, int64(t.spec.Limit))
	default:
		t.spec.Planned.N = t.total.N
	}
	return nil
}

func (t *transferPlan) tellFilter() {
	t.plan.Filter = kit.FilterWords(t.call.Args)
	if destination := t.call.Args.Text(forParam.Name); destination != "" {
		t.plan.Filter = strings.TrimSpace(t.plan.Filter + " " + admin.JoinWords([]string{forParam.Display(), destination}))
	}
}

// chosen says which messages the transfer takes, such as "up to 5 of 88 messages".
func (t *transferPlan) chosen() string {
	all := "all messages"
	if t.total.Known {
		all = admin.Plural(t.total.N, "message")
	}
	switch c := t.census; {
	case c != nil && c.whole && t.call.Args.Has("id") && t.plan.Danger() < backend.Destroy:
		return admin.Plural(c.chosen, "chosen message")
	case c != nil && (c.whole || t.plan.Filter != ""):
		return t.atLeast(c.chosen)
	case t.call.Args.Has("id"):
		return admin.Plural(t.spec.Limit, "chosen message")
	}
	var words []string
	if t.spec.Limit > 0 && (!t.total.Known || int64(t.spec.Limit) < t.total.N) {
		words = append(words, fmt.Sprintf("up to %d of", t.spec.Limit))
	}
	if t.spec.Match != nil {
		words = append(words, "the matches among")
	}
	return strings.Join(append(words, all), " ")
}

// setEffect adds to an effect how many messages a filter was tried on.
func (t *transferPlan) setEffect(effect string) {
	t.plan.Effect = effect
	if t.census != nil && t.plan.Filter != "" {
		t.plan.Effect += fmt.Sprintf(", the matches among %d", t.census.read)
	}
}
