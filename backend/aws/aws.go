// Package aws is the driver for Amazon SQS queues and SNS topics.
//
// A queue is addressed by name, URL or ARN, and a topic by name or ARN, always
// in the context's own region. Delivery is at least once: a request whose reply
// is lost is sent again, and the message is marked as Repeated. SQS has no
// harmless look, so the driver is no [backend.Browser].
//
// Bodies and attributes travel as they are. What SQS would refuse or alter is
// refused here, before it is sent.
package aws

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"qdesk/backend"
)

// Driver opens contexts of type aws.
var Driver = backend.Driver{
	Type: "aws",
	NewSettings: func() backend.Settings {
		return &Settings{ConnectTimeout: 5 * time.Second, RequestTimeout: 30 * time.Second, Retries: 2, MaxConnections: 64}
	},
	QueueOptions: queueOptions.declared(deadLetterOption, maxReceivesOption),
	TopicOptions: topicOptions.declared(),
	CommonKeys: []backend.CommonKey{
		{Name: "profile", Help: "a profile from this machine's AWS files", Suggest: profileNames},
		{Name: "region", Help: "the region, if the profile has none"},
		{Name: "ca_file", Help: "the authorities to trust, as PEM", Advanced: true},
		{Name: "endpoint", Help: "an address in place of AWS's own", Advanced: true},
		{Name: "role_arn", Help: "a role to assume", Advanced: true},
	},
	DecodeExport: decodeCLIMessage, ExportKey: "Body",
}

// conn is an open context.
type conn struct {
	settings    Settings
	region      string
	log         *slog.Logger
	http        *httpClient
	credentials *sdk.CredentialsCache
	sqs         *sqs.Client
	sns         *sns.Client
	sts         *sts.Client
	cloudwatch  *cloudwatch.Client
	account     atomic.Pointer[string]

	// What follows saves requests, each of which is billed.
	queueURLs  cache[string]    // by name, URL or ARN
	queueARNs  cache[string]    // by name or URL
	sizeLimits cache[sizeLimit] // by queue URL
	topicARNs  cache[string]    // by name
}

// OpensQuietly implements [backend.QuietOpener].
func (s *Settings) OpensQuietly(ctx context.Context) bool {
	if backend.RunsProgram(s.KeyID, s.Secret, s.SessionToken, s.Proxy) {
		return false
	}
	cfg, err := s.loadFiles(ctx, &mfaChain{settings: s})
	return err == nil && !startsWithProcess(cfg.Credentials) && s.CodeWanted(ctx) == ""
}

// Open reads the AWS configuration files. It makes no request: credentials are
// fetched when they are first needed.
func (s *Settings) Open(ctx context.Context, log *slog.Logger) (backend.Conn, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	cfg, err := s.load(ctx)
	if err != nil {
		return nil, numbered(codeConnection, err)
	}
	c := &conn{
		settings: *s, region: cfg.Region, log: log,
		http: newHTTPClient(cfg.HTTPClient, s.RequestTimeout),
	}
	c.credentials = sdk.NewCredentialsCache(sdk.CredentialsProviderFunc(c.fetchCredentials),
		func(o *sdk.CredentialsCacheOptions) { o.ExpiryWindow = expiryWindow })
	cfg.HTTPClient, cfg.Credentials = c.http, c.credentials
	c.sqs, c.sns = sqs.NewFromConfig(cfg), sns.NewFromConfig(cfg)
	c.sts, c.cloudwatch = sts.NewFromConfig(cfg), cloudwatch.NewFromConfig(cfg)
	return c, nil
}

func (c *conn) Close() error {
	c.http.client.CloseIdleConnections()
	return nil
}

func (s *Settings) retryer() sdk.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = s.Retries + 1
		// The default quota runs dry when hundreds of calls fail together, and then hides why they did.
		o.RateLimiter = ratelimit.None
		// The SDK does not know SNS's word for throttling.
		o.Retryables = append(o.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{"Throttled": {}}})
	})
}

// cache is a map for concurrent use.
type cache[V any] struct{ entries sync.Map }

func (c *cache[V]) get(key string) (V, bool) {
	entry, _ := c.entries.Load(key)
	value, found := entry.(V)
	return value, found
}

func (c *cache[V]) put(key string, value V) { c.entries.Store(key, value) }
