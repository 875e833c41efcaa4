package nodes

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/codec/subject"
	"qdesk/messages/content"
	"qdesk/messages/dump"
	"qdesk/messages/transfer"
	"qdesk/nodes/certified"
)

// consolePage is how many messages a console reads at a time, unless it is given a limit.
const consolePage = 1000

var (
	matchingParam = admin.Param{
		Name: "subject", Type: admin.TopicName, Role: admin.Names(admin.OnSubject), Positional: true,
		Help: "only the subjects that match; wildcards work",
	}
	heldForParam = admin.Param{
		Name: "listener", Role: admin.Names(admin.OnListener), Help: "only the messages that this listener has not confirmed",
	}
	aloneParam = admin.Param{
		Name: "alone", Type: admin.Bool, Help: "with --listener, only those that no other listener waits for",
	}
	upToParam = admin.Param{
		Name: "up-to", Type: admin.Int, Min: 1, Help: "only the messages up to this sequence number",
	}
	afterParam = admin.Param{
		Name: "after", Role: admin.After, Advanced: true, Help: "start after this sequence number, or after SUBJECT:SEQNO",
	}
	heldFileParam = admin.Param{
		Name: "file", Type: admin.OutputFile, Advanced: true, Help: "dump them to this new file; - is standard output",
	}
)

var ledgerMessages = &admin.Action{
	Command: "ledger messages", Group: admin.Inspect, Label: "messages",
	Key: "enter", On: inLedger, Look: true, Global: true, Streams: true,
	Summary: "List, search or dump the messages that a ledger holds",
	Help: "They come by subject and then by number, and stay in the ledger. It works on a stopped node too.\n" +
		"--up-to shows what expire-messages would drop, and --listener with --alone what remove-listener would.",
	Examples: []string{
		"ledger messages orders-out --jq '.total > 100'", "ledger messages orders-out ORDERS.NEW --listener BILLING --alone",
		"ledger messages orders-out ORDERS.NEW --up-to 1200 --file held.jsonl",
	},
	Params: slices.Concat([]admin.Param{
		nodeParam, matchingParam, heldForParam, aloneParam, upToParam, afterParam,
		{Name: "limit", Role: admin.Limit, Type: admin.Int, Min: 1, Help: "stop after that many messages"},
	}, kit.FilterParams, []admin.Param{admin.AsParam, admin.DecodeParam, heldFileParam}),
	Available: nodeIs(isOutput, isCertified), Plan: planLedgerMessages,
}

// heldLook is one reading of a ledger's messages.
type heldLook struct {
	call   *admin.Call
	filter *kit.Filter
	spec   transfer.Spec

	mu sync.Mutex
	// last is the bookmark of the last message listed, and more says that another follows it.
	last string
	more bool
}

func planLedgerMessages(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	name := call.Args.Text(nodeParam.Name)
	want, err := selectionOf(call.Args)
	if err != nil {
		return admin.Plan{}, err
	}
	filter, err := kit.NewFilter(call.Args)
	if err != nil {
		return admin.Plan{}, err
	}
	client, err := call.Core.Nodes(ctx, call.Caller)
	if err != nil {
		return admin.Plan{}, err
	}
	ledger, err := client.Review(ctx, name, want.Subject)
	if err = cmp.Or(err, checkNames(name, ledger, want)); err != nil {
		return admin.Plan{}, err
	}
	call.Reader.Place = content.Place{Context: config.Local}
	look := &heldLook{
		call: call, filter: filter, spec: transfer.Spec{Limit: call.Args.Int("limit"), Note: call.Output.Note},
	}
	if !filter.ChoosesAll() {
		look.spec.Match = func(message backend.Message) (bool, error) {
			message.ID = bookmarkOf(message) // it has none by which a miss could name it
			return filter.Test(call.Reader.Read(message))
		}
	}
	run := func(ctx context.Context) error {
		look.spec.Source = transfer.FromMessages(client.Held(ctx, name, want))
		if call.Args.Has(heldFileParam.Name) {
			return look.dump(ctx, call.Args.Text(heldFileParam.Name))
		}
		return look.list(ctx)
	}
	return admin.Plan{
		Targets: nodeTarget(describeHeld(name, want), backend.Read), Effect: "read the ledger of " + name,
		Filter: kit.FilterWords(call.Args), Run: run, Rest: look.rest,
	}, nil
}

func selectionOf(args admin.Args) (want certified.Selection, err error) {
	want = certified.Selection{
		Subject: args.Text(matchingParam.Name), Listener: args.Text(heldForParam.Name),
		Alone: args.Bool(aloneParam.Name), Last: uint64(args.Int(upToParam.Name)),
	}
	if want.Alone && want.Listener == "" {
		return want, backend.Errorf(backend.Invalid, "--alone needs --listener")
	}
	if after := args.Text(afterParam.Name); after != "" {
		colon := strings.LastIndex(after, ":")
		want.After.Subject = after[:max(colon, 0)]
		if want.After.Seqno, err = strconv.ParseUint(after[colon+1:], 10, 63); err != nil {
			return want, backend.Errorf(backend.Invalid, "--after %q is neither a sequence number nor SUBJECT:SEQNO", after)
		}
	}
	return want, nil
}

