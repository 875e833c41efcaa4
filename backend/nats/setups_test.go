package nats_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/nats"
	"qdesk/backend/probe"
	"qdesk/backend/store"
)

func setup(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// doesEverything uses each kind of stream and request, and has the context tested.
func doesEverything(t *testing.T, settings nats.Settings) {
	u, ctx := userOf(t, settings), t.Context()
	u.create("q", nil, "got", "moved", "left")
	u.must(u.conn.Confirm(ctx, "q", []string{u.receive("q", 1)[0].Receipt})...)
	u.counts(2, 0)
	moved := u.browse("q")[:1]
	claim := must(u.conn.Claim(ctx, "q", moved, backend.ClaimOptions{}))
	u.must(claim.Refusals()...)
	u.must(claim.Settle(ctx, moved)...)
	u.must(second(u.conn.SetQueue(ctx, "q", backend.Options{"visibility": {"5s"}})))
	u.holds("q", "left")
	u.must(second(u.conn.ListQueues(ctx)), second(u.conn.CreateTopic(ctx, "T", nil)))
	u.must(u.conn.AppendLog(ctx, []backend.Entry{{Source: backend.SourceAdmin}, {}}), u.conn.EndNode(ctx, "n", store.NodeEnding{}))
	for range 2 {
		u.must(u.conn.Ledger("sender").Create(ctx, store.LedgerConfig{}))
	}
	for _, step := range must(probe.New(slog.New(slog.DiscardHandler)).Run(ctx, &settings)) {
		if step.Outcome == probe.Outcome(backend.Refused) {
			t.Errorf("context test says %+v", step)
		}
	}
}

// asksFor wants both a command and the context's test to name a key.
func asksFor(t *testing.T, settings nats.Settings, key string) {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	tested := make(chan error)
	go func() { tested <- second(probe.New(log).Run(t.Context(), &settings)) }()
	conn, err := settings.Open(t.Context(), log)
	if cluster, opened := conn.(nats.Cluster); opened {
		defer conn.Close()
		_, err = cluster.InquireQueue(t.Context(), "q")
	}
	for _, err := range []error{err, <-tested} {
		if err == nil || !strings.Contains(backend.Describe(err).Hint, key) {
			t.Errorf("got %#v, want a hint of %s", err, key)
		}
	}
}

func TestAPrivateInbox(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		settings := loginAs(start(t, setup("private-inbox.conf")), "ops")
		asksFor(t, settings, "inbox_prefix")
		settings.InboxPrefix = "_INBOX_ops"
		doesEverything(t, settings)
	})
}

func TestAnAccountThatRequiresSizeLimits(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		config := setup("max-bytes-required.conf")
		doesEverything(t, loginAs(start(t, config), "ops"))
		doesEverything(t, loginAs(start(t, strings.Replace(config, "max_mem", "disk_max_stream_bytes: 5M, max_mem", 1)), "ops"))
	})
}

func TestADomainBehindALeafNode(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		port := fmt.Sprint(freePort(t))
		start(t, strings.Replace(setup("hub.conf"), "@P2@", port, 1))
		url := start(t, strings.Replace(setup("leaf.conf"), "@P2@", port, 1))
		u := userOf(t, nats.Settings{URL: url, Domain: "hub"})
		backendtest.Eventually(t, "the leaf to join", func() bool { return second(u.conn.ListQueues(t.Context())) == nil })
		asksFor(t, nats.Settings{URL: url}, "domain")
		asksFor(t, nats.Settings{URL: url, Domain: "other"}, "domain")
		doesEverything(t, nats.Settings{URL: url, Domain: "hub"})
		userOf(t, nats.Settings{URL: url, APIPrefix: "$JS.hub.API"}).holds("q", "left")
	})
}

func TestARefusalWithinADomainIsHeard(t *testing.T) {
	onEveryVersion(t, func(t *testing.T, start starter) {
		config, _ := loginsOfTheDocs()
		settings := loginAs(start(t, strings.Replace(config, "jetstream {", "jetstream { domain: hub,", 1)), "row0")
		settings.Domain = "hub"
		u := userOf(t, settings)
		u.refused(second(u.conn.CreateQueue(t.Context(), "q", nil)), backend.Denied, "STREAM.CREATE")
	})
}

func TestTLSFirstAndAServerName(t *testing.T) {
	t.Parallel()
	public, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"nats.test"}}
	certificate := saved(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, key))}))
	keyFile := saved(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
	files := strings.NewReplacer("@DIR@/c.pem", filepath.ToSlash(string(certificate)), "@DIR@/k.pem", filepath.ToSlash(string(keyFile)))
	settings := nats.Settings{URL: startCurrent(t, files.Replace(setup("tls-first.conf"))), CAFile: certificate}
	asksFor(t, settings, "tls_first")
	settings.TLSFirst = true
	asksFor(t, settings, "server_name")
	settings.ServerName = "other.test"
	asksFor(t, settings, "server_name")
	settings.ServerName = "nats.test"
	doesEverything(t, settings)

	settings.URL = startCurrent(t, plainConfig)
	if _, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(backend.Describe(err).Hint, "remove tls_first") {
		t.Errorf("TLS first on a plain server: %v", err)
	}
}
