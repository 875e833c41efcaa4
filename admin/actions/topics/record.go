package topics

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
)

const mostBurst, mostBurstBytes = 256, 1 << 20

var topicRecord = &admin.Action{
	Command: "topic record", Group: admin.Exchange, Label: "record", Key: "D", On: onTopic,
	Summary: "Write a topic's messages to a new dump as they come, with their subjects and times",
	Help: "It ends at --count, at --duration or when it is interrupted, with a last line that counts what was missed. " +
		"If anything was, the exit code is 7.",
	Examples: []string{"topic record 'ORDERS.>' orders.jsonl --duration 10m"},
	Params: slices.Concat([]admin.Param{
		topicParam,
		{Name: "file", Type: admin.OutputFile, Positional: true, Required: true, Help: "the new file; - is standard output"},
		{Name: "duration", Type: admin.Duration, Help: "stop after this long"},
		countParam,
	}, kit.FilterParams, []admin.Param{admin.AsParam}),
	Streams:   true,
	Available: canTail,
	Plan:      planTopicRecord,
}

// recorded is the result of a recording.
type recorded struct {
	File string `json:"file"`
	recordingSummary
}

func planTopicRecord(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	filter, err := newChooser(call)
	if err != nil {
		return admin.Plan{}, err
	}
	if call.Args.Has("duration") && call.Args.Duration("duration") <= 0 {
		return admin.Plan{}, backend.Errorf(backend.Invalid, "--duration must be above 0").
			WithHint("leave it out to record until an interrupt")
	}
	topic, name := call.Args.Text("topic"), call.Args.Text("file")
	effect := fmt.Sprintf("record %s to %s", kit.Where(call, topic), name)
	return planListening(ctx, call, topic, effect, func(ctx context.Context, tail backend.Tail) error {
		f := &follower{chooser: filter, finishes: true}
		result := recorded{File: name}
		err := call.SaveAsItGrows(name, func(file io.Writer) (err error) {
			call.Notef("recording %s", topic)
			result.recordingSummary, err = record(ctx, f, tail, file)
			return err
		})
		if err != nil && result.Messages > 0 {
			return backend.Errorf(backend.Partial, "stopped after %s: %w", admin.Plural(result.Messages, "message"), err)
		}
		if err != nil {
			return err
		}
		summary := "recorded " + admin.Plural(f.taken, "message")
		call.Report(summary)
		if name == admin.Stdio {
			call.Notef("%s", summary)
		} else {
			err = call.Show(admin.Object(result))
		}
		return cmp.Or(err, f.outcome(ctx, "recorded"))
	})
}

// record leaves out the summary if it fails, which is how a reader knows that the file was cut short.
func record(ctx context.Context, f *follower, tail backend.Tail, file io.Writer) (recordingSummary, error) {
	call := f.call
	if duration := call.Args.Duration("duration"); duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, duration)
		defer cancel()
	}
	summary := recordingSummary{Version: recordingVersion, Topic: call.Args.Text("topic"), StartedAt: time.Now().UTC()}
	progress := meter{call: call, verb: "recorded", total: call.Args.Int(countParam.Name)}
	// A burst is written in few calls, each of whole lines.
	var burst []backend.Message
	var burstBytes int
	f.caughtUp = func() error {
		if len(burst) == 0 {
			return nil
		}
		lines, err := backend.DumpLines(burst)
		if err == nil {
			_, err = file.Write(lines)
		}
		if err == nil {
			summary.Messages += len(burst)
			progress.show(summary.Messages)
		}
		burst, burstBytes = nil, 0
		return err
	}
	f.take = func(message backend.Message) error {
		burst, burstBytes = append(burst, message), burstBytes+message.Size()
		if len(burst) < mostBurst && burstBytes < mostBurstBytes {
			return nil
		}
		return f.caughtUp()
	}
	if err := cmp.Or(f.follow(ctx, tail), f.caughtUp()); err != nil {
		return summary, err
	}
	summary.EndedAt = time.Now().UTC()
	summary.Dropped, summary.Gaps, summary.GapCause = f.loss.Dropped, f.loss.Gaps.Count, f.loss.Gaps.Cause
	return summary, summary.writeTo(file)
}

// meter shows progress no more often than a person can read it. A total of 0 is not known.
type meter struct {
	call    *admin.Call
	verb    string
	total   int
	shownAt time.Time
}

func (m *meter) show(done int) {
	if time.Since(m.shownAt) < 100*time.Millisecond {
		return
	}
	m.shownAt = time.Now()
	m.call.Output.Progress(admin.Progress{
		Done: int64(done), Total: backend.Count{N: int64(m.total), Known: m.total > 0},
		Text: admin.Plural(done, "message") + " " + m.verb,
	})
}
