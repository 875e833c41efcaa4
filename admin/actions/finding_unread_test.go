package actions_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/nats/engine"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/rv/rvtest"
	"qdesk/backend/store"
)

func sqsDesk(t *testing.T, queues int) (*desk, *awstest.Server) {
	aws := awstest.Start(t)
	for i := range queues {
		aws.CreateQueue(fmt.Sprintf("q%03d", i), nil)
	}
	return newDesk(t, natstest.Dir(t), "prod", "contexts:\n  prod: "+aws.SettingsYAML("retries: 0")), aws
}

func TestUnreadQueuesOfOneCauseAreOneFinding(t *testing.T) {
	t.Parallel()
	d, aws := sqsDesk(t, 200)
	const id = "prod/unread/queues"
	d.await(id, "")
	aws.Inject(awstest.Always("GetQueueAttributes", awstest.Fail(403, "AccessDenied")))
	d.expect(id)
	if found := d.await(id, "q000, q001, q002, 197 more"); found.Summary != "200 of 200 could not be read" {
		t.Errorf("found %+v", found)
	}
	d.run(backend.HasFindings, "check --severity critical")
	d.run("", "mute", id)
	d.run("", "check")
}

func TestUnreadTopicsAndCountsAreFindings(t *testing.T) {
	t.Parallel()
	for _, op := range []string{"ListTopics", "GetTopicAttributes", "ListSubscriptionsByTopic"} {
		d, aws := sqsDesk(t, 1)
		aws.CreateTopic("news", nil)
		aws.Inject(awstest.Always(op, awstest.Fail(403, "AuthorizationError")))
		d.expect("prod/unread/topics")
		d.await("prod/unread/topics", "topic")
	}
}

func TestAnExpiredLoginIsNotHiddenByOldFigures(t *testing.T) {
	t.Parallel()
	d, aws := sqsDesk(t, 20)
	d.await("prod/unreachable/prod", "")
	aws.Inject(awstest.Always(awstest.AnyOp, awstest.ExpiredToken()))
	d.await("prod/unreachable/prod", "queues")
	aws.Heal()
	d.awaitCalm()
}

func (d *desk) awaitCalm() {
	d.t.Helper()
	backendtest.Eventually(d.t, "no findings", func() bool {
		snapshot := d.watch.Snapshots()[0]
		return len(snapshot.Rows) == 0 && snapshot.Err == nil && !snapshot.Loading()
	})
}

func TestAQueueManagerThatShowsOnlySomeIsAFinding(t *testing.T) {
	t.Parallel()
	web := resttest.Start(t)
	web.Manager.Must(t, "DEFINE QLOCAL(A)", "DEFINE QLOCAL(B)")
	web.Manager.Damage(t, "B")
	d := newDesk(t, natstest.Dir(t), "qm", "contexts:\n  qm: "+web.Settings())
	d.expect("qm/unread/queues")
	d.await("qm/unread/queues", "2101")
}

// ailing is a system that lists some queues and knows of some troubles.
type ailing struct {
	Queues   []backend.Queue
	Known    []backend.Trouble
	failure  error
	opened   atomic.Int32
	refusals atomic.Int32
	dead     atomic.Bool
}

func (*ailing) Validate() error { return nil }
func (*ailing) Address() string { return "nowhere" }
func (*ailing) Close() error    { return nil }
func (a *ailing) Closed() bool  { return a.dead.Load() }

func (a *ailing) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	if a.refusals.Add(-1) >= 0 {
		return nil, backend.Errorf(backend.Denied, "authorization violation")
	}
	a.dead.Store(false)
	a.opened.Add(1)
	return a, nil
}

func (a *ailing) ListQueues(context.Context) ([]backend.Queue, error) {
	if a.Closed() {
		return nil, backend.Errorf(backend.Unreachable, "connection closed")
	}
	return slices.Clone(a.Queues), nil
}

func (a *ailing) Troubles(context.Context) ([]backend.Trouble, error) { return a.Known, a.failure }

func (a *ailing) desk(t *testing.T) *desk {
	d := newDesk(t, natstest.Dir(t), "far", "")
	settings := *d.core.Settings()
	settings.Contexts = append(slices.Clone(settings.Contexts), config.Context{Name: "far", Type: "test", Connection: a})
	d.core.Reload(&settings)
	return d
}

func TestAQueueWhoseServerIsDownIsAFinding(t *testing.T) {
	t.Parallel()
	d := (&ailing{Queues: []backend.Queue{{Name: "a", Depth: backend.CountOf(1)}, {Name: "b", Error: "its server is down"}}}).desk(t)
	d.expect("far/queue-unread/b")
	d.await("far/queue-unread/b", "its server is down")
}

func TestTroublesAreFindingsThatCanBeMuted(t *testing.T) {
	t.Parallel()
	since := time.Now().Add(-time.Hour)
	d := (&ailing{Known: []backend.Trouble{
		{Rule: "disk-full", Critical: true, Summary: "disk full", Hint: "make room", Since: since}, {Rule: "clock", Summary: "wrong time"},
	}}).desk(t)
	d.expect("far/disk-full/far", "far/trouble/far/clock")
	if found := d.await("far/disk-full/far", "make room"); found.Severity != findings.Critical || !found.Since.Equal(since) {
		t.Errorf("found %+v", found)
	}
	d.run("", "mute far/disk-full/far")
	d.run("", "mute far/trouble/far/clock")
	d.run("", "check")

	local := newDesk(t, natstest.Dir(t), config.Local, "")
	local.core.SetTrouble(&backend.Trouble{Rule: "reload-failed", Summary: "the settings were not reloaded", Hint: "mend line 3"})
	local.expect("local/reload-failed/local")
	local.await("local/reload-failed/local", "mend line 3")
	local.core.SetTrouble(nil)
	local.await("local/reload-failed/local", "")
}

