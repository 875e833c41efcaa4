// Package find is the action that looks for a message everywhere: on queues, in the trash, in ledgers and in dumps.
package find

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/backend/mqmsg"
	"qdesk/messages/content"
	"qdesk/messages/search"
	"qdesk/messages/transfer"
)

const (
	// placesAtOnce is how many places are read at the same time.
	placesAtOnce = 32
	// mostMatchBytes bounds the matches, which are kept until they can be put in order.
	mostMatchBytes = 256 << 20
)

var (
	queuesParam = admin.Param{
		Name: "queues", Type: admin.QueueName, Repeated: true,
		Help: "only the queues that match this pattern, such as 'orders*', and what was removed from them",
	}
	consentParam = admin.Param{
		Name: "receive-all", Role: admin.Consent, Type: admin.Bool,
		Help: "also look at queues where a look needs consent; --yes does too",
	}
)

// Action is find.
var Action = &admin.Action{
	Command: "find", Group: admin.Inspect, Label: "find a message", Look: true, Global: true, Streams: true,
	Summary: "Search every queue, the trash and the ledgers for a message",
	Help: "TEXT is looked for in decoded bodies, attributes and ids; in lower case it matches any case. " +
		"Nothing is taken, and what could not be read is listed.\n" +
		"The exit code is 0 with a match, 3 with none, and 7 with none if something was skipped.",
	Examples: []string{
		"find ORD-4711 -c prod",
		"find ORD-4711 --all-contexts --queues 'orders*' -o json",
		"find --jq '.customer == 7'",
	},
	Params: slices.Concat([]admin.Param{
		{
			Name: "text", Role: admin.Search, Type: admin.Content, Positional: true,
			Help: "the text to find, such as an order's number",
		},
		queuesParam, {Name: kit.AllContextsParam.Name, Type: admin.Bool, Help: "search every context, not just one"},
		consentParam,
	}, kit.FilterParams, []admin.Param{
		{
			Name: "limit", Role: admin.Limit, Type: admin.Int, Default: "1000", Min: 1, Max: 100_000, Advanced: true,
			Help: "stop after that many matches",
		},
		admin.AsParam, admin.DecodeParam, kit.FromFileParam,
	}),
	Plan: plan,
}

// Kind is a kind of place.
type Kind string

// The kinds.
const (
	InQueue  Kind = "queue"
	InTrash  Kind = "trash"
	InLedger Kind = "ledger"
	InFile   Kind = "file"
)

// Where is a place: a queue's name, or the trash entry, the ledger's node or the file.
type Where struct {
	Context backend.OptionalText `json:"context"`
	Kind    Kind                 `json:"kind"`
	Place   string               `json:"place"`
}

// Removal is what qdesk did to a message that is in the trash.
type Removal struct {
	Time   time.Time `json:"time"`
	User   string    `json:"user"`
	Action string    `json:"action"`
	From   string    `json:"from"`
	// RestoredTo is where the entry was last restored.
	RestoredTo backend.OptionalText `json:"restored_to"`
}

// Match is a message, and where it was found.
type Match struct {
	Where
	Message backend.Message `json:"-"`
	Removed *Removal        `json:"removed"`
	// Reader is how its place's bodies are read.
	Reader content.Reader `json:"-"`
}

// Skip is a place that was not read, or not all of it.
type Skip struct {
	Where
	Reason string `json:"reason"`
	// NeedsConsent says that nothing else keeps it from being read.
	NeedsConsent bool `json:"-"`
}

// Skips are all the places skipped so far. A console is shown them at the start and at the end.
type Skips []Skip

// place is somewhere to look.
type place struct {
	Where
	reader  content.Reader
	removed *Removal
	open    func(context.Context) (transfer.Source, error)
}

// finding is one run.
type finding struct {
	call   *admin.Call
	filter *kit.Filter
	text   *search.Query
	places []place

	mu      sync.Mutex
	matches []Match
	bytes   int
	skipped []Skip
	// badFile is why the dump that was named cannot be read.
	badFile error
	// searched counts the places that were read whole, or were empty.
	searched, read int64
}

