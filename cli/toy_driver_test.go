package cli

import (
	"context"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
	"qdesk/ui"
	"qdesk/ui/uitest"
	"qdesk/views"
)

// toy is a whole driver: a system with one queue, which is named after the file in its one settings key.
type toy struct {
	Crate backend.Path `yaml:"crate"`
	*toyQueue
}

type toyQueue struct {
	mu       sync.Mutex
	messages []backend.Message
}

func toyDriver(queue *toyQueue) backend.Driver {
	return backend.Driver{
		Type:        "toy",
		NewSettings: func() backend.Settings { return &toy{toyQueue: queue} },
		CommonKeys:  []backend.CommonKey{{Name: "crate", Help: "where the toys are"}},
	}
}

func (*toy) Validate() error                                            { return nil }
func (*toy) Close() error                                               { return nil }
func (y *toy) Address() string                                          { return string(y.Crate) }
func (y *toy) Open(context.Context, *slog.Logger) (backend.Conn, error) { return y, nil }

func (y *toy) stored() []backend.Message {
	y.mu.Lock()
	defer y.mu.Unlock()
	return slices.Clone(y.messages)
}

func (y *toy) InquireQueue(context.Context, string) (backend.Queue, error) {
	return backend.Queue{Name: filepath.Base(string(y.Crate)), Depth: backend.CountOf(len(y.stored()))}, nil
}

func (y *toy) ListQueues(ctx context.Context) ([]backend.Queue, error) {
	queue, err := y.InquireQueue(ctx, "")
	return []backend.Queue{queue}, err
}

func (y *toy) Send(_ context.Context, _ string, messages []backend.Message) ([]backend.Sent, error) {
	y.mu.Lock()
	defer y.mu.Unlock()
	y.messages = append(y.messages, messages...)
	return make([]backend.Sent, len(messages)), nil
}

func (y *toy) Browse(context.Context, string) iter.Seq2[backend.Message, error] {
	return func(yield func(backend.Message, error) bool) {
		for _, message := range y.stored() {
			if !yield(message, nil) {
				return
			}
		}
	}
}

func TestAToyDriverWorksOnTheCommandLine(t *testing.T) {
	service := awstest.Start(t)
	service.CreateQueue("orders", nil)
	check(t, os.WriteFile(newHome(t), []byte("contexts:\n  cloud: "+service.SettingsYAML()+"\n"), 0o600))
	crate, err := filepath.Abs("bricks")
	check(t, err)
	drivers := append(all.Drivers(), toyDriver(&toyQueue{}))
	for _, step := range [][2]string{
		{"context add --help", "toy: where the toys are"},
		{"context add play --type toy --crate bricks", "added play"},
		{"context list", crate},
		{"queue list -c play", "bricks"},
		{"queue put orders kite -c cloud", ""},
		{"queue move orders bricks -c cloud --to-context play --yes", ""},
		{"queue browse bricks -c play", "kite"},
	} {
		var out strings.Builder
		in := &invocation{terminal: terminal{stdout: &out, stderr: &out}, drivers: drivers, actions: actions.Table(drivers), caller: admin.LocalCaller()}
		if code := in.execute(t.Context(), strings.Fields(step[0])); code != 0 || !strings.Contains(out.String(), step[1]) {
			t.Fatalf("%s: want %q, got exit %d and:\n%s", step[0], step[1], code, &out)
		}
	}
	if left := service.Bodies("orders"); len(left) > 0 {
		t.Errorf("the move left %q", left)
	}
}

func TestAToyDriverIsOfferedByTheConsole(t *testing.T) {
	drivers := append(all.Drivers(), toyDriver(&toyQueue{}))
	settings, err := config.Load(config.InHome(filepath.Dir(newHome(t))), drivers)
	check(t, err)
	settings.Contexts[0].Connection = &toy{Crate: "marbles", toyQueue: &toyQueue{}} // in place of an engine
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(drivers)})
	t.Cleanup(func() { check(t, core.Close()) })
	console := uitest.Start(t, ui.Size{Width: 80, Height: 24}, func(ctx context.Context, terminal ui.Terminal) error {
		return views.Run(ctx, views.Options{
			Core: core, Caller: admin.LocalCaller(),
			Input: terminal.Input, Output: terminal.Output, Environ: terminal.Environ, Resizes: terminal.Resizes,
		})
	})
	console.WaitFor("q")
	console.Press("2")
	console.WaitFor("marbles")
	console.Command("context add")
	console.WaitFor("name*")
	console.Type("play\t")
	console.Press("left")
	console.WaitFor("‹ toy ›", "crate")
	console.Type("\tbricks")
	console.Press("enter")
	console.WaitFor("added play", "bricks")
}
