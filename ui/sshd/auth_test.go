package sshd

import (
	"crypto/rand"
	"io"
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

// publicHalf offers a key without holding it.
type publicHalf struct{ gossh.Signer }

func (publicHalf) Sign(io.Reader, []byte) (*gossh.Signature, error) {
	return &gossh.Signature{Format: "unsigned"}, nil
}

func TestOnlyAKnownKeyGetsIn(t *testing.T) {
	f := serve(t, config.SSHLimits{})
	answer := func(string, string, []string, []bool) ([]string, error) { return nil, nil }
	for _, c := range []struct {
		methods []gossh.AuthMethod
		want    string
	}{
		{nil, "no public key"},
		{[]gossh.AuthMethod{gossh.Password("secret")}, "no public key"},
		{[]gossh.AuthMethod{gossh.KeyboardInteractive(answer)}, "no public key"},
		{[]gossh.AuthMethod{gossh.PublicKeys(sshtest.NewKey(t), sshtest.NewKey(t))}, "unknown key SHA256:"},
	} {
		_, err := sshtest.Try(t, f.Addr().String(), c.methods...)
		contains(t, err, "unable to authenticate")
		contains(t, receive(t, f.logins), c.want)
	}
	f.dial()
	contains(t, receive(t, f.logins), "ann <nil>")
}

func TestIdentityIsThatOfTheKeyThatSigned(t *testing.T) {
	f, bossKey := serve(t, config.SSHLimits{}), sshtest.NewKey(t)
	boss := config.SSHUser{Name: "boss", Role: "admin", Contexts: []string{"*"}, Keys: []string{bossKey.Line}}
	// The second user's name is the one that the test client logs in under.
	backendtest.Must(t, f.Reload(only(user("ann", f.key.Line), user(sshtest.Config().User, sshtest.NewKey(t).Line), boss)))
	client, err := sshtest.Try(t, f.Addr().String(), gossh.PublicKeys(publicHalf{bossKey}, f.key))
	backendtest.Must(t, err)
	contains(t, client.Run("who", ""), "ann viewer false true")
	contains(t, receive(t, f.logins), "ann <nil>")
	contains(t, sshtest.Dial(t, f.Addr().String(), bossKey).Run("who", ""), "boss admin true true")
}

func TestKeysFile(t *testing.T) {
	f, key := serve(t, config.SSHLimits{}), sshtest.NewKey(t)
	bob := user("bob")
	bob.KeysFile = backend.Path(filepath.Join(t.TempDir(), "keys"))
	load := func(content string) error {
		backendtest.Must(t, os.WriteFile(string(bob.KeysFile), []byte(content), 0o600))
		return f.Reload(only(user("ann", f.key.Line), bob))
	}
	contains(t, f.Reload(only(bob)), string(bob.KeysFile))
	contains(t, load("# bob\n\nssh-ed25519 broken\n"+key.Line), "keys:3: this is not a public key")
	contains(t, load(f.key.Line), "already belongs to ann")
	for _, option := range []string{`from="127.0.0.1"`, `command="who"`, "restrict", "no-pty", "cert-authority", `no-user-rc,expiry-time="20200101"`} {
		contains(t, load(option+" "+key.Line), "keys:1: qdesk does not enforce")
	}
	backendtest.Must(t, load("\ufeff# laptop\r\n\r\n  no-X11-forwarding "+key.Line+" bob@laptop\r\n"))
	contains(t, sshtest.Dial(t, f.Addr().String(), key).Run("who", ""), "bob")
	backendtest.Must(t, load(""))
	f.waitForNoConnections()
}

func certify(t *testing.T, authority gossh.Signer, key sshtest.Key, change func(*gossh.Certificate)) gossh.Signer {
	certificate := &gossh.Certificate{
		Key: key.PublicKey(), CertType: gossh.UserCert, ValidPrincipals: []string{"staff", "bob"},
		ValidBefore: uint64(time.Now().Add(time.Hour).Unix()),
	}
	change(certificate)
	backendtest.Must(t, certificate.SignCert(rand.Reader, authority))
	signer, err := gossh.NewCertSigner(certificate, key)
	backendtest.Must(t, err)
	return signer
}

func TestCertificates(t *testing.T) {
	f, authority, key := serve(t, config.SSHLimits{}), sshtest.NewKey(t), sshtest.NewKey(t)
	settings := only(user("ann", f.key.Line), user("bob"))
	settings.CAKeys = []string{authority.Line}
	backendtest.Must(t, f.Reload(settings))
	refused := func(signer gossh.Signer, want string) {
		_, err := sshtest.Try(t, f.Addr().String(), gossh.PublicKeys(signer))
		contains(t, err, "unable to authenticate")
		contains(t, receive(t, f.logins), want)
	}
	for want, change := range map[string]func(*gossh.Certificate){
		"expired":          func(c *gossh.Certificate) { c.ValidBefore = 1 },
		"not yet valid":    func(c *gossh.Certificate) { c.ValidAfter = c.ValidBefore - 1 },
		"not a user":       func(c *gossh.Certificate) { c.CertType = gossh.HostCert },
		"name 0 users":     func(c *gossh.Certificate) { c.ValidPrincipals = []string{"staff"} },
		"name 2 users":     func(c *gossh.Certificate) { c.ValidPrincipals = []string{"ann", "bob"} },
		"critical options": func(c *gossh.Certificate) { c.CriticalOptions = map[string]string{"force-command": "who"} },
	} {
		refused(certify(t, authority, key, change), want)
	}
	asIs := func(*gossh.Certificate) {}
	refused(certify(t, key, key, asIs), "not trusted")
	refused(certify(t, authority, f.key, asIs), "belongs to ann")
	refused(authority, "unknown key")

	client := sshtest.Dial(t, f.Addr().String(), certify(t, authority, key, asIs))
	contains(t, client.Run("who", ""), "bob viewer")
	contains(t, client.Session().RequestPty("xterm", 24, 80, nil), "failed")
	withTerminal := certify(t, authority, key, func(c *gossh.Certificate) { c.Extensions = map[string]string{"permit-pty": ""} })
	backendtest.Must(t, sshtest.Dial(t, f.Addr().String(), withTerminal).Session().RequestPty("xterm", 24, 80, nil))
	settings.CAKeys = nil
	backendtest.Must(t, f.Reload(settings))
	f.waitForNoConnections()
}
