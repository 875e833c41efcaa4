package sshd

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
)

// roster is who may log in. It never changes; a reload makes another.
type roster struct {
	users map[string]admin.Caller
	// owners and authorities are indexed by a key's fingerprint.
	owners      map[string]string
	authorities map[string]bool
	// leftOut says which keys are missing from it, and why.
	leftOut []error
}

// newRoster fails on a mistake in the settings. One in a keys file costs only the keys that it touches,
// or deleting the file would leave them working. A key that two users claim stays with its earlier owner.
func newRoster(settings config.SSH, earlierOwners map[string]string) (*roster, error) {
	if err := settings.Validate(); err != nil {
		return nil, settings.Errorf("ssh: %w", err)
	}
	r := &roster{users: map[string]admin.Caller{}, owners: map[string]string{}, authorities: map[string]bool{}}
	authorities, err := r.readKeys(settings.Place, "the certificate authorities", settings.CAKeys, settings.CAKeysFile)
	if err != nil {
		return nil, err
	}
	for _, fingerprint := range authorities {
		r.authorities[fingerprint] = true
	}
	claimants := map[string][]string{}
	for _, user := range settings.Users {
		keys, err := r.readKeys(user.Place, "the user "+user.Name, user.Keys, user.KeysFile)
		if err != nil {
			return nil, err
		}
		for _, fingerprint := range keys {
			if others := claimants[fingerprint]; len(others) > 0 {
				r.leftOut = append(r.leftOut,
					user.Errorf("ssh: the user %s: the key %s already belongs to %s", user.Name, fingerprint, others[0]))
			}
			claimants[fingerprint] = append(claimants[fingerprint], user.Name)
		}
		r.users[user.Name] = callerOf(user)
	}
	for fingerprint, names := range claimants {
		if len(names) == 1 {
			r.owners[fingerprint] = names[0]
		} else if earlier := earlierOwners[fingerprint]; slices.Contains(names, earlier) {
			r.owners[fingerprint] = earlier
		}
	}
	return r, nil
}

// readKeys gives the fingerprints, each once, of the keys in the settings and in a file. There may be none.
func (r *roster) readKeys(place config.Place, whose string, inline []string, path backend.Path) ([]string, error) {
	keys, err := parseKeys(strings.NewReader(strings.Join(inline, "\n")), "key ")
	if err != nil {
		return nil, place.Errorf("ssh: %s: %w", whose, err)
	}
	more, err := readKeysFile(path)
	if err != nil {
		r.leftOut = append(r.leftOut, place.Errorf("ssh: %s: %w", whose, err))
	}
	var fingerprints []string
	for _, key := range append(keys, more...) {
		fingerprints = append(fingerprints, gossh.FingerprintSHA256(key))
	}
	slices.Sort(fingerprints)
	return slices.Compact(fingerprints), nil
}

func callerOf(user config.SSHUser) admin.Caller {
	caller := admin.Caller{User: user.Name, Role: admin.Role(user.Role), Remote: true}
	if !slices.Contains(user.Contexts, config.AllContexts) {
		caller.Contexts = slices.Compact(slices.Sorted(slices.Values(user.Contexts)))
	}
	return caller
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
	return err == nil && now.User == l.caller.User && now.Role == l.caller.Role &&
		slices.Equal(now.Contexts, l.caller.Contexts)
}

// timeLeft is how long the login's certificate stays valid. A plain key has all the time there is.
func (l *login) timeLeft() time.Duration {
	const never = 1 << 40 // in seconds; certificates say "forever" with numbers that overflow a time
	certificate, isCertificate := l.key.(*gossh.Certificate)
	if !isCertificate || certificate.ValidBefore > never {
		return math.MaxInt64
	}
	return time.Until(time.Unix(int64(certificate.ValidBefore), 0))
}

func (l *login) permitsTerminal() bool {
	certificate, isCertificate := l.key.(*gossh.Certificate)
	if !isCertificate {
		return true
	}
	_, permitted := certificate.Extensions["permit-pty"]
	return permitted
}
