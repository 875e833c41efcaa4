package topics

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/codec/subject"
)

const (
	atOnce             = "max"
	minSpeed, maxSpeed = 0.001, 1e6
	// A plan names a few subjects, and counts many.
	namedSubjects, countedSubjects = 8, 10_000
	// notedLag is how far behind its pace a replay may fall without a word.
	notedLag = 250 * time.Millisecond
	// longestOffset keeps a damaged time from overflowing a duration.
	longestOffset = 100 * 365 * 24 * time.Hour
)

var topicReplay = &admin.Action{
	Command: "topic replay", Group: admin.Exchange, Label: "replay", Key: "L", On: onTopic, Creates: true,
	Summary: "Publish a recording again, in its order and at its pace",
	Help:    "The whole file is checked before anything is sent. --dry-run gives the count, the subjects and how long it will take.",
	Examples: []string{
		"topic replay orders.jsonl --dry-run",
		"topic replay orders.jsonl --speed 10 --map ORDERS=TEST.ORDERS --grep refund",
	},
	Params: slices.Concat([]admin.Param{
		{
			Name: "file", Type: admin.InputFile, Positional: true, Required: true,
			Help: "a file of topic record; - is standard input",
		},
		{Name: "speed", Role: admin.Pace, Default: "1", Help: "a factor, such as 10 or 0.5; " + atOnce + " sends at once"},
		{Name: "subject", Type: admin.TopicName, Help: "send every message on this subject"},
		{
			Name: "map", Repeated: true,
			Help: "FROM=TO: replace the first elements of a subject; what no --map takes is left out",
		},
		{Name: "no-reply", Type: admin.Bool, Advanced: true, Help: "leave out the reply subjects"},
		{
			Name: "reserved", Type: admin.Bool, Advanced: true,
			Help: "also send what came on the system's own subjects, such as _INBOX.>",
		},
	}, kit.FilterParams, []admin.Param{admin.AsParam}),
	Streams:   true,
	Available: admin.Needs[backend.Publisher]("publish"),
	Plan:      planTopicReplay,
}

// replay is a recording on its way back to a system.
type replay struct {
	chooser
	route
	publisher backend.Publisher
	file      *recording
	// speed is 0 for at once.
	speed float64

	// sends has the verdict on each message of the file.
	sends    []bool
	total    int
	subjects map[string]int
	length   time.Duration
	// dropped are the parts of messages that the system cannot carry.
	dropped                         backend.Parts
	withheld, unmapped, withReplies int
}

// replayed is the result of a replay.
type replayed struct {
	Sent    int    `json:"sent"`
	LeftOut int    `json:"left_out"`
	Summary string `json:"summary"`
}

func planTopicReplay(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	r, err := newReplay(ctx, call)
	if err == nil {
		err = r.check(ctx)
	}
	if err != nil {
		return admin.Plan{}, err
	}
	warnings, err := r.warnings()
	names := slices.SortedFunc(maps.Keys(r.subjects), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.subjects[b], r.subjects[a]), cmp.Compare(a, b))
	})
	object := admin.Plural(len(names), "subject")
	if len(names) == 1 {
		object = names[0]
	}
	return admin.Plan{
		Targets: call.Target(object, backend.Write), Effect: r.effect(names), Warnings: warnings, Ask: r.dropped != 0,
		Messages: backend.CountOf(r.total), Filter: kit.FilterWords(call.Args),
		Run: r.run,
	}, err
}

