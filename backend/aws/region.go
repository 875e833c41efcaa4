package aws

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// partition is a part of AWS with its own regions, ARNs and host names.
type partition struct {
	name, regionPrefix string
	// domains start with the one in which SQS writes its URLs.
	domains []string
}

// partitions end with the one that has all other regions. The SDK keeps its own table private.
var partitions = []partition{
	{"aws-cn", "cn-", []string{"amazonaws.com.cn", "api.amazonwebservices.com.cn"}},
	{"aws-us-gov", "us-gov-", []string{"amazonaws.com", "api.aws"}},
	{"aws-eusc", "eusc-", []string{"amazonaws.eu", "api.amazonwebservices.eu"}},
	{"aws-iso", "us-iso-", []string{"c2s.ic.gov"}},
	{"aws-iso-b", "us-isob-", []string{"sc2s.sgov.gov"}},
	{"aws-iso-e", "eu-isoe-", []string{"cloud.adc-e.uk"}},
	{"aws-iso-f", "us-isof-", []string{"csp.hci.ic.gov"}},
	{"aws", "", []string{"amazonaws.com", "api.aws"}},
}

func partitionOf(region string) partition {
	return partitions[slices.IndexFunc(partitions, func(p partition) bool {
		return strings.HasPrefix(region, p.regionPrefix)
	})]
}

// sqsHost matches sqs.REGION with its FIPS and VPC forms, and the older REGION.queue, each before a domain.
var sqsHost = regexp.MustCompile(
	`^(?:(?:[a-z0-9-]+\.)?sqs(?:-fips)?\.([a-z0-9-]+)(?:\.vpce)?|([a-z0-9-]+)\.queue)\.(.+)$`)

// regionOfHost returns the region in which AWS runs SQS under the URL's host, or "" if the host is not one of those.
func regionOfHost(address *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	if host == "queue.amazonaws.com" {
		return "us-east-1"
	}
	match := sqsHost.FindStringSubmatch(host)
	if match == nil {
		return ""
	}
	region := cmp.Or(match[1], match[2])
	if !slices.Contains(partitionOf(region).domains, match[3]) {
		return ""
	}
	return region
}

// usualURL spells a queue's URL on any of AWS's hosts in one way, and leaves other URLs as they are.
func usualURL(address string) string {
	parsed, ok := parseURL(address, "http", "https")
	if !ok || regionOfHost(parsed) == "" {
		return address
	}
	region := regionOfHost(parsed)
	return "https://sqs." + region + "." + partitionOf(region).domains[0] + parsed.EscapedPath()
}

// checkRegion keeps a request, which always goes to the context's region, from
// reaching a namesake of the queue or topic that was meant.
func (c *conn) checkRegion(address, region string) error {
	if region != c.region {
		return invalid("%s is in %s, and this context is in %s", address, region, c.region).
			WithHint("use a context whose region is %s", region)
	}
	return nil
}
