package actions_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/config"
	"qdesk/admin/feed"
	"qdesk/admin/findings"
	"qdesk/admin/watch"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/nats/natstest"
	"qdesk/backend/store"
)

// desk is one process of qdesk, which watches one context.
type desk struct {
	t       *testing.T
	core    *admin.Core
	context string
	watch   *feed.Watch[findings.Finding]
	shown   []findings.Finding
}

func newDesk(t *testing.T, home, context, text string) *desk {
	settings, err := config.Parse(strings.NewReader("embedded_engine: {fsync: false}\n"+text), config.InHome(home), all.Drivers())
	if err != nil {
		t.Fatal(err)
	}
	core := admin.New(admin.Options{Settings: settings, Actions: actions.Table(all.Drivers()), HostsNodes: true})
	t.Cleanup(func() { _ = core.Close() })
	return &desk{t: t, core: core, context: context}
}

func (d *desk) Show(result admin.Result) error {
	d.shown, _ = admin.Items[findings.Finding](result)
	return nil
}

func (*desk) Note(string) {}

func (*desk) Progress(admin.Progress) {}

func (d *desk) caller() admin.Caller {
	caller := admin.LocalCaller()
	caller.Contexts = []string{d.context}
	return caller
}

// run takes a command line whose flags all have values.
func (d *desk) run(want backend.Kind, line ...string) {
	d.t.Helper()
	action, rest := d.core.Actions().Find(strings.Fields(strings.Join(line, " ")))
	args := admin.Args{}
	for len(rest) > 1 && strings.HasPrefix(rest[len(rest)-2], "--") {
		args[rest[len(rest)-2][2:]], rest = []string{rest[len(rest)-1]}, rest[:len(rest)-2]
	}
	if err := action.BindWords(rest, args); err != nil {
		d.t.Fatal(err)
	}
	prepared, err := d.core.Prepare(d.t.Context(), admin.Request{Action: action, Caller: admin.LocalCaller(), Context: d.context, Args: args, Output: d})
	if err == nil {
		err = prepared.Run(d.t.Context(), true)
	}
	if backend.KindOf(err) != want {
		d.t.Fatalf("%s: got %v, want %q", line, err, want)
	}
}

// await waits until the watch has a finding with that evidence or, for "", has it no more.
func (d *desk) await(id, evidence string) (found findings.Finding) {
	d.t.Helper()
	if d.watch == nil {
		d.watch = watch.On(d.core).WatchFindings(d.t.Context(), d.caller())
	}
	backendtest.Eventually(d.t, fmt.Sprintf("%s with %q", id, evidence), func() bool {
		snapshot := d.watch.Snapshots()[0]
		i := slices.IndexFunc(snapshot.Rows, func(f findings.Finding) bool { return f.ID == id })
		if i < 0 {
			return evidence == "" && !snapshot.Loading()
		}
		found = snapshot.Rows[i]
		return evidence != "" && strings.Contains(found.Evidence, evidence)
	})
	return found
}

// expect runs check, which must find exactly these.
func (d *desk) expect(ids ...string) {
	d.t.Helper()
	var want backend.Kind
	if len(ids) > 0 {
		want = backend.HasFindings
	}
	d.run(want, "check")
	if !slices.EqualFunc(d.shown, ids, func(f findings.Finding, id string) bool { return f.ID == id }) {
		d.t.Fatalf("found %+v, want %v", d.shown, ids)
	}
}

func TestFindingsOfSQSAndSNS(t *testing.T) {
	t.Parallel()
	aws := awstest.Start(t)
	aws.CreateQueue("dead", map[string]string{"MessageRetentionPeriod": "7200"})
	aws.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dead", 1)})
	aws.CreateTopic("news", nil)
	aws.Seed("dead", 3)
	d := newDesk(t, natstest.Dir(t), "prod", "contexts:\n  prod: "+aws.SettingsYAML())
	const letters, retention, topic = "prod/dead-letters/dead", "prod/dead-letter-retention/dead", "prod/no-subscriber/news"

	d.expect(letters, retention, topic)
	d.run("", "check --severity critical")
	d.await(letters, "from orders")
	d.await(topic, "0 subscriptions")
	if aws.Requests("ReceiveMessage") > 0 || d.core.Settings().EngineMayBeRunning() {
		t.Error("looking received a message, or started the engine")
	}
	d.run("", d.await(retention, "for 2h, and orders for 4d").Fix...)
	d.await(retention, "")
	d.run("", "topic subscribe news --queue orders")
	d.await(topic, "")

	d.run("", "mute", letters, "--for 1h")
	d.run("", "check")
	if len(d.shown) != 1 || !d.shown[0].Muted() {
		t.Errorf("found %+v, want one that is muted", d.shown)
	}
	d.run("", "unmute", letters)
	d.run(backend.NotFound, "unmute", letters)
	d.run(backend.Invalid, "mute prod/nonsense/dead")
	d.expect(letters)
	d.run("", "queue purge dead")
	d.await(letters, "")

	aws.Inject(awstest.Always("ListQueues", awstest.ExpiredToken()))
	d.expect("prod/unreachable/prod")
	aws.Heal()
	d.expect()

	if err := os.WriteFile(d.core.Settings().Paths.Mutes(), []byte(`{"version":3}`), 0o600); err != nil {
		t.Fatal(err)
	}
	d.run(backend.Invalid, "mute", letters)
}

