package topics

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

type silentOutput struct{}

func (silentOutput) Show(admin.Result) error { return nil }
func (silentOutput) Note(string)             {}
func (silentOutput) Progress(admin.Progress) {}

func on(subject, body string) backend.Message {
	return backend.Message{Body: []byte(body), Details: backend.Fields{{Name: backend.TopicDetail, Value: backend.Text(subject)}}}
}

// steadyTail gives a message each second, and has dropped three.
type steadyTail struct{ backend.GapCounter }

func (*steadyTail) Next(ctx context.Context) (backend.Message, error) {
	return on("A", "x"), backend.Pause(ctx, time.Second)
}
func (*steadyTail) Dropped() int64 { return 3 }
func (*steadyTail) Close() error   { return nil }

type slowFile struct{ bytes.Buffer }

func (f *slowFile) Write(line []byte) (int, error) {
	time.Sleep(5 * time.Second)
	return f.Buffer.Write(line)
}

type slowPublisher struct {
	start time.Time
	at    []time.Duration
}

func (p *slowPublisher) Publish(context.Context, string, backend.Message) (string, error) {
	p.at = append(p.at, time.Since(p.start))
	time.Sleep(300 * time.Millisecond)
	return "", nil
}

func TestASlowDiskAndASlowSystemShiftNoTimes(t *testing.T) {
	call := &admin.Call{Request: admin.Request{Output: silentOutput{}, Args: admin.Args{"duration": {"4500ms"}}}, Core: newCore(t)}
	synctest.Test(t, func(t *testing.T) {
		filter, _ := newChooser(call)
		var file slowFile
		summary, err := record(t.Context(), &follower{chooser: filter, finishes: true}, &steadyTail{}, &file)
		if err != nil || summary.Messages != 4 || summary.Dropped != 3 {
			t.Fatalf("recorded %+v, %v", summary, err)
		}

		publisher := &slowPublisher{start: time.Now()}
		r := &replay{chooser: filter, publisher: publisher, speed: 2, subjects: map[string]int{}}
		r.file = &recording{call: call, piped: &file.Buffer, size: int64(file.Len())}
		if err := r.file.read(r.file.scan); err != nil {
			t.Fatal(err)
		}
		if flaws := r.file.flaws(4); len(flaws) != 1 || !strings.Contains(flaws[0], "3 dropped") {
			t.Errorf("the flaws are %q", flaws)
		}
		if err := r.check(t.Context()); err != nil {
			t.Fatal(err)
		}
		const half = 500 * time.Millisecond
		if _, _, err := r.send(t.Context()); err != nil || !slices.Equal(publisher.at, []time.Duration{0, half, 2 * half, 3 * half}) {
			t.Errorf("sent at %v, %v", publisher.at, err)
		}
	})
}

func newCore(t *testing.T) *admin.Core {
	settings, err := config.Parse(strings.NewReader(""), config.InHome(t.TempDir()), nil)
	if err != nil {
		t.Fatal(err)
	}
	core := admin.New(admin.Options{Settings: settings})
	t.Cleanup(func() { _ = core.Close() })
	return core
}

// silentPublisher never answers.
type silentPublisher struct{}

func (silentPublisher) Publish(ctx context.Context, _ string, _ backend.Message) (string, error) {
	<-ctx.Done()
	return "", backend.Errorf(backend.Unknown, "no answer")
}

func TestAnInterruptedReplayEndsWithinTheGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &replay{chooser: chooser{call: &admin.Call{}}, publisher: silentPublisher{}}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		began := time.Now()
		r.publish(ctx, on("A", "x"))
		if waited := time.Since(began); waited == 0 || waited > backend.DefaultGrace {
			t.Errorf("the message under way was given %s", waited)
		}
	})
}