func newReplay(ctx context.Context, call *admin.Call) (r *replay, err error) {
	r = &replay{subjects: map[string]int{}}
	if text := call.Args.Text("speed"); !strings.EqualFold(text, atOnce) {
		r.speed, err = strconv.ParseFloat(strings.TrimSuffix(text, "x"), 64)
		if inRange := r.speed >= minSpeed && r.speed <= maxSpeed; err != nil || !inRange {
			return nil, backend.Errorf(backend.Invalid, "--speed must be %s, or a factor from %g to %.0f, not %q", atOnce,
				minSpeed, maxSpeed, text)
		}
	}
	if err := kit.RefuseEmptyFilter(call.Args); err != nil {
		return nil, err
	}
	if r.chooser, err = newChooser(call); err != nil {
		return nil, err
	}
	if r.route, err = newRoute(call.Args); err != nil {
		return nil, err
	}
	if r.publisher, err = admin.Capability[backend.Publisher](ctx, call, "publish"); err != nil {
		return nil, err
	}
	// Someone who may not publish is refused before a whole file is read for them.
	if err := call.Core.Permit(call.Caller, call.Target("topics", backend.Write)[0]); err != nil {
		return nil, err
	}
	r.file, err = openRecording(call, call.Args.Text("file"))
	return r, err
}

// check reads the whole file, and decides on each message.
func (r *replay) check(ctx context.Context) error {
	pace := schedule{speed: r.speed}
	for message, err := range r.file.messages(ctx) {
		if err != nil {
			return err
		}
		sends, err := r.admit(message)
		if err != nil {
			return fmt.Errorf("%s: message %d: %w", r.file.name, len(r.sends)+1, err)
		}
		r.sends = append(r.sends, sends)
		if sends {
			r.total, r.length = r.total+1, pace.offset(message)
		}
	}
	return nil
}

func (r *replay) admit(message backend.Message) (bool, error) {
	recorded := subjectOf(message)
	on, isMapped := r.subjectFor(recorded)
	switch {
	case recorded == "" && r.only == "":
		return false, backend.Errorf(backend.Invalid, "it has no subject").
			WithHint("give --subject for a dump that is no recording")
	case r.withholds(recorded):
		r.withheld++
		return false, nil
	case !isMapped:
		r.unmapped++
		return false, nil
	}
	if chosen, err := r.chooses(message, len(r.sends)+1); !chosen || err != nil {
		return false, err
	}
	message = r.outgoing(message)
	err := backend.AsInvalid(subject.ValidateLiteral(on))
	if checker, checks := r.publisher.(backend.PublishChecker); checks {
		err = checker.CheckPublish(on, message)
	}
	if r.subjects[on] > 0 || len(r.subjects) < countedSubjects {
		r.subjects[on]++
	}
	if message.Details.Get(backend.ReplyDetail).Known() {
		r.withReplies++
	}
	r.dropped |= message.Parts() & backend.FeaturesOf(r.publisher).Drops.Topic
	return true, err
}

// outgoing is a message without what the recorder added.
func (r *replay) outgoing(message backend.Message) backend.Message {
	message.Details = message.Details.Without(backend.TopicDetail, arrivedDetail)
	if r.call.Args.Bool("no-reply") {
		message.Details = message.Details.Without(backend.ReplyDetail)
	}
	return message
}

func (r *replay) warnings() ([]string, error) {
	warnings := r.file.flaws(len(r.sends))
	for _, kind := range []struct {
		count  int
		format string
	}{
		{r.withheld, "Left out: %s on the system's own subjects, such as _RV.> and _INBOX.>; --reserved sends them."},
		{r.unmapped, "Left out: %s whose subject no --map takes."},
		{r.withReplies, "Listeners may answer %s on the recorded reply subject; --no-reply leaves that out."},
	} {
		if kind.count > 0 {
			warnings = append(warnings, fmt.Sprintf(kind.format, admin.Plural(kind.count, "message")))
		}
	}
	if r.dropped != 0 {
		warnings = append(warnings,
			fmt.Sprintf("Messages lose their %s: %s.", r.dropped, backend.FeaturesOf(r.publisher).Drops.Why))
	}
	// The misses' own words may quote a body, and warnings are audited.
	note, err := r.Misses.Outcome()
	if note != "" {
		warnings = append(warnings, "Left out: "+r.Misses.Summary()+".")
	}
	return warnings, err
}