// bookmarkOf names a held message as --after takes it.
func bookmarkOf(message backend.Message) string {
	return message.Details.Get(backend.TopicDetail).String() + ":" + message.Sequence
}

// selectionWords is the command that lists a selection.
func selectionWords(name string, want certified.Selection) []string {
	words := append(strings.Fields(ledgerMessages.Command), name)
	var flags []string
	if want.Listener != "" {
		flags = append(flags, heldForParam.Display(), want.Listener)
	}
	if want.Alone {
		flags = append(flags, aloneParam.Display())
	}
	if want.Last > 0 {
		flags = append(flags, upToParam.Display(), strconv.FormatUint(want.Last, 10))
	}
	switch {
	case want.Subject == "":
		return slices.Concat(words, flags)
	case strings.HasPrefix(want.Subject, "-"):
		return slices.Concat(words, flags, []string{"--", want.Subject})
	}
	return slices.Concat(words, []string{want.Subject}, flags)
}

func describeHeld(name string, want certified.Selection) string {
	words := strings.TrimSpace(name + " " + want.Subject)
	if want.Last > 0 {
		words += " ≤ " + strconv.FormatUint(want.Last, 10)
	}
	if want.Listener != "" {
		words += " for " + want.Listener
	}
	if want.Alone {
		words += " alone"
	}
	return words
}

// checkNames keeps a mistyped name from passing for a backlog that is empty.
func checkNames(name string, ledger certified.Ledger, want certified.Selection) error {
	const hint = "review the ledger to see its subjects and their listeners"
	hasListener := func(row certified.LedgerRow) bool {
		return slices.ContainsFunc(row.Listeners, func(l certified.ListenerRow) bool { return l.Name == want.Listener })
	}
	switch {
	case len(ledger.Rows) == 0 && want.Subject != "" && !subject.HasWildcard(want.Subject):
		return backend.Errorf(backend.NotFound, "the ledger of %s has no subject %s", name, want.Subject).WithHint(hint)
	case want.Listener != "" && !slices.ContainsFunc(ledger.Rows, hasListener):
		return backend.Errorf(backend.NotFound, "%s has no agreement with %s on %s", name, want.Listener,
			cmp.Or(want.Subject, "any subject")).
			WithHint(hint)
	}
	return nil
}

func (l *heldLook) read(ctx context.Context, to transfer.Destination) (transfer.Counts, error) {
	l.spec.Destination, l.spec.SentWord = to, cmp.Or(l.spec.SentWord, "shown")
	l.spec.Progress = func(counts transfer.Counts) {
		l.call.Output.Progress(admin.Progress{Done: counts.Read, Text: counts.String()})
	}
	counts, err := transfer.Run(ctx, l.spec)
	counts.Undecoded, counts.Unanswered = l.filter.Misses.Counts()
	note, missed := l.filter.Misses.Outcome()
	if note != "" {
		l.call.Output.Note(note)
	}
	return counts, cmp.Or(err, missed)
}

func (l *heldLook) dump(ctx context.Context, file string) error {
	l.spec.SentWord = "saved"
	var counts transfer.Counts
	err := l.call.Save(file, func(w io.Writer) error {
		destination, err := dump.Own.To(w, "", nil)
		if err == nil {
			counts, err = l.read(ctx, destination)
		}
		return err
	})
	if err != nil || file == admin.Stdio {
		return err
	}
	return l.call.Show(kit.CountsResult(counts))
}

func (l *heldLook) list(ctx context.Context) error {
	limit := l.spec.Limit
	if l.call.Stdout == nil {
		limit = cmp.Or(limit, consolePage)
	}
	if limit > 0 {
		l.spec.Limit = limit + 1 // the one more tells whether the list is whole
	}
	seqno := admin.Column[backend.Message]{Title: "SEQNO", Cell: func(m backend.Message) string { return m.Sequence }}
	list := kit.MessageList{Call: l.call, Layout: slices.Insert(kit.TailLayout(l.call), 2, seqno)}
	_, err := l.read(ctx, transfer.DestinationFunc(func(_ context.Context, messages []backend.Message) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, message := range messages {
			full := list.CheckRoom()
			l.more = full != nil || limit > 0 && list.Count == limit
			if l.more {
				return full
			}
			list.Add(message)
			l.last = bookmarkOf(message)
			if err := list.ShowPart(); err != nil {
				return err
			}
		}
		return nil
	}))
	if errors.Is(err, kit.ErrListFull) {
		err = nil // it is a short page
	}
	if err != nil && list.Count == 0 && backend.KindOf(err) != backend.Partial {
		return err
	}
	if rest := l.rest(); rest != "" {
		l.call.Notef("the ledger holds more than these %d; %s goes on", list.Count,
			admin.JoinWords([]string{afterParam.Display(), rest}))
	}
	return cmp.Or(list.ShowRest(), err)
}

func (l *heldLook) rest() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.more {
		return ""
	}
	return l.last
}
