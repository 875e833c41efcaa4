package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"qdesk/backend"
)

const (
	maxReceivesLimit = 1000
	// newQueueDelay is how long SQS may take to know of a queue that it has just made.
	newQueueDelay = time.Second
)

func (c *conn) CreateQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	if err := checkName("queue", name, maxQueueName); err != nil {
		return backend.Queue{}, err
	}
	set, tags, err := c.queueSettings(ctx, name, options, true)
	if err != nil {
		return backend.Queue{}, err
	}
	out, err := do(ctx, c, changing("create queue", name), c.sqs.CreateQueue, &sqs.CreateQueueInput{QueueName: &name, Attributes: set, Tags: tags})
	if err != nil {
		return backend.Queue{}, err
	}
	c.queueURLs.put(name, sdk.ToString(out.QueueUrl))
	return c.changedQueue(ctx, name), nil
}

func (c *conn) SetQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	set, tags, err := c.queueSettings(ctx, name, options, false)
	if err != nil {
		return backend.Queue{}, err
	}
	if len(set) == 0 && len(tags) == 0 {
		return c.InquireQueue(ctx, name)
	}
	url, err := c.queueURL(ctx, name)
	if err != nil {
		return backend.Queue{}, err
	}
	if len(set) > 0 {
		if _, err := do(ctx, c, changing("set queue", name), c.sqs.SetQueueAttributes, &sqs.SetQueueAttributesInput{QueueUrl: &url, Attributes: set}); err != nil {
			return backend.Queue{}, err
		}
	}
	if len(tags) > 0 {
		_, err = do(ctx, c, changing("tag queue", name), c.sqs.TagQueue, &sqs.TagQueueInput{QueueUrl: &url, Tags: tags})
		if err != nil && len(set) > 0 {
			partly := backend.Describe(fmt.Errorf("the attributes are set, but not the tags: %w", err))
			partly.Kind = backend.Partial
			err = partly
		}
	}
	return c.changedQueue(ctx, name), err
}

// changedQueue reads a queue back. Failing to does not undo the change, so it is no error.
func (c *conn) changedQueue(ctx context.Context, name string) backend.Queue {
	queue, err := c.InquireQueue(ctx, name)
	if backend.KindOf(err) == backend.NotFound && pause(ctx, newQueueDelay) {
		queue, err = c.InquireQueue(ctx, name)
	}
	if err != nil {
		return backend.Queue{Name: name, FIFO: isFIFO(name), Error: backend.OptionalText(err.Error())}
	}
	return queue
}

func (c *conn) queueSettings(ctx context.Context, name string, options backend.Options, creating bool) (set attributes, tags map[string]string, err error) {
	if set, err = queueOptions.attributes(name, options, creating); err != nil {
		return nil, nil, err
	}
	if tags, err = tagsOf(options); err != nil {
		return nil, nil, err
	}
	target, targetGiven := options.Text(deadLetterOption.Name)
	_, limitGiven := options.Int(maxReceivesOption.Name)
	switch {
	case targetGiven && target == "" && !limitGiven:
		if !creating {
			set["RedrivePolicy"] = ""
		}
	case targetGiven || limitGiven:
		set["RedrivePolicy"], err = c.newRedrivePolicy(ctx, name, options, creating)
	}
	return set, tags, err
}

// newRedrivePolicy keeps whichever half of the queue's policy the options leave out.
func (c *conn) newRedrivePolicy(ctx context.Context, name string, options backend.Options, creating bool) (string, error) {
	var policy redrivePolicy
	if !creating {
		_, current, err := c.queueAttributes(ctx, name)
		if err != nil {
			return "", err
		}
		policy = current.redrivePolicy()
	}
	if limit, given := options.Int(maxReceivesOption.Name); given {
		if limit < 1 || limit > maxReceivesLimit {
			return "", invalid("%s must be from 1 to %d, not %d", maxReceivesOption.Name, maxReceivesLimit, limit)
		}
		policy.MaxReceives = json.Number(strconv.FormatInt(limit, 10))
	}
	if target, given := options.Text(deadLetterOption.Name); given {
		policy.Target = target
	}
	switch {
	case policy.Target == "" || policy.MaxReceives == "":
		return "", invalid("%s and %s go together", deadLetterOption.Name, maxReceivesOption.Name)
	case isFIFO(policy.Target) != isFIFO(name):
		return "", invalid("%s and its dead-letter queue %s must both be FIFO, or neither", name, policy.Target)
	case bareName(policy.Target) == bareName(name):
		return "", invalid("%s cannot be its own dead-letter queue", name)
	}
	_, target, err := c.queueAttributes(ctx, policy.Target)
	if err != nil {
		return "", err
	}
	policy.Target = target["QueueArn"]
	document, err := json.Marshal(policy)
	return string(document), err
}

func (c *conn) SetQueueCost(current backend.Queue, options backend.Options) backend.Cost {
	keep, given := options.Duration(retention.Name)
	if !given || current.RetentionSeconds.Known && keep >= time.Duration(current.RetentionSeconds.N)*time.Second {
		return backend.Cost{}
	}
	return backend.Cost{Danger: backend.Destroy, Warning: fmt.Sprintf("SQS will delete every message on %s that is older than %s.", current.Name, keep)}
}

func (c *conn) DeleteQueue(ctx context.Context, name string) error {
	url, err := c.queueURL(ctx, name)
	if err == nil {
		_, err = do(ctx, c, changing("delete queue", name), c.sqs.DeleteQueue, &sqs.DeleteQueueInput{QueueUrl: &url})
	}
	return err
}

func (c *conn) PurgeQueue(ctx context.Context, name string) error {
	url, err := c.queueURL(ctx, name)
	if err == nil {
		_, err = do(ctx, c, changing("purge queue", name), c.sqs.PurgeQueue, &sqs.PurgeQueueInput{QueueUrl: &url})
	}
	return err
}
