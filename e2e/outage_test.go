package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/nats"
	"qdesk/backend/rv"
	"qdesk/backend/rv/rvtest"
	"qdesk/messages/trash"
)

const (
	// An action is stopped this long after the outage begins, or after its last request if it only waits.
	outagePatience = 300 * time.Millisecond
	// outageGrace is a fraction of the real one, so that only an action that hangs comes near the promised ten seconds.
	outageGrace = 1200 * time.Millisecond
	promisedEnd = 10 * time.Second
	seeded      = 3
)

var jargon = regexp.MustCompile(`context (deadline|canceled)|operation error|\b(Post|Get|Delete) "|StatusCode|RequestID|attempts, |nats: |\bEOF\b|dial tcp|i/o timeout`)

// brittleSystem starts a server, and returns the settings of a context that reaches it through the breaker, and of one that does not.
type brittleSystem func(t *testing.T, b *breaker) (through, direct string, driver backend.Driver)

func httpDenial(body string) string {
	return fmt.Sprintf("HTTP/1.1 403 Forbidden\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

func proxied(t *testing.T, b *breaker, settings, address, denial string) string {
	address = strings.TrimPrefix(address, "http://")
	return strings.ReplaceAll(settings, address, b.proxy(t, address, denial))
}

var brittleSystems = map[string]brittleSystem{
	"aws": func(t *testing.T, b *breaker) (string, string, backend.Driver) {
		service := awstest.Start(t)
		service.SetMaxWait(20 * time.Millisecond)
		denial := httpDenial(`{"__type":"AccessDenied","message":"not authorized"}`)
		return proxied(t, b, service.SettingsYAML(), service.URL, denial), service.SettingsYAML(), aws.Driver
	},
	"mq over REST": func(t *testing.T, b *breaker) (string, string, backend.Driver) {
		web := resttest.Start(t)
		web.Manager.Must(t, "DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(X)")
		denial := httpDenial(`{"error":[{"msgId":"MQWB0108E","message":"MQWB0108E: not authorized"}]}`)
		return proxied(t, b, web.Settings(), web.URL, denial), web.Settings(), ibmmq.DriverWith(web.Manager.Connect)
	},
	"mq over MQI": func(t *testing.T, b *breaker) (string, string, backend.Driver) {
		web := resttest.Start(t)
		web.Manager.Must(t, "DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(X)")
		settings := fmt.Sprintf(`{type: ibmmq, queue_manager: %s, channel: OPS, connection: "127.0.0.1(1414)"}`, mqtest.Name)
		return settings, web.Settings(), ibmmq.DriverWith(b.connect(web.Manager.Connect))
	},
	"nats": func(t *testing.T, b *breaker) (string, string, backend.Driver) {
		address := startNATS(t)
		settings := fmt.Sprintf(`{type: nats, url: "nats://%s"}`, address)
		return proxied(t, b, settings, address, "-ERR 'Authorization Violation'\r\n"), settings, nats.Driver
	},
	"rendezvous": func(t *testing.T, b *breaker) (string, string, backend.Driver) {
		daemon := rvtest.Start(t)
		address := strings.TrimPrefix(daemon.Address, "tcp:")
		settings := fmt.Sprintf(`{type: rv, daemon: "tcp:%s", service: "7500"}`, address)
		return proxied(t, b, settings, address, ""), settings, rv.Driver
	},
}

func startNATS(t *testing.T) string {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s.Addr().String()
}

// TestEveryActionOutlivesEveryOutage runs each action of the table, with the arguments of its first
// example, against each system while that stalls, denies, drops a reply or goes away. The outage begins
// at the action's first request, and again at a late one. A new action or system needs no new test.
func TestEveryActionOutlivesEveryOutage(t *testing.T) {
	t.Parallel()
	engine := fmt.Sprintf(`{type: nats, url: "nats://%s"}`, startNATS(t))
	// The trials mostly wait, so many more run at once than the flag -parallel would allow.
	var systems sync.WaitGroup
	for name, system := range brittleSystems {
		systems.Go(func() { t.Run(name, func(t *testing.T) { tryEveryAction(t, system, engine) }) })
	}
	systems.Wait()
}

func tryEveryAction(t *testing.T, system brittleSystem, engine string) {
	var trials errgroup.Group
	var reached atomic.Int64
	trials.SetLimit(12)
	for i, action := range actions.Table(all.Drivers()) {
		trials.Go(func() error {
			t.Run(action.Command, func(t *testing.T) {
				if newTrial(t, system, engine, i).run() {
					reached.Add(1)
				}
			})
			return nil
		})
	}
	_ = trials.Wait()
	t.Logf("%d actions reach the system", reached.Load())
	if reached.Load() == 0 {
		t.Error("no action reached the system")
	}
}

// trial is one action on one system.
type trial struct {
	*testing.T
	breaker
	action *admin.Action
	// options make a core whose context `sys` goes through the breaker. The context `direct` of observer does not.
	options  admin.Options
	observer *admin.Core
	home     string
}

func newTrial(t *testing.T, system brittleSystem, engine string, action int) *trial {
	tr := &trial{T: t, home: t.TempDir()}
	tr.arm(healthy, 0)
	through, direct, driver := system(t, &tr.breaker)
	drivers := all.Drivers()
	drivers[slices.IndexFunc(drivers, func(d backend.Driver) bool { return d.Type == driver.Type })] = driver
	// A NATS cluster is the engine too, so that the outage also meets nodes and the log.
	text := fmt.Sprintf("engine: sys\ncontexts:\n  sys: %s\n  direct: %s\n", through, direct)
	if driver.Type != nats.Driver.Type {
		text = fmt.Sprintf("engine: hub\ncontexts:\n  sys: %s\n  direct: %s\n  hub: %s\n", through, direct, engine)
	}
	text += "nodes:\n  n: {kind: output, subject: N, delivery: certified, cm_name: N}\n"
	settings, err := config.Parse(strings.NewReader(text), config.InHome(tr.home), drivers)
	must(t, err)
	table := actions.Table(drivers)
	tr.action = table[action]
	tr.options = admin.Options{Settings: settings, Actions: table, HostsNodes: true, Grace: outageGrace}
	tr.observer = admin.New(tr.options)
	t.Cleanup(func() { tr.arm(healthy, 0); _ = tr.observer.Close() })
	return tr
}

// run reports whether the action reached the system at all.
func (tr *trial) run() bool {
	core := admin.New(tr.options)
	usual := tr.attempt(core, healthy, 0, false)
	_ = core.Close()
	if usual.requests == 0 || usual.kind == backend.Unsupported {
		return false
	}
	for _, o := range []outage{stalls, denies, dropsAReply, goesAway} {
		for i, from := range []int{1, max(2, usual.requests*3/4)} {
			core := admin.New(tr.options)
			tr.judge(fmt.Sprintf("%s, when the server %s from request %d of %d", tr.action.Command, o, from, usual.requests),
				o, usual, tr.attempt(core, o, from, i == 0))
			tr.expectRecovery(core, o, usual)
			_ = core.Close()
		}
	}
	return true
}

// outcome is how one run of the action went.
type outcome struct {
	err      error
	kind     backend.Kind
	requests int
	// before and after are the queues' depths, and late is how long the action went on after it was told to stop.
	before, after [2]int64
	late          time.Duration
	// stopped says that it did not end by itself.
	stopped bool
	// kept counts the messages that the action put in the trash.
	kept int64
}

func (tr *trial) judge(what string, o outage, usual, got outcome) {
	changed := got.after != got.before
	// These kinds say that nothing was done.
	nothingDone := slices.Contains([]backend.Kind{backend.Unreachable, backend.Denied, backend.Invalid, backend.NotFound}, got.kind)
	// These blame the operator's input.
	misleading := slices.Contains([]backend.Kind{backend.Invalid, backend.NotFound, backend.Unsupported}, got.kind)
	switch {
	case got.late > tr.promisedEnd():
		tr.Errorf("%s: it went on for %s", what, got.late)
	case got.err == nil && usual.err == nil && got.after != usual.after && o != dropsAReply && !usual.stopped:
		tr.Errorf("%s: it succeeded with the depths %v, want %v", what, got.after, usual.after)
	case got.err != nil && nothingDone && changed:
		tr.Errorf("%s: the depths went from %v to %v, and it says %s: %v", what, got.before, got.after, got.kind, got.err)
	case misleading && got.kind != usual.kind:
		tr.Errorf("%s: it says %s: %v", what, got.kind, got.err)
	case usual.total() >= seeded && got.total() < seeded:
		tr.Errorf("%s: %d of %d messages are left: %v", what, got.total(), seeded, got.err)
	case got.err != nil && jargon.MatchString(got.err.Error()):
		tr.Errorf("%s: it says: %v", what, got.err)
	case (got.kind == backend.Unreachable || got.kind == backend.Unknown) && !strings.Contains(got.err.Error(), "127.0.0.1"):
		tr.Errorf("%s: it names no host: %v", what, got.err)
	}
}

// promisedEnd is longer for a host of nodes, which take several steps of their own to end.
func (tr *trial) promisedEnd() time.Duration {
	if tr.action.Hosts {
		return 3 * promisedEnd
	}
	return promisedEnd
}

func (o outcome) total() int64 { return max(o.after[0], 0) + max(o.after[1], 0) + o.kept }

// expectRecovery runs the action again on the same connections.
func (tr *trial) expectRecovery(core *admin.Core, o outage, usual outcome) {
	for began := time.Now(); ; time.Sleep(outagePatience) {
		got := tr.attempt(core, healthy, 0, false)
		// A channel is not made anew, so the queue manager may answer that it is in that state already.
		answered := got.kind == backend.Failed && backend.Describe(got.err).VendorCode != "" && got.after == got.before
		// On a busy machine the usual run may have been stopped while it was only slow.
		finished := usual.stopped && !got.stopped && (got.err == nil || got.kind == backend.HasFindings)
		if answered || finished || got.kind == usual.kind && got.after == usual.after {
			return
		}
		if time.Since(began) > 2*promisedEnd {
			tr.Fatalf("%s, after the server %s: %v, with the depths %v; want %q and %v", tr.action.Command, o, got.err, got.after, usual.kind, usual.after)
		}
	}
}

// attempt runs the action on fresh queues. It stops it by a time-out or else an interrupt, once nothing more happens.
func (tr *trial) attempt(core *admin.Core, o outage, from int, timesOut bool) (got outcome) {
	args, queues := tr.prepare()
	got.before, got.kept = tr.depths(queues), -tr.trashed()
	ctx, stop := newStoppable(timesOut)
	done := make(chan error, 1)
	tr.arm(o, from)
	go func() {
		prepared, err := core.Prepare(ctx, admin.Request{
			Action: tr.action, Caller: admin.LocalCaller(), Context: "sys", Args: args,
			Output: silent{}, Stdin: bytes.NewReader(nil), Stdout: io.Discard,
		})
		if err == nil {
			err = prepared.Run(ctx, true)
		}
		done <- err
	}()
	var stopped time.Time
	for began, seen := time.Now(), -1; got.late <= tr.promisedEnd(); {
		select {
		case got.err = <-done:
		case <-time.After(outagePatience):
			quiet := tr.count() == seen && (o != healthy || tr.action.Streams && seen > 0 || time.Since(began) > 5*outagePatience)
			seen = tr.count()
			if !stopped.IsZero() {
				got.late = time.Since(stopped)
			} else if quiet || time.Since(began) > 10*outagePatience && (o != healthy || tr.action.Streams) {
				stopped, got.stopped = time.Now(), true
				stop()
			}
			continue
		}
		break
	}
	got.requests, got.kind = tr.count(), backend.KindOf(got.err)
	tr.arm(healthy, 0)
	stop()
	got.after, got.kept = tr.depths(queues), got.kept+tr.trashed()
	return got
}

// stoppable ends, when told to, as a time-out or an interrupt would end it.
type stoppable struct {
	context.Context
	err error
}

func newStoppable(timesOut bool) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	if timesOut {
		return stoppable{ctx, context.DeadlineExceeded}, cancel
	}
	return ctx, cancel
}

func (s stoppable) Err() error {
	if s.Context.Err() != nil {
		return s.err
	}
	return nil
}

// Value hides the inner context, whose children would take its error.
func (stoppable) Value(any) any { return nil }

type silent struct{}

func (silent) Show(admin.Result) error { return nil }
func (silent) Note(string)             {}
func (silent) Progress(admin.Progress) {}

func direct[T any](tr *trial) (T, bool) {
	conn, err := tr.observer.Conn(tr.Context(), admin.LocalCaller(), "direct")
	must(tr, err)
	capability, has := conn.(T)
	return capability, has
}

var outageRounds atomic.Int64

// prepare makes two queues, the first with messages, and a topic, and puts their names into the action's first example.
func (tr *trial) prepare() (admin.Args, [2]string) {
	round := outageRounds.Add(1)
	queues, topic, id := [2]string{fmt.Sprint("Q", round), fmt.Sprint("R", round)}, fmt.Sprint("T", round), "1"
	if system, has := direct[backend.QueueAdmin](tr); has && tr.action.Command != "queue create" {
		for _, queue := range queues {
			_, err := system.CreateQueue(tr.Context(), queue, nil)
			must(tr, err)
		}
		sender, _ := direct[backend.Sender](tr)
		sent, err := sender.Send(tr.Context(), queues[0], slices.Repeat([]backend.Message{{Body: []byte("m")}}, seeded))
		must(tr, err)
		id = sent[0].ID
	}
	if system, has := direct[backend.TopicAdmin](tr); has {
		_, _ = system.CreateTopic(tr.Context(), topic, nil) // MQ wants a topic string, and publishes without a topic
	}
	args, names := argsOfLine(tr.T, tr.action, tr.action.Examples[0]), queues[:]
	for _, param := range tr.action.Params {
		switch {
		case param.Name == "lossy" && strings.Contains(tr.Name(), "/mq_"):
			args[param.Name] = []string{"true"}
		case !args.Has(param.Name):
		case param.Type == admin.QueueName:
			args[param.Name], names = names[:1], queues[1:]
		case param.Type == admin.TopicName:
			args[param.Name] = []string{topic}
		case param.Name == "name" && tr.action.Command == "context add":
			args[param.Name] = []string{fmt.Sprint("added", round)}
		case param.Type == admin.NodeName:
			args[param.Name] = []string{"n"}
		case param.Type == admin.InputFile, param.Type == admin.OutputFile:
			args[param.Name] = []string{filepath.Join(tr.home, fmt.Sprint("file", round))}
			if param.Type == admin.InputFile {
				must(tr, os.WriteFile(args.Text(param.Name), []byte(`{"body":"loaded"}`), 0o600))
			}
		case param.Name == "id" && strings.HasPrefix(tr.action.Command, "trash"):
			args[param.Name] = []string{tr.trashEntry(queues[1])}
		case param.Name == "id":
			args[param.Name] = []string{id}
		case !param.Positional && !param.Required && tr.action.Command != "queue set" && tr.action.Command != "queue inhibit":
			delete(args, param.Name)
		}
	}
	if tr.action.Command == "queue redrive" {
		args["to"] = queues[1:]
	}
	return args, queues
}

func argsOfLine(t *testing.T, action *admin.Action, line string) admin.Args {
	words, err := admin.SplitWords(line)
	must(t, err)
	if shell := slices.IndexFunc(words, func(word string) bool { return word == "|" || word == "<" || word == ">" }); shell >= 0 {
		words = words[:shell]
	}
	args, flags := admin.Args{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	action.BindFlags(flags, args)
	flags.StringP("context", "c", "", "")
	flags.StringP("output", "o", "", "")
	flags.Bool("dry-run", false, "")
	flags.Bool("yes", false, "")
	_, rest := admin.Table{action}.Find(words)
	must(t, flags.Parse(rest))
	must(t, action.BindWords(flags.Args(), args))
	return args
}

func (tr *trial) trashEntry(queue string) string {
	bin := tr.observer.Trash().Open(trash.QueueOrigin("sys", queue), "queue delete-messages", "")
	must(tr, bin.Keep([]backend.Message{{Body: []byte("trashed")}}), bin.Close())
	return bin.ID()
}

func (tr *trial) trashed() (messages int64) {
	entries, err := tr.observer.Trash().List()
	must(tr, err)
	for _, entry := range entries {
		messages += entry.Messages
	}
	return messages
}

// depths count held messages too. A queue that is not there has -1.
func (tr *trial) depths(queues [2]string) (depths [2]int64) {
	system, has := direct[backend.QueueInquirer](tr)
	for i := 0; has && i < len(queues); i++ {
		queue, err := system.InquireQueue(tr.Context(), queues[i])
		depths[i] = queue.Depth.N + queue.InFlight.N
		if backend.KindOf(err) == backend.NotFound {
			depths[i] = -1
		} else {
			must(tr, err)
		}
	}
	return depths
}
