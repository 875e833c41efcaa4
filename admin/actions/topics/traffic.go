package topics

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/traffic"
)

const (
	showTraffic   = "show a tree of subjects"
	shortestEvery = 100 * time.Millisecond
	previewBytes  = 200
	// previewTime bounds what one reading spends on the settings' formats, which may run a program for each body.
	previewTime = 200 * time.Millisecond
)

var topicTraffic = &admin.Action{
	Command: "topic traffic", Group: admin.Inspect, Label: "traffic",
	Key: "T", On: onTopic, Creates: true, Look: true, Follows: true,
	Screen: "traffic", ScreenHelp: "Show who is talking: a live tree of subjects",
	Summary:  "Show who is talking: a live tree of subjects, with rates, last messages and listeners",
	Help:     "It shows the tree again and again, with the rates since the time before, until it is stopped.",
	Examples: []string{"topic traffic 'ORDERS.>'", "topic traffic --every 10s --count 1 -o json"},
	Params: []admin.Param{
		{Name: "pattern", Type: admin.TopicName, Positional: true, Default: ">", Help: "the subjects to listen on"},
		{Name: "every", Type: admin.Duration, Default: "2s", Advanced: true, Help: "how often to show the tree"},
		{Name: "count", Type: admin.Int, Min: 1, Advanced: true, Help: "stop after showing it that many times"},
		{Name: "depth", Type: admin.Int, Min: 1, Advanced: true, Help: "show only that many levels under the first row"},
		admin.AsParam,
	},
	Streams:   true,
	Available: admin.Needs[backend.AudienceReader](showTraffic),
	Plan:      planTopicTraffic,
}

// Talker is a row of the tree of subjects.
type Talker struct {
	At time.Time `json:"at"`
	traffic.Row
	LastMessage string `json:"last_message"`
	// Subscribers is the system's own count, and Listeners are those known by name. Only a single subject has them.
	Subscribers backend.Count `json:"subscribers"`
	Listeners   []string      `json:"listeners"`
}

// TrafficLayout is the columns of the tree of subjects.
var TrafficLayout = admin.Layout[Talker]{
	{Title: "SUBJECT", Shrink: 24, Cell: func(t Talker) string {
		name := strings.Repeat("  ", t.Depth) + t.Subject
		if t.Kind == traffic.Folded {
			name += " (others)"
		}
		return name
	}},
	{Title: "MSG/S", Cell: func(t Talker) string { return strconv.FormatFloat(t.MessagesPerSecond, 'f', 1, 64) }},
	{Title: "BYTES/S", Cell: func(t Talker) string { return humanize.IBytes(uint64(math.Ceil(t.BytesPerSecond))) }},
	{Title: "TOTAL", Priority: 3, Cell: func(t Talker) string { return strconv.FormatInt(t.Messages, 10) }},
	{Title: "LISTENERS", Priority: 1, Shrink: 14, Cell: listenersCell},
	{Title: "LAST", Priority: 4, Cell: func(t Talker) string { return t.LastAt.Local().Format(time.TimeOnly) }},
	{Title: "MESSAGE", Priority: 2, Shrink: 16, Cell: func(t Talker) string { return t.LastMessage }},
}

func listenersCell(t Talker) string {
	const most = 3
	if t.Kind != traffic.Subject {
		return ""
	}
	names := strings.Join(t.Listeners[:min(len(t.Listeners), most)], ", ")
	if len(t.Listeners) > most {
		names += ", …"
	}
	return strings.TrimSpace(admin.CountCell(t.Subscribers) + " " + names)
}

func planTopicTraffic(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	if call.Args.Duration("every") < shortestEvery {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "--every must be at least %s", shortestEvery)
	}
	system, err := admin.Capability[backend.AudienceReader](ctx, call, showTraffic)
	if err != nil {
		return admin.Plan{}, err
	}
	pattern := call.Args.Text("pattern")
	effect := "count the messages of " + kit.Where(call, pattern)
	return planListening(ctx, call, pattern, effect, func(ctx context.Context, tail backend.Tail) error {
		// A screen takes its shape from the first result.
		if call.Stdout == nil {
			if err := call.Show(TrafficLayout.List(nil)); err != nil {
				return err
			}
		}
		call.Notef("listening on %s", pattern)
		w := trafficWatch{call: call, tail: tail, tree: traffic.New(time.Now())}
		w.audience = audience{call: call, system: system, pattern: pattern}
		return w.run(ctx)
	})
}