func plan(ctx context.Context, call *admin.Call) (_ admin.Plan, err error) {
	f := &finding{call: call}
	if f.filter, err = kit.NewFilter(call.Args); err != nil {
		return admin.Plan{}, err
	}
	text := call.Args.Text("text")
	if text == "" && f.filter.ChoosesAll() {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "there is nothing to find").WithHint("give TEXT, --jq or --grep")
	}
	pattern := regexp.QuoteMeta(text)
	if text == strings.ToLower(text) && text != strings.ToUpper(text) {
		pattern = "(?i)" + pattern
	}
	if f.text, err = search.Compile(pattern, ""); err != nil {
		return admin.Plan{}, err
	}
	plan, err := f.survey(ctx)
	plan.Run = f.run
	return plan, err
}

func (f *finding) run(ctx context.Context) error {
	if err := cmp.Or(f.showNew(nil), f.showSkips()); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(placesAtOnce)
	var done int64
	for _, p := range f.places {
		group.Go(func() error {
			counts, err := f.search(ctx, p)
			f.mu.Lock()
			defer f.mu.Unlock()
			f.read, done = f.read+counts.Read, done+1
			if err == nil {
				f.searched++
			} else {
				if p.Kind == InFile && backend.KindOf(err) == backend.Invalid {
					f.badFile = err
				}
				f.skipped = append(f.skipped, Skip{Where: p.Where, Reason: backend.Tell(err)})
			}
			f.call.Output.Progress(admin.Progress{
				Done: done, Total: backend.CountOf(len(f.places)), Text: admin.Plural(len(f.matches), "match"),
			})
			return nil
		})
	}
	_ = group.Wait() // a place that fails is skipped
	return f.report(ctx)
}

var errEnough = backend.Errorf(backend.Partial, "the search stopped at its limit of matches")

// search reads one place. An error says why not all of it was searched.
func (f *finding) search(ctx context.Context, p place) (transfer.Counts, error) {
	if err := cmp.Or(ctx.Err(), f.add(p, nil)); err != nil {
		return transfer.Counts{}, err
	}
	source, err := p.open(ctx)
	if err != nil {
		return transfer.Counts{}, err
	}
	filter, unread := *f.filter, &search.Misses{}
	filter.Misses = &search.Misses{}
	var unreadable atomic.Pointer[backend.Error]
	counts, err := transfer.Run(ctx, transfer.Spec{
		Source: source, TakesUnreadable: true,
		Match: func(message backend.Message) (found bool, err error) {
			body := p.reader.Read(message)
			if found = slices.Contains([]string{message.ID, mqmsg.MsgID(message.ID)}, f.call.Args.Text("text")); !found {
				found, err = f.text.Test(body, unread)
			}
			if !found && message.Unreadable != nil {
				unreadable.Store(backend.Errorf(backend.Partial, "some bodies could not be read: %v", message.Unreadable))
			}
			if !found {
				return false, err
			}
			return filter.Test(body)
		},
		Destination: transfer.DestinationFunc(func(_ context.Context, messages []backend.Message) error {
			return f.add(p, messages)
		}),
	})
	if why := unreadable.Load(); why != nil && err == nil {
		err = why
	}
	return counts, cmp.Or(err, unread.Doubt(), filter.Misses.Doubt())
}

// add takes matches, and returns an error once there is no room for more.
func (f *finding) add(p place, messages []backend.Message) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	isFull := func() bool { return len(f.matches) >= f.call.Args.Int("limit") || f.bytes >= mostMatchBytes }
	known := len(f.matches)
	for _, message := range messages {
		if !isFull() {
			message.Receipt = "" // the look releases it
			f.matches, f.bytes = append(f.matches, Match{p.Where, message, p.removed, p.reader}), f.bytes+message.Size()
		}
	}
	if added := f.matches[known:]; len(added) > 0 {
		if err := f.showNew(added); err != nil {
			return err
		}
	}
	if isFull() && (len(messages) == 0 || len(f.matches)-known < len(messages)) {
		return errEnough
	}
	return nil
}
