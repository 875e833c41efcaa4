package views

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
	"qdesk/ui"
	"qdesk/ui/uitest"
)

var standard = ui.Size{Width: 80, Height: 24}

// world is a core on a real engine.
type world struct {
	t      testing.TB
	core   *admin.Core
	caller admin.Caller
}

// newWorld lets a test add contexts or actions before the core is made.
func newWorld(t testing.TB, changes ...func(*admin.Options)) world {
	t.Helper()
	settings, err := config.Parse(strings.NewReader("embedded_engine: {fsync: false}"), config.InHome(natstest.Dir(t)), all.Drivers())
	check(t, err)
	server, err := engine.Start(settings.EngineConfig())
	check(t, err)
	options := admin.Options{Settings: settings, Actions: actions.Table(all.Drivers())}
	for _, change := range changes {
		change(&options)
	}
	core := admin.New(options)
	t.Cleanup(func() { check(t, errors.Join(core.Close(), server.Close())) })
	return world{t, core, admin.LocalCaller()}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open starts a console and goes to Queues, where most stories begin.
func (w world) open(size ui.Size, environ ...string) *uitest.Console {
	w.t.Helper()
	console := w.start(size, environ...)
	console.Press("2")
	console.WaitFor("Queues (")
	return console
}

// start leaves a new console on its first screen.
func (w world) start(size ui.Size, environ ...string) *uitest.Console {
	w.t.Helper()
	console := uitest.Start(w.t, size, func(ctx context.Context, terminal ui.Terminal) error {
		return Run(ctx, Options{
			Core: w.core, Caller: w.caller,
			Input: terminal.Input, Output: terminal.Output, Environ: terminal.Environ, Resizes: terminal.Resizes,
		})
	}, environ...)
	console.WaitFor("q")
	return console
}

func engineAs[T any](w world) T {
	w.t.Helper()
	capability, err := admin.EngineAs[T](w.t.Context(), w.core)
	check(w.t, err)
	return capability
}

// queue makes a local queue that holds the bodies.
func (w world) queue(name string, bodies ...string) {
	w.t.Helper()
	_, err := engineAs[backend.QueueAdmin](w).CreateQueue(w.t.Context(), name, nil)
	check(w.t, err)
	for _, body := range bodies {
		sent, err := engineAs[backend.Sender](w).Send(w.t.Context(), name, []backend.Message{{Body: []byte(body)}})
		check(w.t, err)
		check(w.t, sent[0].Err)
	}
}

// expectBodies asks the engine itself what a queue holds.
func (w world) expectBodies(queue string, want ...string) {
	w.t.Helper()
	var bodies []string
	for message, err := range engineAs[backend.Browser](w).Browse(w.t.Context(), queue) {
		check(w.t, err)
		bodies = append(bodies, string(message.Body))
	}
	if !slices.Equal(bodies, want) {
		w.t.Fatalf("%s holds %q, want %q", queue, bodies, want)
	}
}

func (w world) log(entries ...backend.Entry) {
	w.t.Helper()
	check(w.t, engineAs[store.LogStore](w).AppendLog(w.t.Context(), entries))
}

// remote is a context whose answers a test controls. It can only list queues.
type remote struct {
	mu     sync.Mutex
	queues []backend.Queue
	err    error
	// hangs never answers at all.
	hangs bool
}

func (r *remote) as(name string) func(*admin.Options) {
	return func(options *admin.Options) {
		options.Settings.Contexts = append(options.Settings.Contexts, config.Context{Name: name, Type: "test", Connection: r})
	}
}

func (*remote) Validate() error { return nil }
func (*remote) Address() string { return "nowhere" }
func (*remote) Close() error    { return nil }

func (r *remote) Open(context.Context, *slog.Logger) (backend.Conn, error) { return r, nil }

func (r *remote) ListQueues(ctx context.Context) ([]backend.Queue, error) {
	if r.hangs {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.queues), r.err
}

func (r *remote) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
}

func withUI(settings config.UI) func(*admin.Options) {
	return func(options *admin.Options) { options.Settings.UI = settings }
}

func (r *remote) hold(names ...string) *remote {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queues = nil
	for _, name := range names {
		r.queues = append(r.queues, backend.Queue{Name: name})
	}
	return r
}

func waitForOutput(console *uitest.Console, text string) {
	console.WaitUntil("to be sent "+text, func(string) bool { return strings.Contains(console.Output(), text) })
}

// withContext adds a context from its settings, as a YAML mapping on one line.
func withContext(t testing.TB, name, mapping string) func(*admin.Options) {
	t.Helper()
	settings, err := config.Parse(strings.NewReader("contexts:\n  "+name+": "+mapping), config.InHome(t.TempDir()), all.Drivers())
	check(t, err)
	return func(options *admin.Options) {
		options.Settings.Contexts = append(options.Settings.Contexts, settings.Contexts[1])
	}
}
