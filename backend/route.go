package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
)

// Router is Settings that can say how their system is reached, so that each step of the way can be tested.
type Router interface {
	// Route may read files and secrets, and connects to nothing.
	Route(ctx context.Context) (Route, error)
}

// Route is the way to a system.
type Route struct {
	// Servers are alternatives: one that answers is enough.
	Servers []Server
	// Indirect says why there are no Servers to try, such as a proxy.
	Indirect string
	// GotPastLogin is set where the login comes with the first request, and not
	// with Open. It reports whether that request's failure came after the login.
	GotPastLogin func(*Error) bool
	// Unguarded marks a system that has no permissions.
	Unguarded bool
}

// Server is one address of a system.
type Server struct {
	Host, Port string
	// TLS is nil where none is tried, and NoTLS may then say why.
	TLS   *tls.Config
	NoTLS string
	// Distrust, if set, explains a certificate that was not accepted by the keys of this system.
	// It is nil for other errors.
	Distrust func(error) *Error
	// Greet, if set, reads what the server says first, and reports whether TLS follows.
	Greet func(net.Conn) (bool, error)
}

// HTTPRoute is the way that a transport takes to an address.
func HTTPRoute(address *url.URL, transport *http.Transport) (Route, error) {
	proxy, err := transport.Proxy(&http.Request{URL: address})
	if err != nil {
		// The library's text quotes the proxy's URL, which may hold a password.
		return Route{}, Errorf(Invalid, "the proxy in the environment cannot be used").
			WithHint("check HTTPS_PROXY and HTTP_PROXY")
	}
	if proxy != nil {
		return Route{Indirect: "the proxy " + proxy.Host + " makes the connection"}, nil
	}
	server := Server{Host: address.Hostname(), Port: cmp.Or(address.Port(), "80")}
	if address.Scheme == "https" {
		server.Port, server.TLS = cmp.Or(address.Port(), "443"), transport.TLSClientConfig
	}
	return Route{Servers: []Server{server}}, nil
}

// TransportReporter is a connection that resolves its own way, which a node's status shows.
type TransportReporter interface {
	// Transport returns the parameters in use, under the system's names. It does no I/O.
	Transport() Fields
}
