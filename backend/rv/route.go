package rv

import (
	"context"
	"net"

	"qdesk/backend"
)

// Route implements [backend.Router].
func (s *Settings) Route(context.Context) (backend.Route, error) {
	address, err := daemonAddress(s.Daemon)
	if err != nil {
		return backend.Route{}, err
	}
	host, port, err := net.SplitHostPort(address)
	return backend.Route{Servers: []backend.Server{{Host: host, Port: port}}, Unguarded: true}, err
}
