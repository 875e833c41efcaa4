package actions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"qdesk/admin"
	"qdesk/admin/actions/diff"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/rest/resttest"
)

func (s *shift) differ(want backend.Kind, line string, rows ...string) {
	s.t.Helper()
	var got []string
	for _, d := range shownBy[diff.Difference](s, want, line+" --json") {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(d.Kind, " ", d.Name, " ", d.Status, " ", d.Setting, " ", d.A, " ", d.B)), " "))
	}
	if !slices.Equal(got, rows) {
		s.t.Errorf("%s gave\n%s\nwant\n%s", line, strings.Join(got, "\n"), strings.Join(rows, "\n"))
	}
}

func TestDiffOfTwoAccountsInOtherRegions(t *testing.T) {
	t.Parallel()
	a, b := awstest.Start(t), awstest.StartIn(t, "aws-cn", "cn-north-1", "999988887777")
	s := newShift(t, "contexts:\n  a: "+a.SettingsYAML()+"\n  b: "+b.SettingsYAML())
	dead := awstest.QueueARN("dead")
	for server, spelling := range map[*awstest.Server]struct{ redrive, policy, key, filter string }{
		a: {
			awstest.RedrivePolicy("dead", 3),
			`{"Statement":[{"Sid":"1","Effect":"Allow","Principal":"*","Action":["sqs:B","sqs:A"],"Resource":["` + dead + `"]}]}`,
			"11111111-1111-4111-8111-111111111111", `{"shop":["n","s"],"kind":["x"]}`,
		},
		b: {
			`{"maxReceiveCount": "3", "deadLetterTargetArn": "` + dead + `"}`,
			`{ "Statement": {"Resource":"` + dead + `","Action":["SQS:A","SQS:B"],"Principal":"*","Effect":"Allow","Sid":"2"}}`,
			"22222222-2222-4222-8222-222222222222", `{"kind":["x"], "shop":["s","n"]}`,
		},
	} {
		server.CreateQueue("dead", map[string]string{"Policy": spelling.policy, "KmsMasterKeyId": spelling.key})
		server.CreateQueue("orders", map[string]string{"RedrivePolicy": spelling.redrive})
		server.CreateTopic("news", nil)
		server.Subscribe("news", "orders", map[string]string{"FilterPolicy": spelling.filter})
	}
	a.Seed("orders", 3)
	a.CreateQueue("qdesk-tail-X", nil)
	s.run("", "queue inquire orders -c b")
	if shown, _ := s.result.JSON(0); !strings.Contains(string(shown), "arn:aws-cn:sqs:cn-north-1:999988887777:dead") {
		t.Fatalf("b is not elsewhere: %s", shown)
	}
	if said := shownBy[admin.Done](s, "", "diff a b")[0].Summary; said != "no difference between a and b: 2 queues, 1 topic, 1 subscription compared" {
		t.Errorf("it said %q", said)
	}

	a.CreateQueue("extra", nil)
	b.CreateTopic("more", nil)
	s.run("", "queue set orders --visibility 1m -c b")
	s.run("", "topic create more -c a")
	s.run("", "topic subscribe more --queue extra --raw -c a")
	b.CreateTopic("spare", nil)
	const visibility = "queue orders differs visibility_timeout 30 60"
	s.differ(backend.HasFindings, "diff a b",
		"queue extra only_in_a", visibility, "topic spare only_in_b", "subscription more -> extra only_in_a")
	s.differ(backend.HasFindings, "diff a b --queues b/ord*", visibility)
	s.differ("", "diff a b --queues dead")
	s.run(backend.NotFound, "diff a b --queues nothing")
	s.run(backend.Invalid, "diff a a")
	s.as("di", admin.Viewer, "a").run(backend.Denied, "diff a b")

	for op, rows := range map[string][]string{
		"ListQueues":                {"queue unread"},
		"GetQueueAttributes":        {"queue orders unread"},
		"ListQueueTags":             {"queue orders unread tags", visibility},
		"ListSubscriptionsByTopic":  {visibility, "subscription unread"},
		"GetSubscriptionAttributes": {visibility, "subscription news -> orders unread"},
	} {
		b.Inject(awstest.Always(op, awstest.Fail(403, "AccessDenied")))
		s.differ(backend.Partial, "diff a b --queues orders", rows...)
		b.Heal()
	}
}

func TestDiffKeepsAnotherAccountInAPolicy(t *testing.T) {
	t.Parallel()
	a, b := awstest.Start(t), awstest.StartIn(t, "aws", "us-east-2", "999988887777")
	const policy = `{"Statement":{"Action":"sqs:*","Effect":"Allow","Principal":{"AWS":"%s"}}}`
	a.CreateQueue("q", map[string]string{"Policy": fmt.Sprintf(policy, awstest.Account)})
	b.CreateQueue("q", map[string]string{"Policy": fmt.Sprintf(policy, "555555555555")})
	newShift(t, "contexts:\n  a: "+a.SettingsYAML()+"\n  b: "+b.SettingsYAML()).differ(backend.HasFindings, "diff a b",
		"queue q differs policy.Statement.Principal.AWS {account} 555555555555")
}

