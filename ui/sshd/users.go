package sshd

import (
	"errors"
	"fmt"
	"slices"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"qdesk/admin"
	"qdesk/admin/config"
)

// roster is who may log in. It never changes; a reload makes another.
type roster struct {
	users map[string]admin.Caller
	// owners and authorities are indexed by a key's fingerprint.
	owners      map[string]string
	authorities map[string]bool
}

func newRoster(settings config.SSH) (*roster, error) {
	if err := settings.Validate(); err != nil {
		return nil, settings.Errorf("ssh: %w", err)
	}
	r := &roster{users: map[string]admin.Caller{}, owners: map[string]string{}, authorities: map[string]bool{}}
	authorities, err := readKeys(settings.CAKeys, settings.CAKeysFile)
	if err != nil {
		return nil, settings.Errorf("ssh: the certificate authorities: %w", err)
	}
	for _, key := range authorities {
		r.authorities[gossh.FingerprintSHA256(key)] = true
	}
	for _, user := range settings.Users {
		if err := r.add(user); err != nil {
			return nil, user.Errorf("ssh: the user %s: %w", user.Name, err)
		}
	}
	return r, nil
}

// add accepts a user without keys, or taking away the last one would fail the reload and leave it working.
func (r *roster) add(user config.SSHUser) error {
	keys, err := readKeys(user.Keys, user.KeysFile)
	if err != nil {
		return err
	}
	for _, key := range keys {
		fingerprint := gossh.FingerprintSHA256(key)
		if owner, taken := r.owners[fingerprint]; taken && owner != user.Name {
			return fmt.Errorf("the key %s already belongs to %s", fingerprint, owner)
		}
		r.owners[fingerprint] = user.Name
	}
	caller := admin.Caller{User: user.Name, Role: admin.Role(user.Role), Remote: true}
	if !slices.Contains(user.Contexts, config.AllContexts) {
		caller.Contexts = slices.Compact(slices.Sorted(slices.Values(user.Contexts)))
	}
	r.users[user.Name] = caller
	return nil
}

func (r *roster) admitsNobody() bool {
	return len(r.users) == 0 || len(r.owners)+len(r.authorities) == 0
}

// identify names the user of a key, or of a certificate that was valid at the given time.
func (r *roster) identify(key gossh.PublicKey, at time.Time) (admin.Caller, error) {
	if certificate, ok := key.(*gossh.Certificate); ok {
		name, err := r.principal(certificate, at)
		if err != nil {
			return admin.Caller{}, fmt.Errorf("the certificate %.64q: %w", certificate.KeyId, err)
		}
		return r.users[name], nil
	}
	name, known := r.owners[gossh.FingerprintSHA256(key)]
	if !known {
		return admin.Caller{}, fmt.Errorf("unknown key %s", gossh.FingerprintSHA256(key))
	}
	return r.users[name], nil
}

func (r *roster) principal(certificate *gossh.Certificate, at time.Time) (string, error) {
	if certificate.CertType != gossh.UserCert {
		return "", errors.New("it is not a user certificate")
	}
	if !r.authorities[gossh.FingerprintSHA256(certificate.SignatureKey)] {
		return "", errors.New("its authority is not trusted")
	}
	var names []string
	for name := range r.users {
		if slices.Contains(certificate.ValidPrincipals, name) {
			names = append(names, name)
		}
	}
	// Choosing among several would fall to the login name.
	if len(names) != 1 {
		return "", fmt.Errorf("its principals name %d users, and must name one", len(names))
	}
	if owner, listed := r.owners[gossh.FingerprintSHA256(certificate.Key)]; listed && owner != names[0] {
		return "", fmt.Errorf("its key belongs to %s", owner)
	}
	if len(certificate.CriticalOptions) > 0 {
		return "", errors.New("it has critical options, which qdesk does not enforce")
	}
	checker := gossh.CertChecker{Clock: func() time.Time { return at }}
	return names[0], checker.CheckCert(names[0], certificate)
}

// login is a key that proved itself, and what it was granted.
type login struct {
	key    gossh.PublicKey
	at     time.Time
	caller admin.Caller
}

func (r *roster) stillGrants(l *login) bool {
	now, err := r.identify(l.key, l.at)
	return err == nil && now.User == l.caller.User && now.Role == l.caller.Role && slices.Equal(now.Contexts, l.caller.Contexts)
}

func (l *login) permitsTerminal() bool {
	certificate, isCertificate := l.key.(*gossh.Certificate)
	if !isCertificate {
		return true
	}
	_, permitted := certificate.Extensions["permit-pty"]
	return permitted
}
