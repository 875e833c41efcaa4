package views

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/queues"
	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
	"qdesk/messages/repair"
	"qdesk/themes"
	"qdesk/ui"
)

const (
	// mostPreviewed is how many changed messages have their diff shown.
	mostPreviewed = 3
	// typingPause keeps a trial from starting for each key, and trialInterval is how often a long one reports.
	typingPause, trialInterval = 50 * time.Millisecond, 150 * time.Millisecond
)

// trial is what a change would do to the messages in hand, as far as it has been tried.
type trial struct {
	changed, same, failed, untried int
	// firstFailure and diff are for reading. With no change yet, diff is the first body.
	firstFailure string
	diff         []string
	hasChange    bool
}

// changePreview stands under a form, and follows what is typed there. It reads only the rows in hand.
type changePreview struct {
	console *console
	// always shows it before there is a change.
	always bool
	shown  trial
	// behind says that shown is not of what is typed, and problem why that cannot be tried.
	behind  bool
	problem string
	stop    context.CancelFunc
	// turn lets one trial run at a time.
	turn chan struct{}
}

func (c *console) followChange(form *ui.Form, answer func([]string) (requestDraft, error), always bool) {
	p := &changePreview{console: c, always: always, stop: func() {}, turn: make(chan struct{}, 1)}
	form.Below, form.Closed = p.draw, func() { p.stop() }
	form.Changed = func(values []string) { p.start(answer(values)) }
	form.Changed(form.Values())
}

// start drops any trial under way. What could not be read leaves the last one on the screen.
func (p *changePreview) start(d requestDraft, unreadable error) {
	c := p.console
	p.stop()
	if !d.hasChange() && !p.always {
		p.shown, p.problem = trial{}, ""
		return
	}
	ctx, stop := context.WithCancel(c.ctx)
	p.stop, p.behind = stop, true
	reader := c.core.Reader(content.Place{Context: c.contextOf(d), Queue: d.name(admin.OnQueue)})
	c.shell.Go(func() {
		if backend.Pause(ctx, typingPause) != nil {
			return
		}
		p.turn <- struct{}{}
		defer func() { <-p.turn }()
		change, err := changeOf(d, reader)
		if err = cmp.Or(unreadable, err); err != nil {
			// The expression stands just above, and would push the cause off the line.
			problem := strings.Replace(backend.Tell(err), strconv.Quote(cmp.Or(d.values(admin.Rewrite)...)), "this", 1)
			c.shell.Post(ctx, func() { p.problem = problem })
			return
		}
		try(ctx, change, d.rows, func(t trial) {
			c.shell.Post(ctx, func() { p.shown, p.behind, p.problem = t, false, "" })
		})
	})
}

// changeOf reads bodies as the draft's action will.
func changeOf(d requestDraft, reader content.Reader) (repair.Change, error) {
	change, err := queues.ChangeOf(d.args)
	if name := cmp.Or(d.values(admin.BodyFormat)...); name != "" && err == nil {
		reader.As, err = reader.Named(name)
	}
	change.Reader = reader
	return change, err
}

// try reports now and then, and at its end.
func try(ctx context.Context, change repair.Change, rows []*resultRow, report func(trial)) {
	if change.IsNone() {
		report(trial{diff: firstBody(change.Reader, rows)})
		return
	}
	t, reported := trial{hasChange: true, untried: len(rows)}, time.Now()
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		original := *rows[i].message.Message
		switch changed, err := change.Apply(original); {
		case err != nil:
			t.failed++
			t.firstFailure = cmp.Or(t.firstFailure, "Message "+original.ID+" stays: "+backend.Tell(err))
		case !repair.Differs(original, changed):
			t.same++
		default:
			t.changed++
			if t.changed <= mostPreviewed {
				t.diff = slices.Concat(t.diff, change.Preview(original))
			}
		}
		t.untried--
		if time.Since(reported) > trialInterval {
			report(t)
			reported = time.Now()
		}
	}
	if t.changed == 0 && ctx.Err() == nil {
		t.diff = firstBody(change.Reader, rows)
	}
	report(t)
}

// firstBody shows the names that an expression can use.
func firstBody(reader content.Reader, rows []*resultRow) []string {
	const mostBytes = 8 << 10
	if len(rows) == 0 {
		return nil
	}
	body := reader.Read(*rows[0].message.Message)
	lines := []string{"message " + rows[0].id + ", as jq sees it (" + body.Steps() + "):"}
	view, err := body.Shown()
	if err != nil || body.Format() == content.Binary {
		return append(lines, " it cannot be shown as text")
	}
	text := indented(jsondoc.Respell(view.JSON()))
	for line := range strings.SplitSeq(text[:min(len(text), mostBytes)], "\n") {
		lines = append(lines, " "+line)
	}
	return lines
}

func (t trial) summary() ui.Line {
	if !t.hasChange {
		return ui.Line{ui.Muted("The diff appears here as you type")}
	}
	failures := themes.Muted
	if t.failed > 0 {
		failures = themes.Bad
	}
	line := ui.Line{
		ui.Text(themes.Strong, ui.Grouped(t.changed)+" would change"), ui.Muted(" · " + ui.Grouped(t.same) + " the same · "),
		ui.Text(failures, ui.Grouped(t.failed)+" would fail"),
	}
	if t.untried > 0 {
		line = append(line, ui.Muted(" · "+ui.Grouped(t.untried)+" still to try"))
	}
	return line
}

// draw fills its height, so that the form stands still.
func (p *changePreview) draw(width, height int) []ui.Line {
	t := p.shown
	if !p.always && !t.hasChange {
		return nil
	}
	lines := []ui.Line{t.summary()}
	if p.problem != "" {
		lines[0] = ui.Line{ui.Muted("Not complete: " + p.problem)}
	} else if p.behind && t.hasChange {
		lines[0] = append(lines[0], ui.Muted(" …"))
	}
	if t.firstFailure != "" {
		failure := ui.Wrap(themes.Warn, t.firstFailure, width)
		lines = append(lines, ui.First(failure, 2)...)
	}
	diff := t.diff
	// Where room is short, the lines that change matter most.
	if t.changed > 0 && len(lines)+len(diff) > height {
		diff = slices.DeleteFunc(slices.Clone(diff), func(line string) bool {
			return strings.HasPrefix(line, " ") || strings.HasPrefix(line, "@@")
		})
	}
	for _, line := range diff[:min(len(diff), height)] {
		lines = append(lines, ui.Wrap(diffTone(line), line, width)...)
	}
	return ui.Fill(lines, height)
}
