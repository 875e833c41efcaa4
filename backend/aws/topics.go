package aws

import (
	"context"
	"maps"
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
			c.learnAccount(accountOf(address))
			topics = append(topics, topicOf(bareName(address), attributes{"TopicArn": address}))
		}
		in.NextToken = page.NextToken
		if isLastPage(page.NextToken) {
			slices.SortFunc(topics, func(a, b backend.Topic) int { return strings.Compare(a.Name, b.Name) })
			return topics, nil
		}
	}
}

func (c *conn) inquireTopic(ctx context.Context, name string) (backend.Topic, error) {
	address, found, err := c.topicAttributes(ctx, name)
	if missingPermission(err) != "" {
		return backend.Topic{Name: name, Error: backend.OptionalText(err.Error())}, err
	}
	if err != nil {
		return backend.Topic{}, err
	}
	// The bare name of another account's topic would mean a different one.
	if own, err := c.topicARN(ctx, bareName(name)); err == nil && own == address {
		name = bareName(name)
	}
	topic := topicOf(name, found)
	tags := map[string]string{}
	out, err := do(ctx, c, reading("read the tags of topic", name), c.sns.ListTagsForResource,
		&sns.ListTagsForResourceInput{ResourceArn: &address})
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
	out, err := do(ctx, c, reading("inquire topic", name), c.sns.GetTopicAttributes,
		&sns.GetTopicAttributesInput{TopicArn: &address})
	if err != nil {
		return "", nil, err
	}
	return address, out.Attributes, nil
}

func topicOf(name string, found attributes) backend.Topic {
	return backend.Topic{
		Name: name, Subscribers: found.count("SubscriptionsConfirmed"), Details: found.details("TopicArn"),
	}
}

func (c *conn) createTopic(ctx context.Context, name string, options backend.Options) (backend.Topic, error) {
	if err := checkName("topic", name, maxTopicName); err != nil {
		return backend.Topic{}, err
	}
	wanted, err := topicOptions.changes(name, options, true)
	if err != nil {
		return backend.Topic{}, err
	}
	creating := changing("create topic", name)
	out, err := do(ctx, c, creating, c.sns.CreateTopic, &sns.CreateTopicInput{
		Name: &name, Attributes: wanted.set, Tags: topicTags(wanted.tags),
	})
	if err != nil {
		return backend.Topic{}, err
	}
	address := sdk.ToString(out.TopicArn)
	c.topicARNs.put(name, address)
	c.learnAccount(accountOf(address))
	if err := runSteps(ctx, c.topicSteps(name, address, changes{grant: wanted.grant}), creating.what); err != nil {
		return backend.Topic{}, err
	}
	return backend.ChangedTopic(ctx, name, c.inquireTopic), nil
}

func (c *conn) setTopic(ctx context.Context, name string, options backend.Options) (backend.Topic, error) {
	wanted, err := topicOptions.changes(name, options, false)
	if err != nil {
		return backend.Topic{}, err
	}
	address, err := c.topicARN(ctx, name)
	if err != nil {
		return backend.Topic{}, err
	}
	if err := runSteps(ctx, c.topicSteps(name, address, wanted)); err != nil {
		return backend.Topic{}, err
	}
	return backend.ChangedTopic(ctx, name, c.inquireTopic), nil
}

// topicSteps keeps the order of queueSteps. SNS sets one attribute a request.
func (c *conn) topicSteps(name, address string, wanted changes) []step {
	var steps []step
	for _, attribute := range slices.Sorted(maps.Keys(wanted.set)) {
		steps = append(steps, stepOf(c, "set "+attribute+" of topic", name, c.sns.SetTopicAttributes,
			&sns.SetTopicAttributesInput{
				TopicArn: &address, AttributeName: &attribute, AttributeValue: new(wanted.set[attribute]),
			}))
	}
	if len(wanted.untag) > 0 {
		steps = append(steps, stepOf(c, "remove tags of topic", name, c.sns.UntagResource,
			&sns.UntagResourceInput{ResourceArn: &address, TagKeys: wanted.untag}))
	}
	if len(wanted.tags) > 0 {
		steps = append(steps, stepOf(c, "tag topic", name, c.sns.TagResource,
			&sns.TagResourceInput{ResourceArn: &address, Tags: topicTags(wanted.tags)}))
	}
	for _, label := range wanted.revoke {
		steps = append(steps, stepOf(c, "remove permission "+label+" of topic", name, c.sns.RemovePermission,
			&sns.RemovePermissionInput{TopicArn: &address, Label: &label}))
	}
	if grant := wanted.grant; grant.label != "" {
		add := stepOf(c, "add permission "+grant.label+" to topic", name, c.sns.AddPermission,
			&sns.AddPermissionInput{
				TopicArn: &address, Label: &grant.label, AWSAccountId: grant.accounts, ActionName: grant.actions,
			})
		steps = append(steps,
			grantOnce(add, grant, func(ctx context.Context) (string, attributes, error) { return c.topicAttributes(ctx, name) }))
	}
	return steps
}

func topicTags(tags map[string]string) []types.Tag {
	var listed []types.Tag
	for key, value := range tags {
		listed = append(listed, types.Tag{Key: &key, Value: &value})
	}
	return listed
}

func (c *conn) deleteTopic(ctx context.Context, name string) error {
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
