package ibmmq_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest/resttest"
)

type system interface {
	backend.QueueLister
	backend.QueueInquirer
	backend.QueueAdmin
	backend.HandleLister
	backend.TopicLister
	backend.TopicAdmin
	backend.Subscriber
	backend.Publisher
	backend.ChannelAdmin
	backend.ManagerInquirer
	backend.Interpreter
}

func onBothTransports(t *testing.T, test func(*testing.T, *mqtest.QueueManager, system)) {
	t.Parallel()
	for _, transport := range []string{"rest", "mqi"} {
		t.Run(transport, func(t *testing.T) {
			server := resttest.Start(t)
			test(t, server.Manager, open(t, settingsFor(server, transport, resttest.Operator)).(system))
		})
	}
}

func wantKind(t *testing.T, err error, kind backend.Kind, words ...string) {
	t.Helper()
	if backend.KindOf(err) != kind || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Errorf("error %v of kind %q, want %q with %q", err, backend.KindOf(err), kind, words)
	}
}

func TestUnknownQueueIsNotFound(t *testing.T) {
	onBothTransports(t, func(t *testing.T, _ *mqtest.QueueManager, s system) {
		_, err := s.InquireQueue(t.Context(), "NOPE")
		wantKind(t, err, backend.NotFound, "2085", "UNKNOWN_OBJECT_NAME")
	})
}

func TestDamagedQueueLeavesTheOtherRows(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		m.Must(t, "DEFINE QLOCAL(X0)", "DEFINE QLOCAL(X1)", "DEFINE QLOCAL(X2)")
		m.Damage(t, "X0")
		queues, err := s.ListQueues(t.Context())
		wantKind(t, err, backend.Partial, "2101")
		for _, name := range []string{"X1", "X2"} {
			if !slices.ContainsFunc(queues, func(q backend.Queue) bool { return q.Name == name && q.Depth.Known }) {
				t.Errorf("%s is not listed", name)
			}
		}
	})
}

func TestFiguresAndBlanks(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		m.Must(t, "DEFINE QLOCAL(A) MAXDEPTH(7) PUT(DISABLED)", "DEFINE QALIAS(B) TARGET(A)", "ALTER QMGR DEADQ("+mqtest.DeadLetterQueue+")")
		m.PutText(t, "A", "one", "two")
		queues, err := s.ListQueues(t.Context())
		backendtest.Must(t, err)
		var got []string
		for _, q := range queues {
			if !q.System {
				got = append(got, fmt.Sprint(q.Name, " ", q.Type, q.Depth, q.MaxDepth.N == 7, q.Writers, q.OldestSeconds, q.Inhibited, q.Details.Get(backend.HoldsDeadLettersDetail).Known()))
			}
		}
		slices.Sort(got)
		want := []string{
			"A local{2 true} true {0 true} {0 false}putfalse",
			"B alias{0 false} false {0 false} {0 false}false",
			mqtest.DeadLetterQueue + " local{0 true} false {0 true} {0 false}true",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFiveThousandQueuesTakeTwoQueries(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		for i := range 5000 {
			m.Must(t, fmt.Sprintf("DEFINE QLOCAL(APP.%d)", i))
		}
		queues, err := s.ListQueues(t.Context())
		backendtest.Must(t, err)
		queues = slices.DeleteFunc(queues, func(q backend.Queue) bool { return q.System || !q.Readers.Known })
		asked := slices.DeleteFunc(m.Commands(), func(c string) bool { return strings.Contains(c, "QMGR") })
		if len(queues) != 5000 || len(asked) != 2 {
			t.Errorf("%d queues from %d commands", len(queues), len(asked))
		}
	})
}

