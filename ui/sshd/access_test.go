package sshd

import (
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/ui/sshd/sshtest"
)

func TestAccessEndsWithTheCertificate(t *testing.T) {
	f, authority := serve(t, config.SSHLimits{}), sshtest.NewKey(t)
	settings := only(user("bob"))
	settings.CAKeys = []string{authority.Line}
	backendtest.Must(t, f.Reload(settings))
	until := func(end uint64) *sshtest.Client {
		signer := certify(t, authority, sshtest.NewKey(t), func(c *gossh.Certificate) { c.ValidBefore = end })
		return sshtest.Dial(t, f.Addr().String(), signer)
	}
	lasting, brief := until(gossh.CertTimeInfinity), until(uint64(time.Now().Add(3*time.Second).Unix()))
	f.begin(brief.Session(), "wait")
	contains(t, receive(t, f.ended), "certificate has expired")
	if _, err := brief.NewSession(); err == nil {
		t.Error("a session opened after the expiry")
	}
	contains(t, lasting.Run("who", ""), "bob")
}

func TestAKeysFileThatCannotBeReadEndsOnlyItsKeys(t *testing.T) {
	for name, spoil := range map[string]func(path, annsKey string) error{
		"deleted":       func(path, _ string) error { return os.Remove(path) },
		"damaged":       func(path, _ string) error { return os.WriteFile(path, []byte("nonsense"), 0o600) },
		"another's key": func(path, annsKey string) error { return os.WriteFile(path, []byte(annsKey), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			f, key, bob := serve(t, config.SSHLimits{}), sshtest.NewKey(t), user("bob")
			bob.KeysFile = backend.Path(filepath.Join(t.TempDir(), "keys"))
			backendtest.Must(t, os.WriteFile(string(bob.KeysFile), []byte(key.Line), 0o600))
			settings := only(bob, user("ann", f.key.Line))
			backendtest.Must(t, f.Reload(settings))
			f.begin(sshtest.Dial(t, f.Addr().String(), key).Session(), "wait")
			backendtest.Must(t, spoil(string(bob.KeysFile), f.key.Line))
			if f.Reload(settings) == nil {
				t.Error("the reload told of no mistake")
			}
			_, err := sshtest.Try(t, f.Addr().String(), gossh.PublicKeys(key))
			contains(t, err, "unable to authenticate")
			contains(t, receive(t, f.ended), errRevoked.Error())
			contains(t, f.dial().Run("who", ""), "ann")
		})
	}
}

func TestIdleConnectionsShutNobodyOut(t *testing.T) {
	for want, limits := range map[string]config.SSHLimits{
		"64 connections from this address have not logged in": {},
		"its limit of 5 connections":                          {Connections: 5},
	} {
		f := serve(t, limits)
		inside := f.dial()
		contains(t, receive(t, f.logins), "ann")
		oldest := f.socket()
		for range 220 {
			f.socket()
		}
		contains(t, receive(t, f.logins), want)
		_, err := io.ReadAll(oldest)
		backendtest.Must(t, err)
		contains(t, f.dial().Run("who", ""), "ann")
		contains(t, inside.Run("who", ""), "ann")
		contains(t, receive(t, f.logins), "ann") // and no second report
	}
}

func TestAnAddressIsAHostOrAnIPv6Network(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.7:1": "192.0.2.7/32", "[::ffff:192.0.2.7]:1": "192.0.2.7/32", "[2001:db8:0:1:2::3]:1": "2001:db8:0:1::/64",
	} {
		contains(t, networkOf(net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address))), want)
	}
}