func TestDiffOfTwoQueueManagers(t *testing.T) {
	t.Parallel()
	a, b := resttest.Start(t), resttest.Start(t)
	b.Manager.Rename("QM2")
	b.Manager.Must(t, "ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)")
	for _, web := range []*resttest.Server{a, b} {
		web.Manager.Must(t, "DEFINE QLOCAL(IN)", "DEFINE QREMOTE(OUT) RNAME(X) RQMNAME(FAR)", "DEFINE TOPIC(T) TOPICSTR('news')",
			"DEFINE SUB(S) TOPICSTR('news') DEST(IN)")
	}
	a.Manager.PutText(t, "IN", "one")
	s := newShift(t, "contexts:\n  a: "+a.Settings()+"\n  b: "+b.Settings())
	s.differ("", "diff a b")

	b.Manager.Must(t, "ALTER QLOCAL(IN) MAXDEPTH(9) BOQNAME(BACK)", "DEFINE QLOCAL(BACK)", "ALTER TOPIC(T) PUB(DISABLED)",
		"DEFINE SUB(A) TOPICSTR('news') DEST(IN) SELECTOR('n > 1')")
	s.differ(backend.HasFindings, "diff a b", "queue BACK only_in_b", "queue IN differs boqname BACK",
		"queue IN differs maxdepth 5000 9", "topic news differs pub ASPARENT DISABLED", "subscription news -> IN only_in_b")
	b.Manager.Damage(t, "OUT")
	s.differ(backend.Partial, "diff a b --queues OUT --queues BACK", "queue unread", "queue BACK only_in_b", "queue OUT unread")
}

func TestDiffOfEnginesAndAcrossSystems(t *testing.T) {
	t.Parallel()
	aws, web := awstest.Start(t), resttest.Start(t)
	far, _ := startNATS(t)
	s := newShift(t, "contexts:\n  aws: "+aws.SettingsYAML()+"\n  qm: "+web.Settings()+"\n  far: "+far)
	for _, name := range []string{"local", "far"} {
		s.run("", "queue create JOBS --max-depth 5000 --max-message-size 2048 --retention 4d -c "+name)
	}
	s.run("", "queue put JOBS one")
	s.differ("", "diff local far")
	s.run("", "queue set JOBS --visibility 1m -c far")
	s.run("", "topic create NEWS -c far")
	s.differ(backend.HasFindings, "diff local far", "queue JOBS differs visibility_seconds 30 60", "topic NEWS only_in_b")

	aws.CreateQueue("JOBS", map[string]string{"MaximumMessageSize": "2048"})
	web.Manager.Must(t, "DEFINE QLOCAL(JOBS) MAXMSGL(4096)")
	s.differ("", "diff local aws")
	if notes := strings.Join(s.notes, "\n"); !strings.Contains(notes, "subscriptions are not compared") || !strings.Contains(notes, "different systems") {
		t.Errorf("the notes are %s", notes)
	}
	s.differ(backend.HasFindings, "diff qm local", "queue JOBS differs max_message_size 4096 2048")
	s.differ(backend.HasFindings, "diff aws qm", "queue JOBS differs max_message_size 2048 4096")
}

// startNATS returns a server as a context, and a client of another program.
func startNATS(t *testing.T) (settings string, client jetstream.JetStream) {
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	backendtest.Must(t, err)
	broker.Start()
	t.Cleanup(func() { broker.Shutdown(); broker.WaitForShutdown() })
	backendtest.Eventually(t, "the server", func() bool { return broker.ReadyForConnections(time.Second) })
	conn, err := nats.Connect(broker.ClientURL())
	backendtest.Must(t, err)
	t.Cleanup(conn.Close)
	client, err = jetstream.New(conn)
	backendtest.Must(t, err)
	return fmt.Sprintf("{type: nats, url: %q}", broker.ClientURL()), client
}

func TestDiffOfOtherProgramsStreams(t *testing.T) {
	t.Parallel()
	settings := "contexts:"
	for name, deliveries := range map[string]int{"a": 3, "b": 5} {
		context, client := startNATS(t)
		settings += "\n  " + name + ": " + context
		stream, err := client.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
		backendtest.Must(t, err)
		for _, consumer := range []jetstream.ConsumerConfig{{Durable: "billing", MaxDeliver: deliveries}, {InactiveThreshold: time.Hour}} {
			_, err = stream.CreateConsumer(t.Context(), consumer)
			backendtest.Must(t, err)
		}
	}
	newShift(t, settings).differ(backend.HasFindings, "diff a b", "queue stream:ORDERS/billing differs max_deliver 3 5")
}
