// Package rv is the driver for a Rendezvous daemon, reached over TCP without
// TIBCO's library.
//
// A topic is a subject. Delivery is what TIBCO calls reliable: at most once, to
// whoever listens now. The certified protocol is unpublished, so nothing is
// ever sent under its subjects.
//
// A message's body is the encoded TibrvMsg, or the bytes of a bare value.
// Attributes do not travel.
package rv

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"unicode"

	"qdesk/backend"
)

const (
	defaultPort    = "7500"
	defaultService = "rendezvous"
	maxParameter   = 1024
)

// Driver serves contexts of type rv.
var Driver = backend.Driver{
	Type:        "rv",
	NewSettings: func() backend.Settings { return &Settings{} },
	CommonKeys: []backend.CommonKey{
		{Name: "daemon", Help: "the daemon, such as tcp:host:7500"},
		{Name: "service", Help: "the UDP service", Advanced: true},
		{Name: "network", Help: "the network parameter", Advanced: true},
	},
}

// Settings are the keys of an rv context: the three parameters of a transport.
type Settings struct {
	// Daemon is the address that is dialled, such as tcp:host:7500.
	// Default: port 7500 on this machine
	Daemon string `yaml:"daemon"`
	// Service is the UDP port or service name that the daemon is asked for.
	// Default: `rendezvous`, else `7500`
	Service string `yaml:"service"`
	// Network is "interface;groups;send address", which goes to the daemon as text.
	// Default: the daemon's primary interface
	Network string `yaml:"network"`
}

// Validate checks the spelling of each parameter.
func (s *Settings) Validate() error {
	if all := s.Daemon + s.Service + s.Network; len(all) > maxParameter || strings.ContainsFunc(all, unicode.IsControl) {
		return backend.Errorf(backend.Invalid,
			"daemon, service and network hold at most %d bytes together, and no control character", maxParameter)
	}
	if strings.Count(s.Network, ";") > 2 {
		return backend.Errorf(backend.Invalid, "network %q has more than three parts", s.Network).
			WithHint("write interface;groups;send address, as in lan0;225.1.1.1")
	}
	if s.Service != "" {
		parts := strings.Split(s.Service, ":")
		for _, part := range parts {
			if len(parts) > 2 || part == "" || isNumber(part) && !isPort(part) {
				return backend.Errorf(backend.Invalid,
					"service %q is not a UDP port, a service's name, or two of them with a colon", s.Service)
			}
		}
	}
	_, err := daemonAddress(s.Daemon)
	return err
}

// Address names the daemon, and the service and network where they are set.
func (s *Settings) Address() string {
	address, _ := daemonAddress(s.Daemon) // Validate reports the error
	address = "tcp:" + address
	if s.Service != "" {
		address += " service " + s.Service
	}
	if s.Network != "" {
		address += " network " + s.Network
	}
	return address
}

// Open connects to the daemon. Unlike TIBCO's library, it never starts one.
func (s *Settings) Open(ctx context.Context, log *slog.Logger) (backend.Conn, error) {
	address, err := daemonAddress(s.Daemon)
	if err != nil {
		return nil, err
	}
	service, err := resolveService(ctx, s.Service)
	if err != nil {
		return nil, err
	}
	conn, err := open(ctx,
		transport{address: address, service: service, network: s.Network, user: userName(), token: newToken}, log)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// daemonAddress reads [tcp:][host:]port, and a host alone.
func daemonAddress(daemon string) (string, error) {
	rest := daemon
	switch scheme, after, _ := strings.Cut(daemon, ":"); strings.ToLower(scheme) {
	case "ssl":
		return "", backend.Errorf(backend.Invalid, "daemon %q is a secure daemon, whose protocol is unpublished", daemon).
			WithHint("use the tcp: port of a plain daemon, through an SSH tunnel if need be")
	case "tcp":
		rest = after
	}
	host, port, err := net.SplitHostPort(rest)
	switch {
	case isNumber(rest):
		host, port, err = "", rest, nil
	case !strings.Contains(rest, ":"):
		host, port, err = rest, defaultPort, nil
	}
	if err != nil || !isPort(port) || strings.ContainsAny(host, " /@") {
		return "", backend.Errorf(backend.Invalid, "daemon %q is not a daemon's address", daemon).
			WithHint("write 7500, tcp:7500, host:7500 or tcp:host:7500")
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// resolveService turns names into ports, since not every daemon takes a name.
func resolveService(ctx context.Context, service string) (string, error) {
	parts := strings.Split(cmp.Or(service, defaultService), ":")
	for i, part := range parts {
		port, err := net.DefaultResolver.LookupPort(ctx, "udp", part)
		switch {
		case err == nil:
			parts[i] = strconv.Itoa(port)
		case part == defaultService:
			parts[i] = defaultPort
		default:
			return "", backend.Errorf(backend.Invalid, "service %q is not a UDP service that this machine knows", part).
				WithHint("give its port number")
		}
	}
	return strings.Join(parts, ":"), nil
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// Route implements [backend.Router].
func (s *Settings) Route(context.Context) (backend.Route, error) {
	address, err := daemonAddress(s.Daemon)
	if err != nil {
		return backend.Route{}, err
	}
	host, port, err := net.SplitHostPort(address)
	return backend.Route{Servers: []backend.Server{{Host: host, Port: port}}, Unguarded: true}, err
}
