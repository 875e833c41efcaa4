package rest

import (
	"net/http"
	"net/url"
	"slices"

	"qdesk/backend"
)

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