func TestAFailedDiagnosisHidesNothing(t *testing.T) {
	t.Parallel()
	full := backend.Queue{Name: "a", Depth: backend.CountOf(1), MaxDepth: backend.CountOf(1)}
	d := (&ailing{Queues: []backend.Queue{full}, failure: errors.New("cannot tell")}).desk(t)
	d.expect("far/queue-full/a", "far/unread/troubles")
	d.await("far/queue-full/a", "1 of 1")
}

func TestCheckCoversAnEngineThatIsNotRunning(t *testing.T) {
	t.Parallel()
	remote := "contexts:\n  prod: " + awstest.Start(t).SettingsYAML()
	checksLocal := func(d *desk) bool {
		d.context = ""
		d.core.SetTrouble(&backend.Trouble{Rule: "reload-failed"})
		action, _ := d.core.Actions().Find([]string{"check"})
		prepared, err := d.core.Prepare(t.Context(), admin.Request{Action: action, Caller: admin.LocalCaller(), Output: d})
		if err != nil {
			t.Fatal(err)
		}
		return backend.KindOf(prepared.Run(t.Context(), false)) == backend.HasFindings
	}
	if d := newDesk(t, natstest.Dir(t), "", remote); checksLocal(d) || d.core.Settings().EngineMayBeRunning() {
		t.Error("an engine was made for nothing")
	}
	if !checksLocal(newDesk(t, natstest.Dir(t), "", remote+"\nnodes:\n  in: {kind: input, subject: A, to: {queue: a}}")) {
		t.Error("local has nodes, and was left out")
	}
	d := newDesk(t, natstest.Dir(t), "", remote)
	server, err := engine.Start(d.core.Settings().EngineConfig())
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	if !checksLocal(d) {
		t.Error("local has a store, and was left out")
	}
}

func TestAConnectionThatClosedForGoodIsOpenedAgain(t *testing.T) {
	t.Parallel()
	system := &ailing{}
	d := system.desk(t)
	d.await("far/unreachable/far", "")
	system.refusals.Store(1 << 20)
	system.dead.Store(true)
	d.await("far/unreachable/far", "authorization violation")
	system.refusals.Store(0)
	d.awaitCalm()
	if opened := system.opened.Load(); opened != 2 {
		t.Errorf("opened %d times", opened)
	}
}

func TestLoggingOfFindingsOutlastsARefusedLogin(t *testing.T) {
	t.Parallel()
	system := &ailing{}
	system.refusals.Store(8)
	d := system.desk(t)
	ctx, stop := context.WithCancel(t.Context())
	var logging sync.WaitGroup
	logging.Go(func() { watch.On(d.core).LogFindings(ctx, d.caller()) })
	defer logging.Wait()
	defer stop()
	backendtest.Eventually(t, "a login", func() bool { return system.opened.Load() > 0 })
}

func TestWatchingResumesAfterAnOutage(t *testing.T) {
	t.Parallel()
	// Each gives its settings, how to take it away and bring it back, and how to raise an event with its name.
	type system struct {
		settings     string
		stop, resume func()
		raise        func()
		event        string
	}
	for name, start := range map[string]func(*testing.T) system{
		"aws": func(t *testing.T) system {
			aws := awstest.Start(t)
			aws.CreateQueue("orders", nil)
			stop := func() { aws.Inject(awstest.Always(awstest.AnyOp, awstest.Fail(503, "ServiceUnavailable"))) }
			return system{settings: aws.SettingsYAML("retries: 0"), stop: stop, resume: aws.Heal}
		},
		"mq": func(t *testing.T) system {
			web := resttest.Start(t)
			return system{settings: web.Settings(), stop: web.Manager.Stop, resume: web.Manager.Start}
		},
		"rv": func(t *testing.T) system {
			daemon := rvtest.Start(t)
			raise := func() { daemon.Advise(backend.ClassWarn, "BACK") }
			return system{fmt.Sprintf("{type: rv, daemon: %q}", daemon.Address), daemon.Stop, daemon.Resume, raise, "BACK"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			d := newDesk(t, natstest.Dir(t), "far", "contexts:\n  far: "+s.settings)
			var heard atomic.Bool
			go func() {
				for batch := range watch.On(d.core).ReadLog(t.Context(), admin.LocalCaller(), store.LogQuery{Follow: true}) {
					if slices.ContainsFunc(batch.Entries, func(e backend.Entry) bool { return e.Name == s.event }) {
						heard.Store(true)
					}
				}
			}()
			s.stop()
			for round := range 2 { // before the first connection, and after it
				if round > 0 {
					s.stop()
					d.watch.Refresh()
				}
				d.await("far/unreachable/far", " ")
				s.resume()
				d.awaitCalm()
			}
			if s.raise != nil {
				backendtest.Eventually(t, "an event", func() bool { s.raise(); return heard.Load() })
			}
		})
	}
}
