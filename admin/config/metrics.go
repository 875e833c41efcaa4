package config

import (
	"cmp"
	"fmt"
	"net"
)

// Metrics is how `qdesk serve` offers figures to Prometheus.
type Metrics struct {
	// Listen is the address and port. It asks for no login, and names the objects of every context.
	// Default: `127.0.0.1:9464`
	Listen string `yaml:"listen"`
}

// Address is where to listen, or "" without the section.
func (m *Metrics) Address() string {
	if m == nil {
		return ""
	}
	return cmp.Or(m.Listen, "127.0.0.1:9464")
}

// Validate checks the form of the address.
func (m *Metrics) Validate() error {
	if _, _, err := net.SplitHostPort(m.Address()); err != nil {
		return fmt.Errorf("listen is a host and a port, such as 127.0.0.1:9464, not %q", m.Listen)
	}
	return nil
}
