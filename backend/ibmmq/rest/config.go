package rest

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/retry"
)

// The ways to present a user and password.
const (
	LoginBasic = "basic"
	LoginToken = "token"
)

// Config holds the settings of a REST context.
type Config struct {
	// URL is any address on the mqweb server: its root, the console or an API resource.
	URL string `yaml:"url"`
	// Login is basic, or token to log in once and use the cookie.
	// Default: `basic`
	Login string `yaml:"login"`
	// CertFile is a client certificate for mqweb, in PEM.
	CertFile backend.Path `yaml:"cert_file"`
	// KeyFile is the private key of CertFile.
	KeyFile backend.Path `yaml:"key_file"`
	// CAFile holds the certificates to trust for mqweb, in PEM.
	// Default: the system's
	CAFile backend.Path `yaml:"ca_file"`
	// ServerName is the name that mqweb's certificate must hold.
	// Default: the host of URL
	ServerName string `yaml:"server_name" safety:"true"`
	// CertSHA256 trusts just the certificate with this SHA-256 fingerprint, whatever its issuer and names.
	CertSHA256 string `yaml:"cert_sha256" safety:"true"`
	// MessagingUser is a second login, since mqweb's admin roles do not count for messaging.
	MessagingUser string `yaml:"messaging_user"`
	// MessagingPassword is that of MessagingUser.
	MessagingPassword backend.Secret `yaml:"messaging_password"`
	// Gateway is the queue manager beside mqweb that passes commands on to a remote one.
	Gateway string `yaml:"gateway"`

	// The driver fills in the rest, which both transports share.
	QueueManager string         `yaml:"-"`
	User         string         `yaml:"-"`
	Password     backend.Secret `yaml:"-"`
	Retry        retry.Policy   `yaml:"-"`
}

// Validate checks the keys of this transport against each other, without any I/O.
func (c Config) Validate() error {
	root, err := serverRoot(c.URL)
	if err == nil && c.CertSHA256 != "" {
		_, err = parseFingerprint(c.CertSHA256)
	}
	switch {
	case err != nil:
		return err
	case c.ServerName+c.CertSHA256 != "" && !strings.HasPrefix(root, "https:"):
		return backend.Errorf(backend.Invalid, "server_name and cert_sha256 need an https url")
	case c.CertSHA256 != "" && c.CAFile != "":
		return backend.Errorf(backend.Invalid,
			"cert_sha256 trusts one certificate, so ca_file would be ignored: leave one of them out")
	case c.Login != "" && c.Login != LoginBasic && c.Login != LoginToken:
		return backend.Errorf(backend.Invalid, "login must be basic or token, not %q", c.Login)
	case (c.CertFile == "") != (c.KeyFile == ""):
		return backend.Errorf(backend.Invalid, "cert_file and key_file go together")
	case (c.MessagingUser != "") != c.MessagingPassword.Given():
		return backend.Errorf(backend.Invalid, "messaging_user and messaging_password go together")
	case c.Gateway != "" && !mqsc.IsName(c.Gateway):
		return backend.Errorf(backend.Invalid, "gateway %q is not a queue manager's name", c.Gateway)
	}
	return nil
}

// Address is the server's address, for display.
func (c Config) Address() string {
	root, _ := serverRoot(c.URL) // a bad URL may hold a password, and shows as nothing
	return root
}

// serverRoot cuts a pasted URL down to what comes before /ibmmq, which keeps a proxy's prefix.
func serverRoot(pasted string) (string, error) {
	pasted = strings.TrimSpace(pasted)
	if !strings.Contains(pasted, "://") {
		pasted = "https://" + pasted
	}
	address, err := url.Parse(pasted)
	if err != nil || address.Hostname() == "" || (address.Scheme != "https" && address.Scheme != "http") {
		return "", backend.Errorf(backend.Invalid, "url is not an address such as https://mq.example.com:9443")
	}
	if address.User != nil {
		return "", backend.Errorf(backend.Invalid, "url cannot hold a user or password").
			WithHint("give them as user and password_env")
	}
	prefix := address.EscapedPath() + "/"
	for _, marker := range []string{"/ibmmq/rest/", "/ibmmq/console/", "/ibmmq/api/", "/ibmmq/"} {
		if before, _, found := strings.Cut(prefix, marker); found {
			prefix = before
			break
		}
	}
	return address.Scheme + "://" + address.Host + strings.TrimRight(prefix, "/"), nil
}

func (c Config) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.ServerName}
	if c.CertSHA256 != "" {
		wanted, err := parseFingerprint(c.CertSHA256)
		if err != nil {
			return nil, err
		}
		pin(config, wanted)
	}
	if c.CAFile != "" {
		content, err := os.ReadFile(string(c.CAFile))
		if err != nil {
			return nil, backend.Errorf(backend.Invalid, "read ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(content), "\ufeff"))) {
			return nil, backend.Errorf(backend.Invalid, "ca_file %s holds no PEM certificate", c.CAFile).
				WithHint("convert a DER file with: openssl x509 -inform der -in FILE -out ca.pem")
		}
	}
	if c.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(string(c.CertFile), string(c.KeyFile))
		if err != nil {
			return nil, backend.Errorf(backend.Invalid, "read cert_file and key_file: %w", err).
				WithHint("both must be PEM, and the key must not be encrypted")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Route is the way to mqweb.
func (c Config) Route() (backend.Route, error) {
	address, err := url.Parse(c.Address())
	if err != nil {
		return backend.Route{}, err
	}
	config, err := c.tlsConfig()
	if err != nil {
		return backend.Route{}, err
	}
	route, err := backend.HTTPRoute(address, &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config})
	for i := range route.Servers {
		route.Servers[i].Distrust = distrust
	}
	route.GotPastLogin = func(failure *backend.Error) bool {
		return failure.Kind == backend.Partial || slices.Contains(permissionCodes, failure.VendorCode)
	}
	return route, err
}
