package nats_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"qdesk/backend"
	"qdesk/backend/nats"
)

func saved(t *testing.T, content []byte) backend.Path {
	file := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(file, content, 0o600))
	return backend.Path(file)
}

// worksWith stores a message through the settings, and reads it back.
func worksWith(t *testing.T, settings nats.Settings) {
	conn := must(settings.Open(t.Context(), slog.New(slog.DiscardHandler)))
	defer conn.Close()
	cluster, _ := conn.(nats.Cluster)
	u := queueUser{t, cluster.Conn}
	u.create("q", nil, "body")
	u.holds("q", "body")
}

func refusedWith(t *testing.T, settings nats.Settings, kind backend.Kind, words string) {
	t.Helper()
	_, err := settings.Open(t.Context(), slog.New(slog.DiscardHandler))
	queueUser{T: t}.refused(err, kind, words)
}

func TestCredsFile(t *testing.T) {
	t.Parallel()
	operator, account, system := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	resolver := &server.MemAccResolver{}
	for _, pair := range []nkeys.KeyPair{account, system} {
		claims := jwt.NewAccountClaims(must(pair.PublicKey()))
		if pair == account {
			claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
		}
		must(0, resolver.Store(claims.Subject, must(claims.Encode(operator))))
	}
	credsFrom := func(issuer nkeys.KeyPair) backend.Path {
		user := must(nkeys.CreateUser())
		token := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(issuer))
		return saved(t, must(jwt.FormatUserConfig(token, must(user.Seed()))))
	}
	url := startLoopbackServer(t, &server.Options{
		TrustedKeys: []string{must(operator.PublicKey())}, AccountResolver: resolver, SystemAccount: must(system.PublicKey()),
	}).ClientURL()

	worksWith(t, nats.Settings{URL: url, Replicas: 1, CredsFile: credsFrom(account)})
	refusedWith(t, nats.Settings{URL: url, CredsFile: credsFrom(must(nkeys.CreateAccount()))}, backend.Denied, "Authorization")
	refusedWith(t, nats.Settings{URL: url, CredsFile: backend.Path(filepath.Join(t.TempDir(), "gone.creds"))}, backend.Invalid, "gone.creds")
}

// identity is a certificate for 127.0.0.1 with its key, also as files.
type identity struct {
	certificate       *x509.Certificate
	key               ed25519.PrivateKey
	certFile, keyFile backend.Path
}

// issue makes an authority if it is given none.
func issue(t *testing.T, authority *identity) *identity {
	public, key, err := ed25519.GenerateKey(nil)
	must(0, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: authority == nil, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = rand.Text()
	if authority == nil {
		authority = &identity{certificate: template, key: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, authority.certificate, public, authority.key))
	return &identity{
		must(x509.ParseCertificate(der)), key,
		saved(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		saved(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})),
	}
}

func TestTLSWithAClientCertificate(t *testing.T) {
	t.Parallel()
	authority, trusted := issue(t, nil), x509.NewCertPool()
	trusted.AddCert(authority.certificate)
	host, user := issue(t, authority), issue(t, authority)
	url := startLoopbackServer(t, &server.Options{TLSVerify: true, TLSTimeout: 30, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{host.certificate.Raw}, PrivateKey: host.key}},
		ClientCAs:    trusted, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS12,
	}}).ClientURL()

	settings := nats.Settings{URL: url, Replicas: 1, CAFile: authority.certFile, CertFile: user.certFile, KeyFile: user.keyFile}
	worksWith(t, settings)
	settings.CAFile = issue(t, nil).certFile
	refusedWith(t, settings, backend.Denied, "unknown authority")
	if _, err := (&nats.Settings{URL: url, CAFile: authority.certFile}).Open(t.Context(), slog.New(slog.DiscardHandler)); err == nil {
		t.Error("connected without a client certificate")
	}
}
