package queues

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/repair"
	"qdesk/messages/search"
	"qdesk/messages/transfer"
	"qdesk/messages/trash"
)

// The parameters that choose messages, and that pace a transfer.
var (
	idsParam   = admin.Param{Name: "id", Role: admin.RowID, Repeated: true, Advanced: true, Help: "only the message with this id"}
	limitParam = admin.Param{Name: "limit", Role: admin.Limit, Type: admin.Int, Min: 1, Help: "stop after that many messages"}
	rateParam  = admin.Param{Name: "rate", Role: admin.Pace, Type: admin.Int, Min: 1, Advanced: true, Help: "the most messages in a second"}
	// scanHoldParam is the hold of a look that is a receive.
	scanHoldParam = admin.Param{
		Name: "hold", Type: admin.Duration, Advanced: true,
		Help: "how long messages stay hidden if qdesk is killed (default 30s on SQS, 10s on NATS)",
	}
	inFlightParam = admin.Param{
		Name: "in-flight", Type: admin.Bool, Advanced: true, Needs: func(f backend.Features) bool { return f.ClaimsInFlight },
		Help: "also take messages that a reader holds, though it may finish them too",
	}
	toContextParam   = admin.Param{Name: "to-context", Type: admin.ContextName, Help: "the destination's context, if it is another"}
	fillerGroupParam = admin.Param{Name: "group", Advanced: true, Help: "the group for messages that have none, which a FIFO destination needs"}

	lossyParam = admin.Param{
		Name: "lossy", Type: admin.Bool, Help: "go ahead although part of each message is lost",
		Needs: func(f backend.Features) bool { return f.Loses != "" || f.Descriptors },
	}

	choosingParams = []admin.Param{kit.GrepParam, kit.JQParam, kit.CauseParam, kit.ByParam, limitParam, idsParam, admin.AsParam, rateParam, scanHoldParam}
)

var onQueueOrMessage = []admin.ObjectKind{admin.OnQueue, admin.OnMessage}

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

func (t *transferPlan) warn(format string, args ...any) {
	t.plan.Warnings = append(t.plan.Warnings, fmt.Sprintf(format, args...))
}

// admitLoss is warnOfLoss, but where the loss is for good the operator must have asked for it.
func (t *transferPlan) admitLoss(conn backend.Conn, forGood bool) error {
	if features := backend.FeaturesOf(conn); features.Loses != "" && forGood && !t.call.Args.Bool(lossyParam.Name) {
		err := backend.Errorf(backend.Invalid, "this would lose %s", features.Loses).
			WithHint("--lossy goes ahead; %s loses nothing", features.Lossless)
		if !t.spec.Remove {
			return t.withWayRound(err)
		}
		return err
	}
	t.warnOfLoss(conn)
	return nil
}

// warnOfLoss names what a connection drops from each message.
func (t *transferPlan) warnOfLoss(conn backend.Conn) {
	if lost := backend.FeaturesOf(conn).Loses; lost != "" {
		if warning := "This loses " + lost + "."; !slices.Contains(t.plan.Warnings, warning) {
			t.plan.Warnings = append(t.plan.Warnings, warning)
		}
	}
}

// relocate has the destination move each message in one transaction, where the source's system can.
func (t *transferPlan) relocate() {
	_, can := t.from.(backend.Relocator)
	t.spec.DestinationRemoves = can && t.spec.Remove && t.change.IsNone()
}

// doubt tells of a destination that is not known to keep messages. To take them off their queue for it needs consent.
func (t *transferPlan) doubt(destination backend.Queue) {
	if warning := destination.Unchecked; warning != "" && !slices.Contains(t.plan.Warnings, warning) {
		t.plan.Warnings, t.plan.Ask = append(t.plan.Warnings, warning), t.plan.Ask || t.spec.Remove
	}
}

const minHold = time.Second

