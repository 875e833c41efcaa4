package nats

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

const (
	maxReplicas = 5
	// clusterPing finds a server that went without closing its connections, after two are missed.
	clusterPing = 5 * time.Second
)

// Driver serves contexts of type nats. Its options are also those of the local context.
var Driver = backend.Driver{
	Type:         "nats",
	NewSettings:  func() backend.Settings { return &Settings{} },
	QueueOptions: queueOptions,
	CommonKeys: []backend.CommonKey{
		{Name: "url", Help: "the servers"},
		{Name: "user", Help: "who logs in"},
		{Name: "password_env", Help: "the variable that holds the password"},
		{Name: "password_file", Help: "the file that holds the password", Advanced: true},
		{Name: "ca_file", Help: "the authorities to trust, as PEM", Advanced: true},
		{Name: "creds_file", Help: "a credentials file", Advanced: true},
		{
			Name: "subjects", Help: "plain makes a topic the NATS subject of that name, and rv puts it under rv.",
			Advanced: true,
		},
	},
	Import: importCLIContexts,
}

// Features are the same on every server, the embedded engine included.
func (*Settings) Features() backend.Features {
	return backend.Features{ClaimsInFlight: true, Batch: largestBatch, IDsByQueue: true}
}

// Features implements [backend.Featured].
func (*Conn) Features() backend.Features { return new(Settings).Features() }

// Settings are the keys of a nats context.
type Settings struct {
	// URL is one server, or several separated by commas.
	URL string `yaml:"url"`
	// CredsFile is a credentials file. Give one of CredsFile, User, Token and NKey, or none.
	CredsFile backend.Path `yaml:"creds_file"`
	// User is who logs in, with Password.
	User string `yaml:"user"`
	// Password is that of User.
	Password backend.Secret `yaml:"password"`
	// Token is an authentication token.
	Token backend.Secret `yaml:"token"`
	// NKey is a user's seed.
	NKey backend.Secret `yaml:"nkey"`
	// CAFile holds the certificates to trust, in PEM.
	// Default: the system's
	CAFile backend.Path `yaml:"ca_file"`
	// CertFile is a client certificate, in PEM.
	CertFile backend.Path `yaml:"cert_file"`
	// KeyFile is the private key of CertFile.
	KeyFile backend.Path `yaml:"key_file"`
	// TLSFirst starts TLS before the server's greeting, as a server with `handshake_first` needs.
	TLSFirst bool `yaml:"tls_first"`
	// ServerName is the name that the server's certificate must hold.
	// Default: the host in URL
	ServerName string `yaml:"server_name"`
	// InboxPrefix starts the subjects on which replies come.
	// Default: `_INBOX`
	InboxPrefix string `yaml:"inbox_prefix"`
	// Domain is the JetStream domain, where that is not the server's own.
	Domain string `yaml:"domain"`
	// APIPrefix is where the account imports another's JetStream API. It cannot go with Domain.
	// Default: `$JS.API`
	APIPrefix string `yaml:"api_prefix"`
	// Subjects is `plain`, where a topic is the NATS subject of that name, or `rv`, where it lies under `rv.`.
	// Default: `rv`
	Subjects string `yaml:"subjects"`
	// Replicas is how many servers hold each stream that qdesk creates, 1 to 5.
	// Default: `3`, or as many as a smaller cluster has
	Replicas int `yaml:"replicas"`
}

// Validate checks the keys against each other.
func (s *Settings) Validate() error {
	logins := 0
	for _, given := range []bool{s.CredsFile != "", s.User != "", s.Token.Given(), s.NKey.Given()} {
		if given {
			logins++
		}
	}
	switch {
	case logins > 1:
		return backend.Errorf(backend.Invalid, "give only one of creds_file, user, token and nkey")
	case s.Password.Given() && s.User == "":
		return backend.Errorf(backend.Invalid, "password needs a user")
	case (s.CertFile == "") != (s.KeyFile == ""):
		return backend.Errorf(backend.Invalid, "cert_file and key_file go together")
	case s.Replicas < 0 || s.Replicas > maxReplicas:
		return backend.Errorf(backend.Invalid, "replicas is %d, and must be from 1 to %d", s.Replicas, maxReplicas)
	case s.Domain != "" && s.APIPrefix != "":
		return backend.Errorf(backend.Invalid, "give only one of domain and api_prefix")
	case s.Domain != "" && !isLegalName(s.Domain):
		return backend.Errorf(backend.Invalid, "domain must be one word, without dots, spaces or wildcards")
	case !isPrefix(s.InboxPrefix):
		return backend.Errorf(backend.Invalid,
			"inbox_prefix must be a subject without spaces or wildcards, such as _INBOX_ops")
	case !isPrefix(s.APIPrefix):
		return backend.Errorf(backend.Invalid,
			"api_prefix must be a subject without spaces or wildcards, such as JS.shop.API")
	case !slices.Contains([]string{"", rvSubjects, plainSubjects}, s.Subjects):
		return backend.Errorf(backend.Invalid, "subjects is %q, and must be %s or %s", s.Subjects, rvSubjects, plainSubjects)
	}
	return validateURLs(s.URL)
}

// validateURLs never quotes the text, which may hold a password.
func validateURLs(list string) error {
	if strings.Contains(list, "@") {
		return backend.Errorf(backend.Invalid, "url must not hold credentials").
			WithHint("use the keys user and password, or token")
	}
	for text := range strings.SplitSeq(list, ",") {
		parsed, err := url.Parse(strings.TrimSpace(text))
		if err != nil || parsed.Hostname() == "" || defaultPorts[parsed.Scheme] == "" {
			return backend.Errorf(backend.Invalid, "url must name a server, as in nats://host:4222").
				WithHint("the schemes are nats, tls, ws and wss; separate several servers with commas")
		}
	}
	return nil
}

// Address is the URL, which Validate keeps free of credentials.
func (s *Settings) Address() string { return s.URL }

// OpensQuietly implements [backend.QuietOpener].
func (s *Settings) OpensQuietly(context.Context) bool {
	return s.User == "" && !backend.RunsProgram(s.Token, s.NKey)
}

// Open connects to the cluster.
func (s *Settings) Open(ctx context.Context, log *slog.Logger) (backend.Conn, error) {
	conn := &Conn{replicas: s.Replicas, space: s.subjectSpace(), log: log, stopDialing: func() {}}
	options, err := s.login(ctx, conn)
	if err != nil {
		return nil, err
	}
	options = append(options, s.tlsOptions()...)
	options = append(options, nats.PingInterval(clusterPing), nats.CustomReconnectDelay(conn.reconnectDelay))
	if err := conn.connect(ctx, s.URL, options); err != nil {
		return nil, s.explainHandshake(ctx, translate(err, "connect to %s", s.URL))
	}
	return Cluster{conn}, nil
}

func (s *Settings) tlsOptions() (options []nats.Option) {
	if s.ServerName != "" {
		options = append(options, nats.Secure(&tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.ServerName}))
	}
	if s.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if s.CAFile != "" {
		options = append(options, nats.RootCAs(string(s.CAFile)))
	}
	if s.CertFile != "" {
		options = append(options, nats.ClientCert(string(s.CertFile), string(s.KeyFile)))
	}
	return options
}