func TestHostileNamesAndValues(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		ctx := t.Context()
		m.Must(t, "DEFINE QLOCAL(A)")
		m.PutText(t, "A", "kept")
		for _, name := range []string{"*", "A*", "", "A') PURGE *", "A\nDELETE QLOCAL(A) PURGE", "A;", "A ", strings.Repeat("A", 49)} {
			_, createErr := s.CreateQueue(ctx, name, nil)
			_, setErr := s.SetQueue(ctx, name, backend.Options{"max-depth": {"1"}})
			for _, err := range []error{createErr, setErr, s.PurgeQueue(ctx, name), s.DeleteQueue(ctx, name), s.StopChannel(ctx, name)} {
				wantKind(t, err, backend.Invalid)
			}
		}
		wantKind(t, s.Unsubscribe(ctx, "*"), backend.Invalid)
		if sent := m.Commands(); len(sent) > 0 {
			t.Errorf("sent %q", sent)
		}
		wantKind(t, s.DeleteQueue(ctx, "a"), backend.NotFound)
		wantKind(t, s.DeleteTopic(ctx, "#"), backend.NotFound)

		const description = "it's') PUT(DISABLED) DESCR('x"
		queue, err := s.SetQueue(ctx, "A", backend.Options{"description": {description}})
		backendtest.Must(t, err)
		if queue.Details.Get("descr").String() != description || queue.Inhibited != "" || queue.Depth.N != 1 {
			t.Errorf("the queue is now %+v", queue)
		}
	})
}

func TestEveryTypeOfQueue(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		ctx := t.Context()
		m.Must(t, "DEFINE QLOCAL(BASE)")
		m.PutText(t, "BASE", "kept")
		for kind, options := range map[string]backend.Options{
			"local": {"max-depth": {"9"}, "persistent": {"true"}}, "model": {"max-message-size": {"100"}},
			"alias": {"target": {"BASE"}}, "remote": {"remote-queue": {"IN"}, "remote-queue-manager": {"QM2"}},
		} {
			options["type"] = []string{kind}
			for range 2 {
				_, err := s.CreateQueue(ctx, kind, options)
				backendtest.Must(t, err)
			}
			_, err := s.CreateQueue(ctx, kind, backend.Options{"description": {"other"}})
			wantKind(t, err, backend.Invalid, "exists already")
			queue, err := s.SetQueue(ctx, kind, backend.Options{"inhibit-put": {"true"}})
			backendtest.Must(t, err)
			if string(queue.Type) != kind || queue.Inhibited != "put" {
				t.Errorf("%s is %+v", kind, queue)
			}
			if kind != "local" {
				wantKind(t, s.PurgeQueue(ctx, kind), backend.Invalid)
			}
			backendtest.Must(t, s.DeleteQueue(ctx, kind))
		}
		if len(m.Bodies(t, "BASE")) != 1 {
			t.Error("the alias's target lost its message")
		}
	})
}

func TestHandles(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		m.Must(t, "DEFINE QLOCAL(A)")
		handles, err := s.QueueHandles(t.Context(), "A")
		backendtest.Must(t, err)
		if len(handles) != 0 {
			t.Errorf("an unopened queue has %+v", handles)
		}
		other := mqi.New(verbs.Connect(m.Connect), mqi.Config{QueueManager: mqtest.Name})
		defer func() { backendtest.Must(t, other.Close()) }()
		m.PutText(t, "A", "held")
		_, err = other.Receive(t.Context(), "A", backend.ReceiveOptions{Max: 1})
		backendtest.Must(t, err)
		handles, err = s.QueueHandles(t.Context(), "A")
		backendtest.Must(t, err)
		if len(handles) != 1 || !strings.Contains(handles[0].Access, "input") {
			t.Errorf("the handles are %+v", handles)
		}
	})
}

func TestSubscriptionsWithBacklog(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		ctx := t.Context()
		m.Must(t, "DEFINE QLOCAL(A)")
		_, err := s.CreateTopic(ctx, "prices/eu", backend.Options{"object": {"PRICES"}})
		backendtest.Must(t, err)
		_, err = s.Subscribe(ctx, "prices/#", backend.SubscribeOptions{Queue: "A"})
		backendtest.Must(t, err)
		_, err = s.Publish(ctx, "prices/eu", backend.Message{Body: []byte("1")})
		backendtest.Must(t, err)
		for topic, want := range map[string]int{"prices/eu": 1, "#": 1, "news": 0} {
			found, err := s.Subscriptions(ctx, topic)
			backendtest.Must(t, err)
			if len(found) != want || want == 1 && found[0].Backlog != backend.CountOf(1) {
				t.Errorf("%s has %+v", topic, found)
			}
		}
	})
}

