package aws

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"qdesk/backend"
)

const (
	fifoSuffix   = ".fifo"
	maxQueueName = 80
	maxTopicName = 256
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.fifo)?$`)

func checkName(noun, name string, limit int) error {
	if len(name) > limit || !namePattern.MatchString(name) {
		return invalid("%q is not a valid %s name", name, noun).
			WithHint("use 1 to %d letters, digits, hyphens and underscores; a FIFO %s ends in %s", limit, noun, fifoSuffix)
	}
	return nil
}

// bareName is the last part of a URL or ARN.
func bareName(address string) string { return address[strings.LastIndexAny(address, "/:")+1:] }

// isFIFO goes by the name: a group id alone does not make a queue or topic FIFO.
func isFIFO(address string) bool { return features.IsFIFO(address) }

func (c *conn) parseARN(address, service string) (arn.ARN, error) {
	parsed, err := arn.Parse(address)
	switch partition := partitionOf(parsed.Region).name; {
	case err != nil || parsed.Service != service:
		return parsed, invalid("%q is not an ARN of %s", address, strings.ToUpper(service))
	case parsed.Region == "" || !accountPattern.MatchString(parsed.AccountID):
		return parsed, invalid("the ARN %q needs a region and an account of 12 digits", address)
	case parsed.Partition != partition:
		return parsed, invalid("%s is in the partition %s, and its region is in %s", address, parsed.Partition, partition)
	}
	return parsed, c.checkRegion(address, parsed.Region)
}

// queueURL resolves a queue's name, URL or ARN.
func (c *conn) queueURL(ctx context.Context, address string) (string, error) {
	if known, ok := c.queueURLs.get(address); ok {
		return known, nil
	}
	var found string
	var err error
	if parsed, ok := parseURL(address, "http", "https"); ok {
		found, err = c.resolveURL(ctx, address, parsed)
	} else if arn.IsARN(address) {
		found, err = c.resolveARN(ctx, address)
	} else if found, err = c.findQueue(ctx, address, address, ""); err == nil {
		c.learnAccount(accountOf(found))
	}
	if err != nil {
		return "", err
	}
	c.queueURLs.put(address, found)
	return found, nil
}

// resolveURL makes sure that the URL is of this context's service, which ignores the host in it.
func (c *conn) resolveURL(ctx context.Context, address string, parsed *url.URL) (string, error) {
	name, account, region := bareName(address), accountOf(address), regionOfHost(parsed)
	if !accountPattern.MatchString(account) {
		account = ""
	}
	if region != "" {
		if err := c.checkRegion(address, region); err != nil {
			return "", err
		}
		if account == "" || parsed.RequestURI() != "/"+account+"/"+name || parsed.Fragment != "" {
			return "", invalid("%q is not a queue's URL, which ends in /ACCOUNT/NAME", address)
		}
		// AWS checks the account itself, and another account may allow a send but no look-up.
		if c.reachesAWS() {
			return usualURL(address), checkName("queue", name, maxQueueName)
		}
	}
	found, err := c.findQueue(ctx, address, name, account)
	if err == nil && usualURL(found) != usualURL(address) {
		err = errNamesake(address, found)
	}
	return found, err
}

func (c *conn) resolveARN(ctx context.Context, address string) (string, error) {
	parsed, err := c.parseARN(address, "sqs")
	if err != nil {
		return "", err
	}
	found, err := c.findQueue(ctx, address, parsed.Resource, parsed.AccountID)
	// An emulator may ignore the account that it is asked for.
	if owner := accountOf(found); accountPattern.MatchString(owner) && owner != parsed.AccountID {
		err = errNamesake(address, found)
	}
	return found, err
}

func errNamesake(address, found string) error {
	return invalid("%s is not a queue of this context, whose queue of that name is %s", address, found).
		WithHint("use the context that reaches it, or give this one's queue by its name")
}

// findQueue asks the service for a queue's URL. No account means the context's own.
func (c *conn) findQueue(ctx context.Context, address, name, account string) (string, error) {
	if err := checkName("queue", name, maxQueueName); err != nil {
		return "", err
	}
	in := &sqs.GetQueueUrlInput{QueueName: &name, QueueOwnerAWSAccountId: optional(account)}
	out, err := do(ctx, c, reading("find queue", address), c.sqs.GetQueueUrl, in)
	if refusesLookUp(err) {
		if built, buildErr := c.buildURL(ctx, name, account); buildErr == nil {
			return built, nil
		}
	}
	if err != nil {
		return "", err
	}
	return sdk.ToString(out.QueueUrl), nil
}

// buildURL serves a login that may use a queue but not look it up. It does not say that the queue exists.
func (c *conn) buildURL(ctx context.Context, name, account string) (string, error) {
	if account == "" {
		own, err := c.FindAccount(ctx)
		if err != nil {
			return "", err
		}
		account = string(own.ID)
	}
	service, err := c.settings.sqsAddress(ctx, c.sqs.Options())
	if err != nil {
		return "", err
	}
	return service.JoinPath(account, name).String(), nil
}

// reachesAWS reports whether requests go to SQS itself, and not to an emulator or a gateway.
func (c *conn) reachesAWS() bool {
	endpoint := c.settings.sqsEndpoint(c.sqs.Options())
	if endpoint == nil {
		return true
	}
	parsed, ok := parseURL(*endpoint, "http", "https")
	return ok && regionOfHost(parsed) != ""
}

// canonicalName is the same for every spelling of one queue, and differs between queues:
// the bare name in the context's own account, and the usual URL in another.
func (c *conn) canonicalName(ctx context.Context, address string) (string, error) {
	name := bareName(address)
	if name == address {
		return name, nil
	}
	found, err := c.queueURL(ctx, address)
	if err != nil {
		return "", err
	}
	own, err := c.queueURL(ctx, name)
	switch kind := backend.KindOf(err); {
	case err == nil && usualURL(own) == usualURL(found):
		return name, nil
	case err == nil, kind == backend.NotFound, kind == backend.Denied:
		return usualURL(found), nil
	}
	return "", err
}

// topicARN resolves a topic's name or ARN. It does not say that the topic exists.
func (c *conn) topicARN(ctx context.Context, address string) (string, error) {
	if known, ok := c.topicARNs.get(address); ok {
		return known, nil
	}
	if arn.IsARN(address) {
		_, err := c.parseARN(address, "sns")
		return address, err
	}
	if err := checkName("topic", address, maxTopicName); err != nil {
		return "", err
	}
	own, err := c.ownARN(ctx, address)
	if err != nil {
		return "", err
	}
	c.learnAccount(own.AccountID)
	resolved := arn.ARN{
		Partition: own.Partition, Service: "sns", Region: c.region, AccountID: own.AccountID, Resource: address,
	}.String()
	c.topicARNs.put(address, resolved)
	return resolved, nil
}

// ownARN returns some ARN of the context's account, since SNS cannot look up a
// topic by name. Any listed topic will do. STS serves a role that may not list,
// and comes second because a private network often has no route to it.
func (c *conn) ownARN(ctx context.Context, topic string) (arn.ARN, error) {
	finding := reading("find topic", topic)
	var address *string
	page, err := do(ctx, c, finding, c.sns.ListTopics, &sns.ListTopicsInput{})
	switch {
	case backend.KindOf(err) == backend.Denied:
		caller, err := do(ctx, c, finding, c.sts.GetCallerIdentity, &sts.GetCallerIdentityInput{})
		if err != nil {
			return arn.ARN{}, err
		}
		address = caller.Arn
	case err != nil:
		return arn.ARN{}, err
	case len(page.Topics) == 0:
		missing := backend.Errorf(backend.NotFound, "%s: the account has no topics", finding.what).WithVendorCode("NotFound")
		c.explain(missing)
		return arn.ARN{}, missing
	default:
		address = page.Topics[0].TopicArn
	}
	parsed, err := arn.Parse(sdk.ToString(address))
	if err != nil {
		return parsed, backend.Errorf(backend.Failed, "%s: %w", finding.what, err)
	}
	return parsed, nil
}
