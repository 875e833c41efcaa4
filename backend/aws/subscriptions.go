package aws

import (
	"context"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

const (
	// maxFiltersRead bounds a listing, since each subscription's filter costs a request.
	maxFiltersRead = 200
	filterReaders  = 8
)

func (c *conn) Subscriptions(ctx context.Context, topic string) ([]backend.Subscription, error) {
	if isPhone(topic) || isEndpoint(topic) {
		return nil, backend.Errorf(backend.Unsupported, "%s is not a topic, so it has no subscriptions", topic)
	}
	subscriptions, err := c.listSubscriptions(ctx, topic)
	var readers errgroup.Group
	readers.SetLimit(filterReaders)
	for i, listed := range subscriptions {
		switch {
		case !arn.IsARN(listed.ID):
			subscriptions[i].Error = "not confirmed, so it gets nothing"
		case i >= maxFiltersRead:
			subscriptions[i].Error = backend.OptionalText(fmt.Sprintf("filters are read for the first %d only", maxFiltersRead))
		default:
			readers.Go(func() error {
				if whole, err := c.InquireSubscription(ctx, listed.ID); err != nil {
					subscriptions[i].Error, subscriptions[i].Failure = backend.OptionalText(err.Error()), err
				} else {
					subscriptions[i].Filter, subscriptions[i].Details = whole.Filter, whole.Details
					subscriptions[i].DeadLetterQueue = whole.DeadLetterQueue
				}
				return nil
			})
		}
	}
	_ = readers.Wait() // each row has its own error
	return subscriptions, err
}

// listSubscriptions leaves out the filters and details.
func (c *conn) listSubscriptions(ctx context.Context, topic string) ([]backend.Subscription, error) {
	address, err := c.topicARN(ctx, topic)
	if err != nil {
		return nil, err
	}
	subscriptions := []backend.Subscription{}
	in := &sns.ListSubscriptionsByTopicInput{TopicArn: &address}
	for {
		page, err := do(ctx, c, reading("list the subscriptions of topic", topic), c.sns.ListSubscriptionsByTopic, in)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Subscriptions {
			subscriptions = append(subscriptions, backend.Subscription{
				ID: sdk.ToString(listed.SubscriptionArn), Topic: bareName(address),
				Protocol: sdk.ToString(listed.Protocol), Endpoint: redacted(sdk.ToString(listed.Endpoint)),
				Queue: queueBeside(address, sdk.ToString(listed.Endpoint)),
			})
		}
		in.NextToken = page.NextToken
		if isLastPage(page.NextToken) {
			return subscriptions, nil
		}
	}
}

// queueBeside names the queue that an endpoint is, if that is in the topic's region and account.
func queueBeside(topicARN, endpoint string) string {
	topic, _ := arn.Parse(topicARN)
	queue, _ := arn.Parse(endpoint) // what is no ARN has no service
	if queue.Service != "sqs" || queue.Region != topic.Region || queue.AccountID != topic.AccountID {
		return ""
	}
	return queue.Resource
}

// redacted hides the password of an HTTP endpoint.
func redacted(endpoint string) string {
	if parsed, ok := parseURL(endpoint, "http", "https"); ok {
		return parsed.Redacted()
	}
	return endpoint
}

func (c *conn) checkSubscriptionID(id string) error {
	if !arn.IsARN(id) {
		return invalid("%q is not the ARN of a subscription", id).
			WithHint("`topic subscriptions` lists them; one that is not confirmed has none, and expires by itself")
	}
	_, err := c.parseARN(id, "sns")
	return err
}

func (c *conn) InquireSubscription(ctx context.Context, id string) (backend.Subscription, error) {
	if err := c.checkSubscriptionID(id); err != nil {
		return backend.Subscription{}, err
	}
	out, err := do(ctx, c, reading("inquire subscription", id), c.sns.GetSubscriptionAttributes,
		&sns.GetSubscriptionAttributesInput{SubscriptionArn: &id})
	if err != nil {
		return backend.Subscription{}, err
	}
	return subscriptionOf(id, out.Attributes), nil
}

func subscriptionOf(id string, found attributes) backend.Subscription {
	subscription := backend.Subscription{
		ID: id, Topic: bareName(found["TopicArn"]), Protocol: found["Protocol"], Endpoint: redacted(found["Endpoint"]),
		Filter: backend.OptionalText(found.value("FilterPolicy").String()),
	}
	subscription.DeadLetterQueue = queueBeside(found["TopicArn"], found.redrivePolicy().Target)
	for _, shown := range []string{"SubscriptionArn", "Protocol", "Endpoint", "FilterPolicy"} {
		delete(found, shown)
	}
	subscription.Details = found.details("TopicArn")
	return subscription
}

func subscriptionAttributes(options backend.SubscribeOptions) (set attributes, err error) {
	set = attributes{}
	if options.Raw {
		set["RawMessageDelivery"] = "true"
	}
	if options.FilterOnBody {
		set["FilterPolicyScope"] = "MessageBody"
	}
	if options.Filter != "" {
		set["FilterPolicy"], err = jsonObject("the filter", options.Filter)
	}
	return set, err
}

func (c *conn) subscribe(
	ctx context.Context, topic string, options backend.SubscribeOptions,
) (backend.Subscription, error) {
	set, err := subscriptionAttributes(options)
	if err != nil {
		return backend.Subscription{}, err
	}
	if isFIFO(options.Queue) && !isFIFO(topic) {
		return backend.Subscription{}, invalid("the FIFO queue %s cannot subscribe to the standard topic %s",
			options.Queue, topic)
	}
	address, err := c.topicARN(ctx, topic)
	if err != nil {
		return backend.Subscription{}, err
	}
	queueARN, undo, err := c.admit(ctx, options.Queue, address)
	if err != nil {
		return backend.Subscription{}, err
	}
	id, err := c.subscribeQueue(ctx, address, queueARN, set)
	if err != nil {
		if backend.KindOf(err) != backend.Unknown {
			if undoErr := runSteps(ctx, undo); undoErr != nil {
				err = fmt.Errorf("%w; the policy of %s still admits the topic: %w", err, options.Queue, undoErr)
			}
		}
		return backend.Subscription{}, err
	}
	set["TopicArn"], set["Protocol"], set["Endpoint"] = address, "sqs", queueARN
	return subscriptionOf(id, set), nil
}

// admit adds the topic to the queue's policy, without which SNS delivers nothing and says nothing.
func (c *conn) admit(ctx context.Context, queue, topicARN string) (queueARN string, undo []step, err error) {
	url, found, err := c.queueAttributes(ctx, queue)
	if err != nil {
		return "", nil, err
	}
	if isSQSOwnKey(found["KmsMasterKeyId"]) {
		return "", nil, invalid("%s is encrypted with the key alias/aws/sqs, which SNS may not use, so nothing would arrive",
			queue).
			WithHint("use --managed-encryption on the queue, or a KMS key whose policy admits SNS")
	}
	merged, err := admitTopic(found["Policy"], found["QueueArn"], topicARN)
	if err != nil || merged == found["Policy"] {
		return found["QueueArn"], nil, err
	}
	setPolicy := func(document string) step {
		return stepOf(c, "set the policy of queue", queue, c.sqs.SetQueueAttributes,
			&sqs.SetQueueAttributesInput{QueueUrl: &url, Attributes: attributes{"Policy": document}})
	}
	return found["QueueArn"], []step{setPolicy(found["Policy"])}, setPolicy(merged).run(ctx)
}

func (c *conn) subscribeQueue(ctx context.Context, topicARN, queueARN string, set attributes) (string, error) {
	in := &sns.SubscribeInput{TopicArn: &topicARN, Protocol: new("sqs"), Endpoint: &queueARN, ReturnSubscriptionArn: true}
	if len(set) > 0 {
		in.Attributes = set
	}
	out, err := do(ctx, c, changing("subscribe to topic", bareName(topicARN)), c.sns.Subscribe, in)
	if err != nil {
		return "", err
	}
	return sdk.ToString(out.SubscriptionArn), nil
}

func (c *conn) unsubscribe(ctx context.Context, id string) error {
	if err := c.checkSubscriptionID(id); err != nil {
		return err
	}
	_, err := do(ctx, c, changing("remove subscription", id), c.sns.Unsubscribe,
		&sns.UnsubscribeInput{SubscriptionArn: &id})
	return err
}
