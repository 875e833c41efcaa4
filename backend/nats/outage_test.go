package nats_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/store"
)

func userOf(t *testing.T, settings nats.Settings) queueUser {
	cluster, _ := must(settings.Open(t.Context(), slog.New(slog.DiscardHandler))).(nats.Cluster)
	t.Cleanup(func() { _ = cluster.Close() })
	return queueUser{t, cluster.Conn}
}

// otherProgram is a client that is not qdesk.
func otherProgram(t *testing.T, url string) jetstream.JetStream {
	nc := must(client.Connect(url))
	t.Cleanup(nc.Close)
	return must(jetstream.New(nc))
}

// reload first lets the server read the user's requests: a call that is refused may return before it has. A reload
// rewrites the import of $JS.API, which nats-server 2.15.3 reads without a lock as it takes a request.
func (u queueUser) reload(s *server.Server, options *server.Options, change func(*server.Options)) {
	u.must(u.conn.Flush())
	changed := options.Clone()
	change(changed)
	must(0, s.ReloadOptions(changed))
}

func TestARefusedLoginComesBackWithTheNewSecret(t *testing.T) {
	t.Parallel()
	seeds := []nkeys.KeyPair{must(nkeys.CreateUser()), must(nkeys.CreateUser())}
	for name, login := range map[string]func(round int, options *server.Options, settings *nats.Settings, file backend.Secret) (secret string){
		"password": func(round int, options *server.Options, settings *nats.Settings, file backend.Secret) string {
			options.Username, options.Password, settings.User, settings.Password = "ops", fmt.Sprint("pw", round), "ops", file
			return options.Password
		},
		"token": func(round int, options *server.Options, settings *nats.Settings, file backend.Secret) string {
			options.Authorization, settings.Token = fmt.Sprint("token", round), file
			return options.Authorization
		},
		"nkey": func(round int, options *server.Options, settings *nats.Settings, file backend.Secret) string {
			options.Nkeys, settings.NKey = []*server.NkeyUser{{Nkey: must(seeds[round].PublicKey())}}, file
			return string(must(seeds[round].Seed()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options, settings, file := &server.Options{}, nats.Settings{}, backend.Secret{File: saved(t, nil)}
			must(0, os.WriteFile(string(file.File), []byte(login(0, options, &settings, file)), 0o600))
			s := startLoopbackServer(t, options)
			settings.URL = s.ClientURL()
			u := userOf(t, settings)
			u.create("q", nil, "body")

			var secret string
			u.reload(s, options, func(changed *server.Options) { secret = login(1, changed, &settings, file) })
			backendtest.Eventually(t, "two refusals", func() bool { return must(s.Varz(nil)).TotalConnections >= 3 })
			backendtest.Eventually(t, "a denial", func() bool {
				_, err := u.conn.ListQueues(t.Context())
				return backend.KindOf(err) == backend.Denied
			})
			must(0, os.WriteFile(string(file.File), []byte(secret), 0o600))
			backendtest.Eventually(t, "the login", func() bool {
				_, err := u.conn.ListQueues(t.Context())
				return err == nil
			})
			u.holds("q", "body")
		})
	}
}

func TestAJournalThatWasDeletedIsMadeAgain(t *testing.T) {
	t.Parallel()
	url := startLoopbackServer(t, &server.Options{}).ClientURL()
	u, js := userOf(t, nats.Settings{URL: url}), otherProgram(t, url)
	u.create("q", nil)
	for range 2 {
		must(u.conn.CreateTopic(t.Context(), "NEWS", nil))
		must(u.conn.SetQueue(t.Context(), "q", nil))
		u.must(js.DeleteStream(t.Context(), "QDESK_TOPICS"), js.DeleteStream(t.Context(), "QDESK_HOLDS"))
	}
}

func TestAForbiddenSubjectIsNamed(t *testing.T) {
	t.Parallel()
	send := func(u queueUser) error { return u.send("q", backend.Message{}, backend.Message{})[1].Err }
	list := func(u queueUser) error { return second(u.conn.ListQueues(u.Context())) }
	create := func(u queueUser) error { return second(u.conn.CreateQueue(u.Context(), "q", nil)) }
	for _, c := range []struct {
		publish, subscribe, named string
		call                      func(queueUser) error
	}{
		{publish: "qdesk.>", named: "qdesk.queue.q", call: send},
		{publish: "$JS.API.>", named: "$JS.API.STREAM.LIST", call: list},
		{publish: "$JS.API.>", named: "$JS.API.STREAM.CREATE", call: create},
		{subscribe: "_INBOX.>", named: "_INBOX.>", call: list},
		{subscribe: "_INBOX.>", named: "_INBOX.>", call: create},
		{publish: "rv.>", named: "rv.NEWS", call: func(u queueUser) error { return second(u.conn.Publish(u.Context(), "NEWS", backend.Message{})) }},
		{publish: "$JS.API.>", named: "KV_qdesk_nodes", call: func(u queueUser) error { return second(u.conn.NodeRecords(u.Context())) }},
		{publish: "$KV.>", named: "$KV.qdesk_nodes.n", call: func(u queueUser) error { return u.conn.EndNode(u.Context(), "n", store.NodeEnding{}) }},
		{publish: "$JS.API.CONSUMER.MSG.>", named: "MSG.NEXT", call: func(u queueUser) error {
			return second(u.conn.Receive(u.Context(), "q", backend.ReceiveOptions{Max: 1}))
		}},
	} {
		t.Run(c.named, func(t *testing.T) {
			t.Parallel()
			options := &server.Options{Users: []*server.User{{Username: "ops", Password: "pw"}}}
			s := startLoopbackServer(t, options)
			u := userOf(t, nats.Settings{URL: s.ClientURL(), User: "ops", Password: backend.Secret{Literal: "pw"}})
			u.create("q", nil)
			u.reload(s, options, func(changed *server.Options) {
				changed.Users = []*server.User{{Username: "ops", Password: "pw", Permissions: &server.Permissions{
					Publish:   &server.SubjectPermission{Deny: strings.Fields(c.publish)},
					Subscribe: &server.SubjectPermission{Deny: strings.Fields(c.subscribe)},
				}}}
			})
			u.refused(c.call(u), backend.Denied, c.named)
			u.refused(c.call(u), backend.Denied, c.named)
			u.reload(s, options, func(changed *server.Options) { changed.Users = []*server.User{{Username: "ops", Password: "pw"}} })
			u.must(c.call(u))
		})
	}
}

func second[T any](_ T, err error) error { return err }

func TestForbiddenAdvisoriesAreSaid(t *testing.T) {
	t.Parallel()
	s := startLoopbackServer(t, &server.Options{Users: []*server.User{{Username: "ops", Permissions: &server.Permissions{
		Subscribe: &server.SubjectPermission{Deny: []string{"$JS.EVENT.>"}},
	}}}})
	u := userOf(t, nats.Settings{URL: s.ClientURL(), User: "ops"})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	var last error
	for _, err := range (nats.Cluster{Conn: u.conn}).Events(ctx) {
		last = err
	}
	u.refused(last, backend.Denied, "$JS.EVENT.ADVISORY")
}

func TestWhatADeadServerHeldIsNeverNone(t *testing.T) {
	t.Parallel()
	servers, urls := startProcesses(t)
	openCluster(t, urls, 1) // waits for a server
	js := otherProgram(t, urls)
	create := func(config jetstream.StreamConfig) (stream jetstream.Stream) {
		backendtest.Eventually(t, "a stream", func() (created bool) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			var err error
			stream, err = js.CreateStream(ctx, config)
			return err == nil
		})
		return stream
	}
	shared := create(jetstream.StreamConfig{Name: "SHARED", Replicas: 3})
	doomed := must(shared.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "single", Replicas: 1})).CachedInfo().Cluster.Leader
	for _, name := range []string{"SINGLE", "QDESK_TOPICS", "QDESK_LEDGER-RECORDS", "KV_qdesk_nodes"} {
		stream := create(jetstream.StreamConfig{Name: name, Placement: &jetstream.Placement{Tags: []string{doomed}}})
		must(stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "reader"}))
	}
	u := queueUser{t, openCluster(t, urls, 1).Conn}
	u.must(servers[doomed].Kill())
	must(servers[doomed].Wait())

	var calls sync.WaitGroup
	defer calls.Wait()
	for name, call := range map[string]func() error{
		"topics":  func() error { return second(u.conn.ListTopics(t.Context())) },
		"ledgers": func() error { return second(u.conn.LedgerNames(t.Context(), "key")) },
		"nodes":   func() error { return second(u.conn.NodeRecords(t.Context())) },
		"inquire": func() error { return second(u.conn.InquireQueue(t.Context(), "stream:SINGLE")) },
	} {
		calls.Go(func() {
			if err := call(); backend.KindOf(err) != backend.Unreachable {
				t.Errorf("%s: got %v, want unreachable", name, err)
			}
		})
	}
	var queues []backend.Queue
	backendtest.Eventually(t, "the cluster's leader", func() bool {
		var err error
		queues, err = u.conn.ListQueues(t.Context())
		return backend.KindOf(err) == backend.Partial && queues[0].Error == ""
	})
	var got []string
	for _, queue := range queues {
		got = append(got, fmt.Sprint(queue.Name, " ", queue.Depth != backend.Count{}, strings.Contains(string(queue.Error), "unavailable")))
	}
	want := "[stream:SHARED true false stream:SHARED/single false true stream:SINGLE false true stream:SINGLE/reader false true]"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}