func (r *replay) effect(subjects []string) string {
	pace := "at once"
	if r.speed > 0 {
		pace = "over " + roundedDuration(r.length)
	}
	effect := fmt.Sprintf("publish %s %s", kit.Where(r.call, admin.Plural(r.total, "message")+" of "+r.file.name), pace)
	var named []string
	for _, name := range subjects[:min(len(subjects), namedSubjects)] {
		named = append(named, fmt.Sprintf("%s (%d)", name, r.subjects[name]))
	}
	switch more := len(subjects) - len(named); {
	case len(subjects) == 0:
		return effect
	case len(subjects) == countedSubjects:
		named = append(named, fmt.Sprintf("and at least %d more", more))
	case more > 0:
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return effect + ", on " + strings.Join(named, ", ")
}

func roundedDuration(d time.Duration) string {
	if d < time.Minute {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func (r *replay) run(ctx context.Context) error {
	if err := r.file.checkUnchanged(); err != nil {
		return err
	}
	began := time.Now()
	sent, lag, err := r.send(ctx)
	summary := fmt.Sprintf("replayed %s in %s", admin.Plural(sent, "message"), roundedDuration(time.Since(began)))
	r.call.Report(summary)
	if r.speed > 0 && lag > notedLag {
		r.call.Notef("the system took messages more slowly than the pace: they went up to %s late", roundedDuration(lag))
	}
	if err == nil {
		return r.call.Show(admin.Object(replayed{Sent: sent, LeftOut: len(r.sends) - r.total, Summary: summary}))
	}
	failure := backend.Describe(fmt.Errorf("stopped after %d of %s: %w", sent, admin.Plural(r.total, "message"), err))
	if sent > 0 && failure.Kind != backend.Unknown {
		failure.Kind = backend.Partial
	}
	return failure
}

// send times every message from the start, so that no delay adds to the next.
func (r *replay) send(ctx context.Context) (sent int, lag time.Duration, _ error) {
	pace, progress := schedule{speed: r.speed}, meter{call: r.call, verb: "sent", total: r.total}
	var start time.Time
	var repeated int64
	defer func() { kit.NoteRepeats(r.call, repeated) }()
	verdicts := r.sends
	for message, err := range r.file.messages(ctx) {
		if err != nil || sent == r.total {
			return sent, lag, err
		}
		sends := verdicts[0]
		verdicts = verdicts[1:]
		if !sends {
			continue
		}
		if sent == 0 {
			start = time.Now()
		}
		wait := time.Until(start.Add(pace.offset(message)))
		lag = max(lag, -wait)
		if wait > 0 {
			if err := backend.Pause(ctx, wait); err != nil {
				return sent, lag, err
			}
		}
		outcome := r.publish(ctx, message)
		if outcome.Err != nil {
			return sent, lag, outcome.Err
		}
		if outcome.Repeated {
			repeated++
		}
		sent++
		progress.show(sent)
	}
	return sent, lag, nil
}

// publish lets a message that is under way arrive despite an interrupt, so that the count is exact.
func (r *replay) publish(ctx context.Context, message backend.Message) backend.Sent {
	on, _ := r.subjectFor(subjectOf(message))
	ctx, cancel := backend.Finishing(ctx, admin.DefaultTimeout)
	defer cancel()
	return backend.Publish(ctx, r.publisher, on, r.outgoing(message))
}

// schedule turns the times of a file's messages, in order, into offsets from the first.
type schedule struct {
	speed         float64
	first, latest time.Time
}

// offset never goes back: a message with an earlier time, or none, follows the one before it.
func (s *schedule) offset(message backend.Message) time.Duration {
	at, err := time.Parse(time.RFC3339Nano, message.Details.Get(arrivedDetail).String())
	if err != nil {
		at = message.SentAt
	}
	if s.first.IsZero() {
		s.first = at
	}
	if at.After(s.latest) {
		s.latest = at
	}
	if s.speed == 0 {
		return 0
	}
	return time.Duration(min(float64(s.latest.Sub(s.first))/s.speed, float64(longestOffset)))
}
