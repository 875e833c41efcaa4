package aws

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"qdesk/backend"
)

// Settings are the keys of an aws context. With no key and no profile, the
// SDK's default chain finds the credentials.
type Settings struct {
	// Region is the AWS region.
	// Default: `AWS_REGION`, or the profile's
	Region string `yaml:"region"`
	// Profile is one of the AWS configuration files. Without it or KeyID, the SDK's default chain finds credentials.
	Profile string `yaml:"profile" safety:"true"`
	// Endpoint takes the place of AWS's addresses for every call, those that log in included.
	Endpoint string `yaml:"endpoint" safety:"true"`

	// Queues are listed even if the login may not list them: names, URLs or ARNs.
	Queues []string `yaml:"queues"`

	// KeyID is the id of an access key, in place of Profile.
	KeyID backend.Secret `yaml:"key_id"`
	// Secret is the secret of that access key.
	Secret backend.Secret `yaml:"secret"`
	// SessionToken goes with a temporary access key.
	SessionToken backend.Secret `yaml:"session_token"`

	// RoleARN is assumed with the credentials that the other keys give.
	RoleARN string `yaml:"role_arn" safety:"true"`
	// RoleSessionName names the session under RoleARN.
	// Default: `qdesk`
	RoleSessionName string `yaml:"role_session_name"`
	// ExternalID is passed on when RoleARN is assumed.
	ExternalID string `yaml:"external_id"`

	// ConnectTimeout bounds making a connection, and again its TLS handshake.
	ConnectTimeout time.Duration `yaml:"connect_timeout"`
	// RequestTimeout bounds one attempt. A long poll gets its wait on top.
	RequestTimeout time.Duration `yaml:"request_timeout"`
	// Retries counts the attempts after the first, up to 20.
	Retries int `yaml:"retries"`
	// MaxConnections bounds the connections to each host, at up to 2,048.
	MaxConnections int `yaml:"max_connections"`
	// Proxy is an http, https or socks5 URL. It is a secret because it may hold a password.
	// Default: `HTTPS_PROXY`
	Proxy backend.Secret `yaml:"proxy"`
	// CAFile holds the certificates to trust, in PEM.
	// Default: the system's
	CAFile backend.Path `yaml:"ca_file"`

	// sessions is the folder of the sessions that MFA codes have opened.
	sessions string
}

const (
	maxRetries     = 20
	maxConnections = 2048
)

var regionPattern = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Validate checks the keys against each other.
func (s *Settings) Validate() error {
	return cmp.Or(
		numbered(codeConnection, s.validateAddress()), numbered(codeHalfAKey, s.validateKey()),
		numbered(codeCredentials, s.validateIdentity()), numbered(codeClient, s.validateClient()),
	)
}

func (s *Settings) validateAddress() error {
	if s.Region != "" && !regionPattern.MatchString(s.Region) {
		return invalid("region %q is not a region's name, such as eu-west-1", s.Region)
	}
	for _, address := range s.Queues {
		_, isURL := parseURL(address, "http", "https")
		if isURL || arn.IsARN(address) {
			address = bareName(address)
		}
		if err := checkName("queue", address, maxQueueName); err != nil {
			return backend.Describe(fmt.Errorf("queues: %w", err))
		}
	}
	if s.Endpoint == "" {
		return nil
	}
	// The value is not repeated, in case it holds a password.
	if endpoint, ok := parseURL(s.Endpoint, "http", "https"); !ok || endpoint.User != nil {
		return invalid("endpoint must be an http:// or https:// URL without a user or password")
	}
	return nil
}

func (s *Settings) validateKey() error {
	switch {
	case s.KeyID.Given() && !s.Secret.Given():
		return invalid("key_id is given without secret").
			WithHint("give both, or neither to use a profile or the default chain")
	case s.Secret.Given() && !s.KeyID.Given():
		return invalid("secret is given without key_id").
			WithHint("give both, or neither to use a profile or the default chain")
	}
	return nil
}

func (s *Settings) validateIdentity() error {
	switch {
	case s.SessionToken.Given() && !s.KeyID.Given():
		return invalid("session_token needs key_id and secret")
	case s.KeyID.Given() && s.Profile != "":
		return invalid("profile and key_id both say who you are").WithHint("keep one of them")
	case s.RoleARN == "" && (s.RoleSessionName != "" || s.ExternalID != ""):
		return invalid("role_session_name and external_id need role_arn")
	case s.RoleARN != "" && !arn.IsARN(s.RoleARN):
		return invalid("role_arn %q is not an ARN, such as arn:aws:iam::123456789012:role/oncall", s.RoleARN)
	}
	return nil
}

func (s *Settings) validateClient() error {
	switch {
	case s.ConnectTimeout <= 0 || s.RequestTimeout <= 0:
		return invalid("connect_timeout and request_timeout must be above 0")
	case s.Retries < 0 || s.Retries > maxRetries:
		return invalid("retries must be from 0 to %d, not %d", maxRetries, s.Retries)
	case s.MaxConnections < 1 || s.MaxConnections > maxConnections:
		return invalid("max_connections must be from 1 to %d, not %d", maxConnections, s.MaxConnections)
	case s.Proxy.Literal != "":
		_, err := parseProxy(s.Proxy.Literal)
		return err
	}
	return nil
}

// Address names the region, and the profile, role and endpoint that are set.
func (s *Settings) Address() string {
	parts := []string{cmp.Or(s.Region, "default region")}
	if s.Profile != "" {
		parts = append(parts, "profile "+s.Profile)
	}
	if s.RoleARN != "" {
		parts = append(parts, s.RoleARN)
	}
	if endpoint, ok := parseURL(s.Endpoint, "http", "https"); ok {
		parts = append(parts, endpoint.Redacted())
	}
	return strings.Join(parts, ", ")
}

func parseProxy(text string) (*url.URL, error) {
	proxy, ok := parseURL(text, "http", "https", "socks5")
	if !ok {
		return nil, invalid("proxy must be an http://, https:// or socks5:// URL")
	}
	return proxy, nil
}

func parseURL(text string, schemes ...string) (*url.URL, bool) {
	parsed, err := url.Parse(text)
	return parsed, err == nil && parsed.Host != "" && slices.Contains(schemes, parsed.Scheme)
}
