package nats

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// maxGreeting is far more than the INFO line of a large cluster.
const maxGreeting = 64 << 10

// handshakeTry is how long a server that gave no greeting has to answer a TLS handshake instead.
const handshakeTry = 2 * time.Second

var defaultPorts = map[string]string{"nats": "4222", "tls": "4222", "ws": "80", "wss": "443"}

// Route implements [backend.Router].
func (s *Settings) Route(ctx context.Context) (backend.Route, error) {
	config, err := s.tlsConfig()
	if err != nil {
		return backend.Route{}, backend.Errorf(backend.Invalid, "%w", err).
			WithHint("check ca_file, cert_file and key_file, which are PEM")
	}
	var route backend.Route
	for text := range strings.SplitSeq(s.URL, ",") {
		address, err := url.Parse(strings.TrimSpace(text))
		if err != nil {
			return route, validateURLs(s.URL)
		}
		server := backend.Server{
			Host: address.Hostname(), Port: cmp.Or(address.Port(), defaultPorts[address.Scheme]), TLS: config,
		}
		insists := address.Scheme == "tls" || len(s.tlsOptions()) > 0
		switch {
		case s.TLSFirst:
		case !strings.HasPrefix(address.Scheme, "ws"):
			server.Greet = func(conn net.Conn) (bool, error) { return readGreeting(ctx, conn, insists) }
		case address.Scheme == "ws" && !insists:
			server.TLS = nil
		}
		route.Servers = append(route.Servers, server)
	}
	return route, nil
}

// tlsConfig has the client read the files, as it does when it connects.
func (s *Settings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: s.ServerName}
	var options nats.Options
	for _, option := range s.tlsOptions() {
		if err := option(&options); err != nil {
			return nil, err
		}
	}
	var err error
	if options.RootCAsCB != nil {
		config.RootCAs, err = options.RootCAsCB()
	}
	if options.TLSCertCB != nil && err == nil {
		config.Certificates = make([]tls.Certificate, 1)
		config.Certificates[0], err = options.TLSCertCB()
	}
	return config, err
}

// readGreeting reports whether TLS follows the INFO line, which a server sends in the clear.
func readGreeting(ctx context.Context, conn net.Conn, clientInsists bool) (bool, error) {
	line, err := bufio.NewReaderSize(conn, maxGreeting).ReadSlice('\n')
	if err != nil && speaksTLS(ctx, conn.RemoteAddr().String()) {
		return false, errTLSFirst(conn.RemoteAddr().String())
	}
	var info struct {
		Required  bool `json:"tls_required"`
		Available bool `json:"tls_available"`
	}
	if err != nil || json.Unmarshal(bytes.TrimPrefix(line, []byte("INFO ")), &info) != nil {
		return false, backend.Errorf(backend.Unreachable, "%s does not greet as a NATS server does", conn.RemoteAddr()).
			WithHint("check that url has the port for clients, which is usually 4222")
	}
	if clientInsists && !info.Required && !info.Available {
		return false, backend.Errorf(backend.Unreachable, "%s offers no TLS", conn.RemoteAddr()).
			WithHint("turn on TLS in the server, or use nats:// without ca_file, cert_file and server_name")
	}
	return clientInsists || info.Required, nil
}

// explainHandshake names tls_first where the client and the server differ about who speaks first.
func (s *Settings) explainHandshake(ctx context.Context, failure error) error {
	if s.TLSFirst && errors.As(failure, new(tls.RecordHeaderError)) {
		return backend.Errorf(backend.Unreachable, "%w", failure).
			WithHint("the server greets in the clear: remove tls_first from the context")
	}
	dialing, isNetwork := errors.AsType[*net.OpError](failure)
	if s.TLSFirst || backend.KindOf(failure) != backend.Unreachable || isNetwork && dialing.Op == "dial" {
		return failure
	}
	route, _ := s.Route(ctx) // without one, there is nothing to add
	for _, server := range route.Servers {
		if address := net.JoinHostPort(server.Host, server.Port); server.Greet != nil && speaksTLS(ctx, address) {
			return errTLSFirst(address)
		}
	}
	return failure
}

func errTLSFirst(address string) error {
	return backend.Errorf(backend.Invalid, "%s speaks TLS before it greets, and the context lacks tls_first", address).
		WithHint("set tls_first: true in the context")
}

// speaksTLS reports whether a server answers a handshake with a certificate, trusted or not.
func speaksTLS(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, handshakeTry)
	defer cancel()
	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err == nil || errors.As(err, new(*tls.CertificateVerificationError))
}