func TestChannelsAndManager(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m *mqtest.QueueManager, s system) {
		ctx := t.Context()
		m.Must(t, "DEFINE QLOCAL(QM2) USAGE(XMITQ)", "DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) CONNAME('far(1414)') XMITQ(QM2)")
		wantStatus := func(status backend.OptionalText) {
			t.Helper()
			channel, err := s.InquireChannel(ctx, "TO.QM2")
			backendtest.Must(t, err)
			if channel.Status != status || channel.Type != "sdr" || channel.Connection != "far(1414)" {
				t.Errorf("want %s, got %+v", status, channel)
			}
		}
		wantStatus(backend.ChannelInactive)
		backendtest.Must(t, s.PingChannel(ctx, "TO.QM2"))
		backendtest.Must(t, s.StartChannel(ctx, "TO.QM2"))
		wantStatus(backend.ChannelRunning)
		backendtest.Must(t, s.StopChannel(ctx, "TO.QM2"))
		wantStatus(backend.ChannelStopped)
		_, err := s.InquireChannel(ctx, "NOPE")
		wantKind(t, err, backend.NotFound)
		manager, err := s.InquireManager(ctx)
		backendtest.Must(t, err)
		if manager.Name != mqtest.Name || manager.Status != "running" {
			t.Errorf("the manager is %+v", manager)
		}
	})
}

func TestTypedCommands(t *testing.T) {
	onBothTransports(t, func(t *testing.T, _ *mqtest.QueueManager, s system) {
		for text, want := range map[string]backend.Danger{
			"dis ql(*);": backend.Read, "\ufeff* note\r\nDISPLAY +\r\n  QMGR\r\n": backend.Read,
			"DEFINE QL(A) DESCR('PURGE; REPLACE')": backend.Write, "STOP CHL(A)": backend.Write, "DEF QL(A) NOREPLACE": backend.Write,
			"def ql(A) replace": backend.Destroy, "DEF QL(A) REPL-\nACE": backend.Destroy, "DELETE QL(A)": backend.Destroy,
			"clear ql(A)": backend.Destroy, "RESET CHL(A)": backend.Destroy, "STOP QMGR": backend.Destroy, "DISPLAYX QL(A)": backend.Destroy,
		} {
			if script, err := s.ReadScript(text); err != nil || len(script.Commands) != 1 || script.Commands[0].Danger != want {
				t.Errorf("%q is %v (%v), want %v", text, script, err, want)
			}
		}
		for _, text := range []string{"DIS QL(A); CLEAR QL(A)", "DIS QL(A)\rCLEAR QL(A)", "DIS QL('A", "DIS QL(A) +"} {
			_, err := s.ReadScript(text)
			wantKind(t, err, backend.Invalid)
		}
		for _, text := range []string{
			"ALTER CHL(A) PASSWORD('hun)''ter2')", "ALTER AUTHINFO(A) ldappwd (hunter2) NONSENSE", "ALTER QMGR KEYRPWD('hunter2')",
			"ALTER CHL(A) PASSWORD\t('hunter2')", "ALTER CHL(A) DESCR('pwd(') PASSWORD(')hunter2')",
		} {
			script, err := s.ReadScript(text)
			backendtest.Must(t, err)
			command := script.Commands[0]
			lines, err := command.Run(t.Context())
			if seen := strings.ToLower(fmt.Sprint(command.Shown, lines, err)); strings.Contains(seen, "ter2") || strings.Contains(seen, "hun") {
				t.Errorf("the password shows in %s", seen)
			}
		}
	})
}
