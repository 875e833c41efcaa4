package aws

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"

	"qdesk/backend"
)

func (c *conn) ListTopics(ctx context.Context) ([]backend.Topic, error) {
	topics := []backend.Topic{}
	in := &sns.ListTopicsInput{}
	for {
		page, err := do(ctx, c, reading("list", "topics"), c.sns.ListTopics, in)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Topics {
			address := sdk.ToString(listed.TopicArn)
			c.topicARNs.put(bareName(address), address)
			topics = append(topics, topicOf(bareName(address), attributes{"TopicArn": address}))
		}
		if in.NextToken = page.NextToken; isLastPage(page.NextToken) {
			slices.SortFunc(topics, func(a, b backend.Topic) int { return strings.Compare(a.Name, b.Name) })
			return topics, nil
		}
	}
}

func (c *conn) InquireTopic(ctx context.Context, name string) (backend.Topic, error) {
	address, found, err := c.topicAttributes(ctx, name)
	if err != nil {
		return backend.Topic{}, err
	}
	// The bare name of another account's topic would mean a different one.
	if own, err := c.topicARN(ctx, bareName(name)); err == nil && own == address {
		name = bareName(name)
	}
	topic := topicOf(name, found)
	tags := map[string]string{}
	out, err := do(ctx, c, reading("read the tags of topic", name), c.sns.ListTagsForResource, &sns.ListTagsForResourceInput{ResourceArn: &address})
	if err == nil {
		for _, tag := range out.Tags {
			tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
		}
	}
	addTags(&topic.Details, tags, err)
	return topic, nil
}

func (c *conn) topicAttributes(ctx context.Context, name string) (address string, found attributes, err error) {
	if address, err = c.topicARN(ctx, name); err != nil {
		return "", nil, err
	}
	out, err := do(ctx, c, reading("inquire topic", name), c.sns.GetTopicAttributes, &sns.GetTopicAttributesInput{TopicArn: &address})
	if err != nil {
		return "", nil, err
	}
	return address, out.Attributes, nil
}

func topicOf(name string, found attributes) backend.Topic {
	return backend.Topic{Name: name, Subscribers: found.count("SubscriptionsConfirmed"), Details: found.details("TopicArn")}
}

func (c *conn) CreateTopic(ctx context.Context, name string, options backend.Options) (backend.Topic, error) {
	if err := checkName("topic", name, maxTopicName); err != nil {
		return backend.Topic{}, err
	}
	set, err := topicOptions.attributes(name, options, true)
	if err != nil {
		return backend.Topic{}, err
	}
	tags, err := tagsOf(options)
	if err != nil {
		return backend.Topic{}, err
	}
	in := &sns.CreateTopicInput{Name: &name, Attributes: set}
	for key, value := range tags {
		in.Tags = append(in.Tags, types.Tag{Key: &key, Value: &value})
	}
	out, err := do(ctx, c, changing("create topic", name), c.sns.CreateTopic, in)
	if err != nil {
		return backend.Topic{}, err
	}
	c.topicARNs.put(name, sdk.ToString(out.TopicArn))
	topic, err := c.InquireTopic(ctx, name)
	if err != nil {
		// The topic is there all the same.
		topic = backend.Topic{Name: name, Error: backend.OptionalText(err.Error())}
	}
	return topic, nil
}

func (c *conn) DeleteTopic(ctx context.Context, name string) error {
	// SNS reports success for a topic that never was, which would hide a typing mistake.
	if _, _, err := c.topicAttributes(ctx, name); err != nil && backend.KindOf(err) != backend.Denied {
		return err
	}
	address, err := c.topicARN(ctx, name)
	if err == nil {
		_, err = do(ctx, c, changing("delete topic", name), c.sns.DeleteTopic, &sns.DeleteTopicInput{TopicArn: &address})
	}
	return err
}

func (c *conn) Publish(ctx context.Context, topic string, message backend.Message) (string, error) {
	publishing := changing("publish on topic", topic)
	if err := checkMessage(message, isFIFO(topic), maxMessageSize); err != nil {
		return "", backend.Describe(fmt.Errorf("%s: %w", publishing.what, err))
	}
	address, err := c.topicARN(ctx, topic)
	if err != nil {
		return "", err
	}
	out, err := do(ctx, c, publishing, c.sns.Publish, &sns.PublishInput{
		TopicArn:               &address,
		Message:                new(string(message.Body)),
		MessageGroupId:         optional(message.GroupID),
		MessageDeduplicationId: dedupID(message, isFIFO(topic)),
		MessageAttributes: wireAttributes(message, func(dataType, text *string, binary []byte) types.MessageAttributeValue {
			return types.MessageAttributeValue{DataType: dataType, StringValue: text, BinaryValue: binary}
		}),
	})
	if err != nil {
		return "", err
	}
	if out.MessageId == nil {
		return "", noMessageID(publishing)
	}
	return *out.MessageId, nil
}
