package nats_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
)

func TestValidateSettings(t *testing.T) {
	const url = "nats://host:4222"
	secret := backend.Secret{Literal: "swordfish"}
	for words, settings := range map[string]nats.Settings{
		"must name a server": {Replicas: 1},
		"credentials":        {Replicas: 1, URL: "nats://ops:swordfish@host"},
		"only one":           {Replicas: 1, URL: url, User: "ops", Token: secret},
		"needs a user":       {Replicas: 1, URL: url, Password: secret},
		"go together":        {Replicas: 1, URL: url, CertFile: "cert.pem"},
		"from 1 to 5":        {URL: url, Replicas: 6},
	} {
		if err := settings.Validate(); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("got %v, want %q and no secret", err, words)
		}
	}
	if err := (&nats.Settings{URL: url + ", tls://other", Replicas: 3}).Validate(); err != nil {
		t.Error(err)
	}
}

// startLoopbackServer stands for a cluster that someone else runs.
func startLoopbackServer(t *testing.T, options *server.Options) *server.Server {
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, t.TempDir()
	s, err := server.NewServer(options)
	backendtest.Must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s
}

func TestLogins(t *testing.T) {
	t.Parallel()
	user, _ := nkeys.CreateUser()
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	secret := backend.Secret{Literal: "swordfish"}
	for name, login := range map[string]struct {
		server   *server.Options
		settings nats.Settings
	}{
		"password": {&server.Options{Username: "ops", Password: "swordfish"}, nats.Settings{User: "ops", Password: secret}},
		"token":    {&server.Options{Authorization: "swordfish"}, nats.Settings{Token: secret}},
		"nkey":     {&server.Options{Nkeys: []*server.NkeyUser{{Nkey: public}}}, nats.Settings{NKey: backend.Secret{Literal: string(seed)}}},
	} {
		t.Run(name, func(t *testing.T) {
			s, u, log := startLoopbackServer(t, login.server), queueUser{T: t}, slog.New(slog.DiscardHandler)
			login.settings.URL, login.settings.Replicas = s.ClientURL(), 1
			conn, err := login.settings.Open(t.Context(), log)
			u.must(err)
			defer conn.Close()
			cluster, _ := conn.(nats.Cluster)
			u.conn = cluster.Conn
			u.create("q", nil, "body")
			u.holds("q", "body")

			_, err = (&nats.Settings{URL: s.ClientURL(), Replicas: 1}).Open(t.Context(), log)
			u.refused(err, backend.Denied, "connect to")
			s.Shutdown()
			_, err = login.settings.Open(t.Context(), log)
			u.refused(err, backend.Unreachable, "connect to")
		})
	}
}

func TestTopicsOnASharedServer(t *testing.T) {
	t.Parallel()
	denied := &server.SubjectPermission{Deny: []string{"rv.PAYROLL"}}
	s := startLoopbackServer(t, &server.Options{Users: []*server.User{
		{Username: "ops", Permissions: &server.Permissions{Publish: denied, Subscribe: denied}},
	}})
	conn := must((&nats.Settings{URL: s.ClientURL(), User: "ops", Replicas: 1}).Open(t.Context(), slog.New(slog.DiscardHandler)))
	defer conn.Close()
	u := queueUser{t, conn.(nats.Cluster).Conn}
	nc, err := client.Connect(s.ClientURL(), client.UserInfo("ops", ""))
	u.must(err)
	defer nc.Close()

	_, err = u.conn.Publish(t.Context(), "PAYROLL", backend.Message{})
	u.refused(err, backend.Denied, "PAYROLL")
	_, err = u.conn.Tail(t.Context(), "PAYROLL")
	u.refused(err, backend.Denied, "PAYROLL")

	tail, err := u.conn.Tail(t.Context(), "ORDERS")
	u.must(err)
	defer tail.Close()
	u.must(nc.PublishMsg(&client.Msg{Subject: "rv.ORDERS", Header: client.Header{"Region": {"eu"}, "Nats-Msg-Id": {"1"}}}))
	message, err := tail.Next(t.Context())
	u.must(err)
	if region, _ := message.Attribute("Region"); region != "eu" || len(message.Attributes) != 1 {
		t.Errorf("another program's headers came as %q", message.Attributes)
	}
}
