package aws

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"qdesk/backend"
)

// sqsEndpoint is the context's endpoint, or else that of the environment or the profile. It is nil for AWS's own.
func (s *Settings) sqsEndpoint(options sqs.Options) *string {
	return cmp.Or(optional(s.Endpoint), options.BaseEndpoint)
}

// sqsAddress is where requests to SQS go.
func (s *Settings) sqsAddress(ctx context.Context, options sqs.Options) (*url.URL, error) {
	endpoint, err := options.EndpointResolverV2.ResolveEndpoint(ctx, sqs.EndpointParameters{
		Region: &options.Region, Endpoint: s.sqsEndpoint(options),
		UseFIPS:      new(options.EndpointOptions.UseFIPSEndpoint == sdk.FIPSEndpointStateEnabled),
		UseDualStack: new(options.EndpointOptions.UseDualStackEndpoint == sdk.DualStackEndpointStateEnabled),
	})
	if err != nil {
		return nil, invalid("find the address of SQS: %w", err).WithHint("check the context's region and endpoint")
	}
	return &endpoint.URI, nil
}

// Route implements [backend.Router], with the address of SQS.
func (s *Settings) Route(ctx context.Context) (backend.Route, error) {
	cfg, err := s.load(ctx)
	if err != nil {
		return backend.Route{}, err
	}
	address, err := s.sqsAddress(ctx, sqs.NewFromConfig(cfg).Options())
	if err != nil {
		return backend.Route{}, err
	}
	route, err := backend.HTTPRoute(address, cfg.HTTPClient.(*awshttp.BuildableClient).GetTransport())
	// A role that may not be assumed is AccessDenied too, but under the number for credentials.
	route.GotPastLogin = func(failure *backend.Error) bool {
		return strings.HasPrefix(failure.VendorCode, "AccessDenied") && failure.Code != codeCredentials
	}
	return route, err
}