// addDestination adds a queue to the plan, as the place that the messages go to.
func (t *transferPlan) addDestination(ctx context.Context, contextName, queue string) (*transfer.QueueDestination, error) {
	conn, err := t.call.Conn(ctx, contextName)
	if err != nil {
		return nil, err
	}
	destination, err := transfer.ToQueue(ctx, conn, queue, t.destinationOptions())
	if err != nil {
		return nil, err
	}
	t.doubt(destination.Info)
	t.spec.Batch = destination.Batch
	t.route = func(_ context.Context, message backend.Message) (backend.Message, *transfer.QueueDestination, error) {
		return message, destination, nil
	}
	if t.source.Name != "" && destination.Info.FIFO && !t.source.FIFO && destination.Group == "" {
		return nil, backend.Errorf(backend.Invalid, "%s is FIFO and needs a group for each message, and %s is not", queue, t.source.Name).
			WithHint("--group names the group for messages that have none")
	}
	if t.source.FIFO && !destination.Info.FIFO && backend.FeaturesOf(conn).Unordered {
		t.plan.Warnings = append(t.plan.Warnings, queue+" is not FIFO, and may not deliver the messages in order.")
	}
	t.plan.Targets = append(t.plan.Targets, admin.Target{Context: contextName, Object: queue, Danger: backend.Write})
	from := backend.FeaturesOf(t.from)
	readsDescriptors := from.Descriptors && from.Drops.Queue&backend.DescriptorPart == 0
	return destination, t.admitLoss(conn, readsDescriptors && t.spec.Remove)
}

func (t *transferPlan) destinationOptions() transfer.DestinationOptions {
	options := transfer.DestinationOptions{Group: t.call.Args.Text("group"), Ordered: t.source.FIFO, Tally: t.spec.Tally}
	if t.received {
		options.Salt = rand.Text() // a message whose hold ran out comes again, under its id
	}
	if t.spec.DestinationRemoves {
		options.From = t.source.Name
	}
	return options
}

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

// finish completes the plan: it runs the job and shows the counts.
func (t *transferPlan) finish(effect string) admin.Plan {
	t.setEffect(effect)
	t.plan.Source = &admin.Target{Context: t.call.Context, Object: t.source.Name}
	t.plan.Run = func(ctx context.Context) error {
		defer kit.CloseBin(t.call, t.bin)
		return t.show(t.run(ctx))
	}
	if t.call.Args.Has(idsParam.Name) {
		t.noteRemovals()
	}
	return t.plan
}

// noteRemovals lets the plan tell which messages went, where some stay.
func (t *transferPlan) noteRemovals() {
	var mu sync.Mutex
	var ids []string
	t.spec.OnRemoved = func(messages []backend.Message) {
		mu.Lock()
		defer mu.Unlock()
		for i := range messages {
			ids = append(ids, messages[i].ID)
		}
	}
	t.plan.Removed = func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(ids)
	}
}

// run runs the job with a progress bar. Ids that were asked for and not found are an error.
func (t *transferPlan) run(ctx context.Context) (transfer.Counts, error) {
	total := t.total
	if t.spec.Limit > 0 && t.spec.Match == nil {
		total.N = min(total.N, int64(t.spec.Limit))
	}
	t.spec.Progress = func(counts transfer.Counts) {
		t.call.Output.Progress(admin.Progress{Done: counts.Read, Total: total, Text: counts.String()})
	}
	t.filter.Misses.Reset()
	counts, err := transfer.Run(ctx, t.spec)
	err = t.tellOfUnreadable(counts, err)
	counts.Undecoded, counts.Unanswered = t.filter.Misses.Counts()
	counts.Rewritten = t.rewritten
	note, missed := t.filter.Misses.Outcome()
	if note != "" {
		t.call.Output.Note(note)
	} else if missed != nil && err != nil {
		t.call.Output.Note(backend.Tell(missed))
	}
	err = cmp.Or(err, missed)
	if found := counts.Read - counts.Skipped; err == nil && !t.takesSome && t.spec.Match != nil && t.call.Args.Has("id") && found < int64(t.spec.Limit) {
		kind := backend.Partial
		if found == 0 {
			kind = backend.NotFound
		}
		err = backend.Errorf(kind, "%d of the chosen messages are not on %s", int64(t.spec.Limit)-found, t.source.Name)
	}
	counts.Read, counts.Sent, counts.Deleted = counts.Read+t.done.Read, counts.Sent+t.done.Sent, counts.Deleted+t.done.Deleted
	if err != nil && t.done.Sent > 0 && backend.KindOf(err) != backend.Unknown {
		failure := backend.Describe(err)
		failure.Kind, err = backend.Partial, failure
	}
	return counts, err
}

// show reports the counts, unless the transfer failed before it read anything.
func (t *transferPlan) show(counts transfer.Counts, err error) error {
	if err != nil && counts.Read == 0 && backend.KindOf(err) != backend.Partial {
		return err
	}
	t.call.Report(counts.String())
	return cmp.Or(err, t.call.Show(kit.CountsResult(counts)))
}

func withParams(first []admin.Param, more ...admin.Param) []admin.Param {
	return slices.Concat(first, choosingParams, more)
}
