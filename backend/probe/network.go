package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
)

// reachAny takes the name, TCP and TLS steps to every server at once, and keeps those of the one that got furthest.
func (p Prober) reachAny(ctx context.Context, route backend.Route, steps *trail) error {
	if len(route.Servers) == 0 {
		for range 3 {
			steps.add(Skipped, route.Indirect)
		}
		return nil
	}
	trails, errs := make([]trail, len(route.Servers)), make([]error, len(route.Servers))
	var group sync.WaitGroup
	for i, server := range route.Servers {
		trails[i] = slices.Clone(*steps)
		group.Go(func() { errs[i] = p.reach(ctx, server, &trails[i]) })
	}
	group.Wait()
	best := 0
	for i := range trails {
		if len(trails[i]) > len(trails[best]) {
			best = i
		}
	}
	*steps = trails[best]
	for _, err := range errs {
		if err != nil && errs[best] == nil {
			(*steps)[slices.Index(stepNames, "tcp")].Detail += "; another server failed: " + err.Error()
		}
	}
	return errs[best]
}

func (p Prober) reach(ctx context.Context, server backend.Server, steps *trail) error {
	addresses, err := p.resolve(ctx, server.Host, steps)
	if err != nil {
		return err
	}
	conn, err := dial(ctx, addresses, server.Port)
	if err != nil {
		return err
	}
	defer conn.Close()
	steps.add(OK, "connected to "+conn.RemoteAddr().String())
	return secure(ctx, conn, server, steps)
}

func (p Prober) resolve(ctx context.Context, host string, steps *trail) ([]string, error) {
	if net.ParseIP(host) != nil {
		steps.add(Skipped, host+" is an address already")
		return []string{host}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	addresses, err := p.Lookup(ctx, host)
	if err != nil {
		return nil, backend.Errorf(backend.Unreachable, "find %s: %w", host, err).
			WithHint("check the spelling of the host or region, and that you are on the VPN or network that knows it")
	}
	steps.add(OK, host+" is "+strings.Join(addresses, ", "))
	return addresses, nil
}

func dial(ctx context.Context, addresses []string, port string) (conn net.Conn, err error) {
	dialer := net.Dialer{Timeout: max(2*time.Second, networkTimeout/time.Duration(max(len(addresses), 1)))}
	for _, address := range addresses {
		if conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(address, port)); err == nil {
			return conn, nil
		}
	}
	hint := "check the port, and that the server runs"
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		hint = "nothing answered: check the VPN, and that the firewalls let port " + port + " through"
	}
	return nil, backend.Errorf(backend.Unreachable, "%w", err).WithHint("%s", hint)
}

func secure(ctx context.Context, conn net.Conn, server backend.Server, steps *trail) error {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	wanted := server.TLS != nil
	if server.Greet != nil {
		var err error
		if wanted, err = server.Greet(conn); err != nil {
			return err
		}
	}
	if !wanted {
		steps.add(Skipped, cmp.Or(server.NoTLS, "the connection is not encrypted"))
		return nil
	}
	config := server.TLS.Clone()
	config.ServerName = cmp.Or(config.ServerName, server.Host)
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		if server.Distrust != nil && server.Distrust(err) != nil {
			return server.Distrust(err)
		}
		return handshakeError(err)
	}
	state := secured.ConnectionState()
	until := state.PeerCertificates[0].NotAfter.Format(time.DateOnly)
	steps.add(OK, tls.VersionName(state.Version)+", certificate valid until "+until)
	return nil
}

func handshakeError(err error) error {
	kind, hint := backend.Denied, "set ca_file to a PEM file with the certificate's issuer"
	switch {
	case errors.As(err, new(x509.HostnameError)):
		hint = "use a host name that the certificate holds, or set server_name to one"
	case errors.As(err, new(x509.CertificateInvalidError)):
		hint = "check this machine's clock, or have the certificate renewed"
	case !errors.As(err, new(*tls.CertificateVerificationError)):
		kind, hint = backend.Unreachable, "check that this port speaks TLS, and whether it wants cert_file and key_file"
	}
	return backend.Errorf(kind, "%w", err).WithHint("%s", hint)
}
