package config

import "qdesk/backend"

// SSH is how `qdesk serve` lets people in.
type SSH struct {
	Listen string    `yaml:"listen"`
	Users  []SSHUser `yaml:"users"`
}

// SSHUser is one person, known by public key.
type SSHUser struct {
	Name     string       `yaml:"name"`
	Role     string       `yaml:"role"`
	Keys     []string     `yaml:"keys"`
	KeysFile backend.Path `yaml:"keys_file"`
	Contexts []string     `yaml:"contexts"`
}
