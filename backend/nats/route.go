package nats

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// maxGreeting is far more than the INFO line of a large cluster.
const maxGreeting = 64 << 10

var defaultPorts = map[string]string{"nats": "4222", "tls": "4222", "ws": "80", "wss": "443"}

// Route implements [backend.Router].
func (s *Settings) Route(context.Context) (backend.Route, error) {
	config, err := s.tlsConfig()
	if err != nil {
		return backend.Route{}, backend.Errorf(backend.Invalid, "%w", err).WithHint("check ca_file, cert_file and key_file, which are PEM")
	}
	var route backend.Route
	for text := range strings.SplitSeq(s.URL, ",") {
		address, err := url.Parse(strings.TrimSpace(text))
		if err != nil {
			return route, validateURLs(s.URL)
		}
		server := backend.Server{Host: address.Hostname(), Port: cmp.Or(address.Port(), defaultPorts[address.Scheme]), TLS: config}
		insists := address.Scheme == "tls" || s.CAFile != "" || s.CertFile != ""
		switch {
		case !strings.HasPrefix(address.Scheme, "ws"):
			server.Greet = func(conn net.Conn) (bool, error) { return readGreeting(conn, insists) }
		case address.Scheme == "ws" && !insists:
			server.TLS = nil
		}
		route.Servers = append(route.Servers, server)
	}
	return route, nil
}

// tlsConfig has the client read the files, as it does when it connects.
func (s *Settings) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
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
func readGreeting(conn net.Conn, clientInsists bool) (bool, error) {
	line, err := bufio.NewReaderSize(conn, maxGreeting).ReadSlice('\n')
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
			WithHint("turn on TLS in the server, or use nats:// without ca_file and cert_file")
	}
	return clientInsists || info.Required, nil
}