type trafficWatch struct {
	call     *admin.Call
	tail     backend.Tail
	tree     *traffic.Tree
	audience audience
	previews map[*backend.Message]string
	// caveats are those last told.
	caveats string
}

func (w *trafficWatch) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, working := errgroup.WithContext(ctx)
	group.Go(func() error {
		for working.Err() == nil {
			message, err := w.tail.Next(working)
			if err == nil {
				w.tree.Add(subjectOf(message), message.Body, time.Now())
			} else if working.Err() == nil {
				return err
			}
		}
		return nil
	})
	var shown error
	for n, count := 0, w.call.Args.Int("count"); shown == nil && (count == 0 || n < count); n++ {
		if backend.Pause(working, w.call.Args.Duration("every")) != nil {
			break
		}
		shown = w.show(working)
	}
	if ctx.Err() != nil {
		shown = nil
	}
	stop()
	if err := cmp.Or(group.Wait(), shown); err != nil {
		return err
	}
	if loss := backend.LossOf(w.tail); loss != (backend.Loss{}) {
		return backend.Errorf(backend.Partial, "the figures are too low; missed: %s", loss)
	}
	return nil
}

func (w *trafficWatch) show(ctx context.Context) error {
	now := time.Now()
	rows := w.tree.Read(now)
	isFolded := slices.ContainsFunc(rows, func(row traffic.Row) bool { return row.Kind == traffic.Folded })
	if depth := w.call.Args.Int("depth"); depth > 0 {
		rows = slices.DeleteFunc(rows, func(row traffic.Row) bool { return row.Depth > depth })
	}
	talkers := make([]Talker, len(rows))
	for i, row := range rows {
		talkers[i] = Talker{At: now.UTC(), Row: row, Listeners: []string{}}
	}
	w.addPreviews(talkers)
	w.audience.addTo(ctx, talkers)
	if err := ctx.Err(); err != nil {
		return err
	}
	w.tellCaveats(isFolded)
	return w.call.Show(TrafficLayout.List(talkers))
}

// addPreviews reads each last message once.
func (w *trafficWatch) addPreviews(talkers []Talker) {
	began, previews := time.Now(), map[*backend.Message]string{}
	for i, talker := range talkers {
		preview, known := previews[talker.Last]
		if !known {
			preview, known = w.previews[talker.Last]
		}
		if !known {
			reader := w.call.Reader
			if time.Since(began) > previewTime {
				reader = content.Reader{}
			}
			preview = previewOf(reader.Read(*talker.Last), talker.LastBytes)
		}
		previews[talker.Last], talkers[i].LastMessage = preview, preview
	}
	w.previews = previews
}

func previewOf(body *content.Content, size int64) string {
	// Text that was cut may end within a character.
	if start := body.Data[:min(len(body.Data), previewBytes)]; body.Format() == content.Binary && !isText(start) {
		return fmt.Sprintf("(binary, %s)", humanize.IBytes(uint64(max(size, 0))))
	}
	return strings.ToValidUTF8(body.Cell(previewBytes), "")
}

func isText(start []byte) bool {
	return !bytes.Contains(start, []byte{0}) && len(start)-len(bytes.ToValidUTF8(start, nil)) < utf8.UTFMax
}

// tellCaveats makes one note of all that hold, since the console shows only the latest.
func (w *trafficWatch) tellCaveats(isFolded bool) {
	var caveats []string
	if loss := backend.LossOf(w.tail); loss != (backend.Loss{}) {
		caveats = append(caveats, fmt.Sprintf("missed so far: %s", loss))
	}
	if isFolded {
		caveats = append(caveats, "too many subjects: some are folded into (others), and a narrower pattern shows them")
	}
	if err := w.audience.trouble; err != nil {
		caveats = append(caveats, "not all listeners are known: "+err.Error())
	}
	if text := strings.Join(caveats, "; "); text != w.caveats {
		w.caveats = text
		w.call.Notef("%s", cmp.Or(text, "the listeners are known again"))
	}
}
