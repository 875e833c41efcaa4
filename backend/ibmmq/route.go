package ibmmq

import (
	"cmp"
	"context"
	"strings"

	"qdesk/backend"
)

const defaultListenerPort = "1414"

// Route implements [backend.Router].
func (s *Settings) Route(context.Context) (backend.Route, error) {
	if !s.MQI.Given() {
		return s.REST.Route()
	}
	// A queue manager gives one reason, 2035, for a bad login and for a missing authority.
	route := backend.Route{GotPastLogin: func(failure *backend.Error) bool { return failure.Kind == backend.Partial }}
	if s.MQI.CCDT != "" {
		route.Indirect = "IBM's client finds the server in the channel table"
		return route, nil
	}
	for name := range strings.SplitSeq(s.MQI.Connection, ",") {
		host, port, _ := strings.Cut(name, "(")
		server := backend.Server{Host: strings.TrimSpace(host), Port: cmp.Or(strings.Trim(port, ") "), defaultListenerPort)}
		if s.MQI.Cipher != "" {
			server.NoTLS = "IBM's client does it with the login"
		}
		route.Servers = append(route.Servers, server)
	}
	return route, nil
}
