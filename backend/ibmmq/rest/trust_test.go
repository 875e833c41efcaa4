package rest_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/backend/ibmmq"
	"qdesk/backend/ibmmq/mqtest"
	"qdesk/backend/ibmmq/rest"
	"qdesk/backend/ibmmq/rest/resttest"
	"qdesk/backend/probe"
)

// startAs serves with a self-signed certificate for mq.internal, and returns its fingerprint.
func startAs(t *testing.T, until time.Time) (*resttest.Server, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	backendtest.Must(t, err)
	template := &x509.Certificate{DNSNames: []string{"mq.internal"}, NotBefore: until.AddDate(-1, 0, 0), NotAfter: until}
	raw, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	backendtest.Must(t, err)
	sum := sha256.Sum256(raw)
	server := resttest.Start(t, resttest.WithCertificate(tls.Certificate{Certificate: [][]byte{raw}, PrivateKey: key}))
	return server, strings.ReplaceAll(fmt.Sprintf("% X", sum[:]), " ", ":")
}

func TestACertificateForAnotherNameIsTrustedByNameOrPin(t *testing.T) {
	server, pin := startAs(t, time.Now().Add(time.Hour))
	expired, expiredPin := startAs(t, time.Now().Add(-time.Hour))
	for _, c := range []struct {
		server *resttest.Server
		config rest.Config
		// hint is that of the refusal, if there is one.
		hint string
	}{
		{server, rest.Config{CAFile: backend.Path(server.CAFile), ServerName: "mq.internal"}, ""},
		{server, rest.Config{CertSHA256: pin}, ""},
		{server, rest.Config{CertSHA256: strings.ToLower(strings.ReplaceAll(pin, ":", ""))}, ""},
		{server, rest.Config{CAFile: backend.Path(server.CAFile)}, "server_name"},
		{server, rest.Config{CAFile: backend.Path(server.CAFile), ServerName: "other.internal"}, "server_name"},
		{server, rest.Config{ServerName: "mq.internal"}, "cert_sha256"},
		{server, rest.Config{CertSHA256: expiredPin}, "replaced"},
		{expired, rest.Config{CertSHA256: expiredPin}, "renewed"},
	} {
		given, before := c.server.Config(), c.server.Requests("", "")
		c.config.URL = given.URL
		settings := &ibmmq.Settings{QueueManager: given.QueueManager, User: given.User, Password: given.Password, Retry: given.Retry, REST: c.config}
		conn, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler))
		backendtest.Must(t, err)
		_, direct := conn.(backend.QueueInquirer).InquireQueue(t.Context(), mqtest.DeadLetterQueue)
		_, probed := probe.New(slog.New(slog.DiscardHandler)).Run(t.Context(), settings)
		backendtest.Must(t, conn.Close())
		if c.hint == "" {
			backendtest.Must(t, direct, probed)
			continue
		}
		seen := map[*resttest.Server]string{server: pin, expired: expiredPin}[c.server]
		wantError(t, direct, backend.Denied, seen, c.hint)
		wantError(t, probed, backend.Denied, "tls step", seen, c.hint)
		if c.server.Requests("", "") != before {
			t.Errorf("with %+v the password was sent", c.config)
		}
	}
}

func TestTrustKeysThatWouldDoNothingAreRefused(t *testing.T) {
	pin := strings.Repeat("ab", 32)
	for words, config := range map[string]rest.Config{
		"64 hex digits":    {URL: "https://mq", CertSHA256: pin[:40]},
		"an https url":     {URL: "http://mq", CertSHA256: pin},
		"server_name":      {URL: "http://mq", ServerName: "mq"},
		"would be ignored": {URL: "https://mq", CertSHA256: pin, CAFile: "ca.pem"},
	} {
		wantError(t, config.Validate(), backend.Invalid, words)
	}
}
