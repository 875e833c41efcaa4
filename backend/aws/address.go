package aws

import (
	"context"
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

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.fifo)?$`)
	// regionInHost matches sqs.REGION.amazonaws.com, its FIPS, VPC and dual-stack forms, and the older REGION.queue.amazonaws.com.
	regionInHost = regexp.MustCompile(`(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(?:(?:queue\.|vpce\.)?amazonaws\.com|api\.aws)`)
)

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
func isFIFO(address string) bool { return strings.HasSuffix(address, fifoSuffix) }

// checkRegion keeps a request, which always goes to the context's region, from
// reaching a namesake of the queue or topic that was meant.
func (c *conn) checkRegion(address, region string) error {
	if region != c.region {
		return invalid("%s is in %s, and this context is in %s", address, region, c.region).
			WithHint("use a context whose region is %s", region)
	}
	return nil
}

func (c *conn) parseARN(address, service string) (arn.ARN, error) {
	parsed, err := arn.Parse(address)
	if err != nil || parsed.Service != service {
		return parsed, invalid("%q is not an ARN of %s", address, strings.ToUpper(service))
	}
	return parsed, c.checkRegion(address, parsed.Region)
}

// queueURL resolves a queue's name, URL or ARN.
func (c *conn) queueURL(ctx context.Context, address string) (string, error) {
	if known, ok := c.queueURLs.get(address); ok {
		return known, nil
	}
	if parsed, ok := parseURL(address, "http", "https"); ok {
		if match := regionInHost.FindStringSubmatch(parsed.Host); match != nil {
			if err := c.checkRegion(address, match[1]); err != nil {
				return "", err
			}
		}
		return address, checkName("queue", bareName(address), maxQueueName)
	}
	in := &sqs.GetQueueUrlInput{QueueName: &address}
	if arn.IsARN(address) {
		parsed, err := c.parseARN(address, "sqs")
		if err != nil {
			return "", err
		}
		in = &sqs.GetQueueUrlInput{QueueName: &parsed.Resource, QueueOwnerAWSAccountId: &parsed.AccountID}
	}
	if err := checkName("queue", *in.QueueName, maxQueueName); err != nil {
		return "", err
	}
	out, err := do(ctx, c, reading("find queue", address), c.sqs.GetQueueUrl, in)
	if err != nil {
		return "", err
	}
	if in.QueueOwnerAWSAccountId == nil {
		c.learnAccount(accountOf(sdk.ToString(out.QueueUrl)))
	}
	c.queueURLs.put(address, sdk.ToString(out.QueueUrl))
	return sdk.ToString(out.QueueUrl), nil
}

// shortestAddress is the queue's name, unless that would mean another queue,
// as it does for one in another account.
func (c *conn) shortestAddress(ctx context.Context, address, account string) string {
	name := bareName(address)
	if name == address {
		return name
	}
	if own, err := c.queueURL(ctx, name); err == nil && strings.HasSuffix(own, "/"+account+"/"+name) {
		return name
	}
	return address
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
	resolved := arn.ARN{Partition: own.Partition, Service: "sns", Region: c.region, AccountID: own.AccountID, Resource: address}.String()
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
