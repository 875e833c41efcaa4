package aws

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"qdesk/backend"
	"qdesk/codec/textfile"
)

// credentialsTimeout bounds a fetch, which callers share and none can cancel.
const credentialsTimeout = time.Minute

const defaultSessionName = "qdesk"

// load joins the settings with the environment and the AWS configuration files.
func (s *Settings) load(ctx context.Context) (sdk.Config, error) {
	cfg, _, err := s.loadChain(ctx)
	return cfg, err
}

// loadChain also returns the profile's roles that need a code.
func (s *Settings) loadChain(ctx context.Context) (sdk.Config, *mfaChain, error) {
	chain := &mfaChain{settings: s}
	cfg, err := s.loadFiles(ctx, chain)
	if err == nil && startsWithProcess(cfg.Credentials) {
		chain.roles = nil
		cfg.Credentials = viaProcess(cfg, profileOf(cfg), chain.intercept)
	}
	return cfg, chain, err
}

func (s *Settings) loadFiles(ctx context.Context, chain *mfaChain) (sdk.Config, error) {
	client, err := s.buildableClient(ctx)
	if err != nil {
		return sdk.Config{}, numbered(codeClient, err)
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(s.Region),
		config.WithSharedConfigProfile(s.Profile),
		config.WithHTTPClient(client),
		config.WithRetryer(s.retryer),
		config.WithAssumeRoleCredentialOptions(chain.intercept),
		// A profile's defaults_mode could change the time-outs, or ask the metadata service where we run.
		config.WithDefaultsMode(sdk.DefaultsModeLegacy),
		// The SDK would write to stderr, across the screen.
		config.WithLogger(logging.Nop{}),
	}
	if s.Endpoint != "" {
		options = append(options, everyCallTo(s.Endpoint))
	}
	if s.KeyID.Given() {
		options = append(options, config.WithCredentialsProvider(sdk.CredentialsProviderFunc(s.revealKey)))
	}
	if s.CAFile != "" {
		bundle, err := os.ReadFile(string(s.CAFile))
		if err != nil {
			return sdk.Config{}, numbered(codeClient, invalid("read ca_file: %w", err))
		}
		options = append(options, config.WithCustomCABundle(textfile.NewReader(bytes.NewReader(bundle))))
	}
	respelled, err := s.respelledConfig()
	if respelled != "" {
		defer os.Remove(respelled)
		options = append(options, config.WithSharedConfigFiles([]string{respelled}))
	}
	if err != nil {
		return sdk.Config{}, backend.Errorf(backend.Failed, "read the AWS configuration: %w", err)
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return cfg, invalid("read the AWS configuration: %w", err).WithHint("check the context's profile and ca_file")
	}
	if cfg.Region == "" {
		return cfg, invalid("no AWS region is set").
			WithHint("give the context a region, or set one in its profile or in AWS_REGION")
	}
	return cfg, nil
}

// everyCallTo uses the SDK's older resolver, because its newer settings do not reach the clients
// that it makes for a profile's role, web identity or SSO, and yield to AWS_ENDPOINT_URL_STS and its kin.
//
//nolint:staticcheck // See above.
func everyCallTo(endpoint string) config.LoadOptionsFunc {
	resolve := func(_, region string, _ ...any) (sdk.Endpoint, error) {
		return sdk.Endpoint{
			URL: endpoint, SigningRegion: region, HostnameImmutable: true, Source: sdk.EndpointSourceCustom,
		}, nil
	}
	return config.WithEndpointResolverWithOptions(sdk.EndpointResolverWithOptionsFunc(resolve))
}

func (s *Settings) revealKey(ctx context.Context) (key sdk.Credentials, err error) {
	if key.AccessKeyID, err = s.KeyID.Reveal(ctx); err != nil {
		return key, err
	}
	if key.SecretAccessKey, err = s.Secret.Reveal(ctx); err != nil {
		return key, err
	}
	key.SessionToken, err = s.SessionToken.Reveal(ctx)
	return key, err
}

// fetchCredentials starts from the files each time, so that logging in again
// or rotating a key takes effect without a restart.
func (s *Settings) fetchCredentials(ctx context.Context) (sdk.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	cfg, err := s.load(ctx)
	if err != nil {
		return sdk.Credentials{}, err
	}
	provider := cfg.Credentials
	if s.RoleARN != "" {
		provider = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), s.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(s.RoleSessionName, defaultSessionName)
			o.ExternalID = optional(s.ExternalID)
		})
	}
	credentials, err := provider.Retrieve(ctx)
	if err != nil {
		return credentials, s.credentialsError(err)
	}
	return credentials, nil
}

func (s *Settings) credentialsError(err error) *backend.Error {
	if own, ok := errors.AsType[*backend.Error](err); ok {
		return own
	}
	code, reason := vendorError(err)
	switch {
	case errors.As(err, new(*processcreds.ProviderError)):
		// The SDK's text quotes the program's output, which may hold the secret.
		reason = "the profile's credential_process failed, or printed no valid credentials"
	case strings.Contains(err.Error(), "no EC2 IMDS role found"):
		// The metadata service is only the chain's last resort, and its error would mislead.
		reason = "none were found in the settings, the environment, the profile or the instance's role"
	case isNetworkError(err):
		return backend.Errorf(backend.Unreachable, "get AWS credentials: %s", reason).WithHint(networkHint)
	case permissionBehind(err) != "" && !strings.Contains(reason, "MultiFactorAuthentication"):
		reason = "it needs " + permissionBehind(err) + ": " + reason
	}
	return backend.Errorf(backend.Denied, "get AWS credentials: %s", reason).WithVendorCode(code).
		WithHint("%s", s.loginHint())
}

// loginHint says how to renew this context's credentials.
func (s *Settings) loginHint() string {
	if s.KeyID.Given() {
		return "check the context's key_id, secret and session_token, and this machine's clock"
	}
	profile := cmp.Or(s.Profile, os.Getenv("AWS_PROFILE"), "default")
	if strings.Contains(profile, " ") {
		profile = "'" + profile + "'"
	}
	return "log in with `aws sso login --profile " + profile +
		"` or, for MFA, `context login`, or renew the profile's keys; qdesk needs no restart"
}
