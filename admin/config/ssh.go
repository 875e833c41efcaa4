package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"qdesk/backend"
)

// AllContexts in a user's contexts stands for every one, present and future.
const AllContexts = "*"

// SSH is how `qdesk serve` lets people in.
type SSH struct {
	Place
	// Listen is the address and port.
	// Default: `127.0.0.1:2222`
	Listen string `yaml:"listen"`
	// HostKeyFile is the server's private key, which is made if it is missing.
	// Default: `ssh_host_ed25519_key` in the state folder
	HostKeyFile backend.Path `yaml:"host_key_file"`
	// CAKeys are the public keys of the authorities whose user certificates are trusted.
	CAKeys []string `yaml:"ca_keys"`
	// CAKeysFile holds more of them, one a line.
	CAKeysFile backend.Path `yaml:"ca_keys_file"`
	// Users are the people who may log in.
	Users []SSHUser `yaml:"users"`
	// Limits bound what clients may cost.
	Limits SSHLimits `yaml:"limits"`
}

// SSHUser is one person, known by public key or by a certificate's principal.
type SSHUser struct {
	Place
	// Name is the user in the audit, and a certificate's principal. It is required.
	Name string `yaml:"name"`
	// Role is viewer, operator or admin. It is required.
	Role string `yaml:"role"`
	// Keys are the user's public keys, as in authorized_keys.
	Keys []string `yaml:"keys"`
	// KeysFile holds more of them, one a line.
	KeysFile backend.Path `yaml:"keys_file"`
	// Contexts are those that the user may use, or "*" for all. They are required.
	Contexts []string `yaml:"contexts"`
}

// SSHLimits bound what clients may cost. Zero is the default, never "no limit".
type SSHLimits struct {
	// Handshake is how long a client may take to log in.
	Handshake time.Duration `yaml:"handshake"`
	// Idle is how long a connection may have no input, unless it runs a command without a terminal.
	Idle time.Duration `yaml:"idle"`
	// Stall is how long a client may leave output unread, or a keep-alive unanswered.
	Stall time.Duration `yaml:"stall"`
	// Connections counts all of the server's, those still logging in included.
	Connections uint16 `yaml:"connections"`
	// PendingPerAddress counts those from one address, or IPv6 /64, that have not logged in.
	PendingPerAddress uint16 `yaml:"pending_per_address"`
	// Sessions counts those of one connection.
	Sessions uint16 `yaml:"sessions"`
	// CommandBytes bounds a command line.
	CommandBytes uint32 `yaml:"command_bytes"`
	// EnvBytes bounds the value of one variable.
	EnvBytes uint16 `yaml:"env_bytes"`
	// StdinBytes bounds a session's input.
	StdinBytes int64 `yaml:"stdin_bytes"`
	// Columns is the greatest width at which a console is drawn.
	Columns uint16 `yaml:"columns"`
	// Rows is the greatest height at which a console is drawn.
	Rows uint16 `yaml:"rows"`
}

// OrDefaults fills in the limits that were left out.
func (l SSHLimits) OrDefaults() SSHLimits {
	return SSHLimits{
		Handshake:         cmp.Or(l.Handshake, 30*time.Second),
		Idle:              cmp.Or(l.Idle, 8*time.Hour),
		Stall:             cmp.Or(l.Stall, time.Minute),
		Connections:       cmp.Or(l.Connections, 200),
		PendingPerAddress: cmp.Or(l.PendingPerAddress, 64),
		Sessions:          cmp.Or(l.Sessions, 10),
		CommandBytes:      cmp.Or(l.CommandBytes, 64<<10),
		EnvBytes:          cmp.Or(l.EnvBytes, 256),
		StdinBytes:        cmp.Or(l.StdinBytes, 1<<30),
		Columns:           cmp.Or(l.Columns, 1000),
		Rows:              cmp.Or(l.Rows, 500),
	}
}

// Validate refuses negative limits.
func (l SSHLimits) Validate() error {
	if min(l.Handshake, l.Idle, l.Stall) < 0 || l.StdinBytes < 0 {
		return errors.New("a limit cannot be negative")
	}
	return nil
}

// Address is where to listen: on loopback, unless the settings say otherwise.
func (s SSH) Address() string { return cmp.Or(s.Listen, "127.0.0.1:2222") }

// Validate checks all but the keys, which only the server reads.
func (s SSH) Validate() error {
	if _, _, err := net.SplitHostPort(s.Address()); err != nil {
		return fmt.Errorf("listen is a host and a port, such as 127.0.0.1:2222, not %q", s.Listen)
	}
	named := map[string]bool{}
	for _, user := range s.Users {
		if err := user.Validate(); err != nil {
			return err
		}
		if named[user.Name] {
			return fmt.Errorf("two users are named %s", user.Name)
		}
		named[user.Name] = true
	}
	return s.Limits.Validate()
}

var (
	// The length is checked apart: a counted repeat of these classes takes megabytes to compile.
	userName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@+-]*$`) })
	roles    = []string{"viewer", "operator", "admin"}
)

// Validate insists on a role and contexts, since any default would grant something unasked.
func (u SSHUser) Validate() error {
	switch {
	case !userName().MatchString(u.Name) || utf8.RuneCountInString(u.Name) > 128:
		return fmt.Errorf("a user's name is up to 128 letters, digits and . _ @ + -, not %q", u.Name)
	case !slices.Contains(roles, u.Role):
		return fmt.Errorf("the role of %s must be one of %s, not %q", u.Name, strings.Join(roles, ", "), u.Role)
	case len(u.Contexts) == 0:
		return fmt.Errorf("%s has no contexts: list them, or write [%q] for all", u.Name, AllContexts)
	case len(u.Contexts) > 1 && slices.Contains(u.Contexts, AllContexts):
		return fmt.Errorf("the contexts of %s are either %q or a list of names, not both", u.Name, AllContexts)
	}
	return nil
}

func checkUserContexts(settings *Settings) error {
	if settings.SSH == nil {
		return nil
	}
	var known []string
	for _, context := range settings.Contexts {
		known = append(known, context.Name)
	}
	for _, user := range settings.SSH.Users {
		for _, name := range user.Contexts {
			if name != AllContexts && !slices.Contains(known, name) {
				return user.Errorf("ssh: the user %s names the context %q, and there is none", user.Name, name).
					WithHint("the contexts are %s; [%q] is all of them", strings.Join(known, ", "), AllContexts)
			}
		}
	}
	return nil
}
