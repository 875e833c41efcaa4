package mqi

import (
	"context"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/retry"
)

// Config is the settings of a client connection.
type Config struct {
	// Channel is the server-connection channel of a client connection, which needs the native build.
	Channel string `yaml:"channel"`
	// Connection is where Channel listens, as host(port).
	Connection string `yaml:"connection"`
	// CCDT is the path or URL of a channel table, which stands in for the channel's settings.
	CCDT string `yaml:"ccdt"`

	// Cipher is the channel's cipher specification, and turns TLS on.
	Cipher string `yaml:"cipher" safety:"true"`
	// PeerName is the distinguished name that the queue manager's certificate must match.
	PeerName string `yaml:"peer_name" safety:"true"`
	// CertificateLabel chooses the client's certificate in KeyRepository.
	CertificateLabel string `yaml:"certificate_label"`
	// KeyRepository is the key store for TLS.
	KeyRepository backend.Path `yaml:"key_repository"`
	// KeyRepositoryPassword opens KeyRepository.
	KeyRepositoryPassword backend.Secret `yaml:"key_repository_password"`

	// KeepContext makes a message that came from MQ keep who put it, and when.
	// Default: `true`
	KeepContext *bool `yaml:"keep_context"`

	// The driver supplies the rest, from keys that both transports share.
	QueueManager string         `yaml:"-"`
	User         string         `yaml:"-"`
	Password     backend.Secret `yaml:"-"`
	Retry        retry.Policy   `yaml:"-"`
	Events       EventMode      `yaml:"-"`
}

// Given reports whether the settings ask for a client connection.
func (c Config) Given() bool { return c.Channel != "" || c.Connection != "" || c.CCDT != "" }

// Validate checks the keys against each other.
func (c Config) Validate() error {
	switch {
	case c.CCDT != "" && c.Channel+c.Connection+c.Cipher+c.PeerName != "":
		return backend.Errorf(backend.Invalid,
			"ccdt defines the channel, so channel, connection, cipher and peer_name would be ignored: leave them out")
	case c.CCDT == "" && (c.Channel == "" || c.Connection == ""):
		return backend.Errorf(backend.Invalid,
			`a client connection needs both channel and connection, such as "mq.example.com(1414)", or a ccdt`)
	case c.CCDT == "" && c.Cipher == "" && c.PeerName+c.CertificateLabel+string(c.KeyRepository) != "":
		return backend.Errorf(backend.Invalid, "peer_name, certificate_label and key_repository need a cipher, "+
			"such as ANY_TLS12_OR_HIGHER: without one there is no TLS")
	}
	return nil
}

func (c Config) keepsContext() bool { return c.KeepContext == nil || *c.KeepContext }

// target fetches the key store's secret anew, so that a reconnection picks up a rotated one.
func (c Config) target(ctx context.Context, password string) (verbs.Target, error) {
	keyPassword, err := c.KeyRepositoryPassword.Reveal(ctx)
	return verbs.Target{
		QueueManager: c.QueueManager, Channel: c.Channel, Connection: c.Connection, CCDT: c.CCDT,
		User: c.User, Password: password,
		Cipher: c.Cipher, PeerName: c.PeerName, CertificateLabel: c.CertificateLabel,
		KeyRepository: string(c.KeyRepository), KeyRepositoryPassword: keyPassword,
		MaxMessageLength: maxMessage,
	}, err
}