func TestFindingsOfAQueueManager(t *testing.T) {
	t.Parallel()
	web := resttest.Start(t)
	qm := web.Manager
	qm.Must(t, "DEFINE QLOCAL(A) MAXDEPTH(5)", "DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(QM2)")
	d := newDesk(t, natstest.Dir(t), "qm", "contexts:\n  qm: "+web.Settings())
	d.expect()
	qm.PutText(t, "A", "a", "b", "c", "d")
	qm.SetChannelStatus(t, "TO.QM2", "RETRYING")
	d.expect("qm/channel-retrying/TO.QM2", "qm/no-reader/A")
	qm.PutText(t, "A", "e")
	d.expect("qm/queue-full/A", "qm/channel-retrying/TO.QM2")
	d.run("", d.shown[0].Fix...)
	qm.SetChannelStatus(t, "TO.QM2", "RUNNING")
	d.expect("qm/no-reader/A")
	qm.Must(t, "CLEAR QLOCAL(A)")
	d.expect()
}

func TestFindingsOfAGrowingQueue(t *testing.T) {
	t.Parallel()
	d := newDesk(t, natstest.Dir(t), config.Local, "findings: {growth_messages: 2, growth_window: 1ms}")
	d.run("", "queue create jobs --max-depth 100000")
	d.await("local/queue-growing/jobs", "")
	backendtest.Eventually(t, "growth", func() bool {
		d.run("", "queue put jobs a")
		d.run("", "queue put jobs b")
		return slices.ContainsFunc(d.watch.Snapshots()[0].Rows, func(f findings.Finding) bool {
			return f.Rule == "queue-growing" && strings.Contains(f.Evidence, "full in about")
		})
	})
	d.run("", "queue purge jobs")
	d.await("local/queue-growing/jobs", "")
}

func TestFindingsOfAListenerAreLoggedOnce(t *testing.T) {
	t.Parallel()
	const text = `findings: {confirm_within: 1ms, log_after: 1ms}
nodes:
  out: {kind: output, subject: ORDERS.NEW, delivery: certified, cm_name: SENDER, add_listeners: [BILLING]}
  in: {kind: input, subject: ORDERS.NEW, delivery: certified, cm_name: BILLING, to: {queue: billing}}`
	const offline, stalled = "local/listener-offline/out/BILLING", "local/queue-full/billing"
	home := natstest.Dir(t)
	d := newDesk(t, home, config.Local, text)
	d.run("", "queue create billing --max-depth 1")
	d.run("", "queue put billing blocker")
	d.run("", "node start out")
	d.run("", "node send out hello")
	serve := func() (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		other, done := newDesk(t, home, config.Local, text), make(chan struct{})
		go func() {
			defer close(done)
			watch.On(other.core).LogFindings(ctx, other.caller())
		}()
		stop = func() { cancel(); <-done }
		t.Cleanup(stop)
		return stop
	}
	logged := func(name string) (count int) {
		for batch := range watch.On(d.core).ReadLog(t.Context(), admin.LocalCaller(), store.LogQuery{}) {
			for _, entry := range batch.Entries {
				if entry.Name == name && entry.Fields.Get("finding").String() == offline {
					count++
				}
			}
		}
		return count
	}

	stopFirst := serve()
	fix := d.await(offline, "1 message held on ORDERS.NEW; its node in is stopped").Fix
	backendtest.Eventually(t, "the start", func() bool { return logged("FINDING.START") > 0 })
	serve()
	serve()
	stopFirst()
	d.run("", fix...)
	d.await(offline, "")
	d.await(stalled, "also out: listener BILLING is not confirming")
	d.run("", "queue set billing --max-depth 100")
	d.await(stalled, "")
	backendtest.Eventually(t, "the end", func() bool { return logged("FINDING.END") > 0 })
	if starts, ends := logged("FINDING.START"), logged("FINDING.END"); starts != 1 || ends != 1 {
		t.Errorf("logged %d starts and %d ends", starts, ends)
	}
}
