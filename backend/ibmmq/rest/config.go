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
	if _, err := serverRoot(c.URL); err != nil {
		return err
	}
	switch {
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
		return "", backend.Errorf(backend.Invalid, "url cannot hold a user or password").WithHint("give them as user and password_env")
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
	config := &tls.Config{MinVersion: tls.VersionTLS12}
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

// permissionCodes are what a user gets whom mqweb knows, and who lacks a role or an authority.
var permissionCodes = []string{"MQWB0103E", "MQWB0108E", "MQWB0113E", "2035"}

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
	route.GotPastLogin = func(failure *backend.Error) bool {
		return failure.Kind == backend.Partial || slices.Contains(permissionCodes, failure.VendorCode)
	}
	return route, err
}
