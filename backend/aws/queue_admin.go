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

func (c *conn) createQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	if err := checkName("queue", name, maxQueueName); err != nil {
		return backend.Queue{}, err
	}
	wanted, err := c.queueChanges(ctx, name, options, true)
	if err != nil {
		return backend.Queue{}, err
	}
	creating := changing("create queue", name)
	out, err := do(ctx, c, creating, c.sqs.CreateQueue, &sqs.CreateQueueInput{
		QueueName: &name, Attributes: wanted.set, Tags: wanted.tags,
	})
	if err != nil {
		return backend.Queue{}, err
	}
	url := sdk.ToString(out.QueueUrl)
	c.queueURLs.put(name, url)
	queue := backend.ChangedQueue(ctx, name, c.awaitQueue)
	if wanted.grant.label == "" {
		return queue, nil
	}
	err = runSteps(ctx, c.queueSteps(name, url, changes{grant: wanted.grant}), creating.what)
	return backend.ChangedQueue(ctx, name, c.awaitQueue), err
}

func (c *conn) setQueue(ctx context.Context, name string, options backend.Options) (backend.Queue, error) {
	wanted, err := c.queueChanges(ctx, name, options, false)
	if err != nil {
		return backend.Queue{}, err
	}
	url, err := c.queueURL(ctx, name)
	if err != nil {
		return backend.Queue{}, err
	}
	if err := runSteps(ctx, c.queueSteps(name, url, wanted)); err != nil {
		return backend.Queue{}, err
	}
	return backend.ChangedQueue(ctx, name, c.awaitQueue), nil
}

// queueSteps removes before it adds, so that one command can replace a permission.
func (c *conn) queueSteps(name, url string, wanted changes) []step {
	var steps []step
	if len(wanted.set) > 0 {
		steps = append(steps, stepOf(c, "set queue", name, c.sqs.SetQueueAttributes,
			&sqs.SetQueueAttributesInput{QueueUrl: &url, Attributes: wanted.set}))
	}
	if len(wanted.untag) > 0 {
		steps = append(steps, stepOf(c, "remove tags of queue", name, c.sqs.UntagQueue,
			&sqs.UntagQueueInput{QueueUrl: &url, TagKeys: wanted.untag}))
	}
	if len(wanted.tags) > 0 {
		steps = append(steps,
			stepOf(c, "tag queue", name, c.sqs.TagQueue, &sqs.TagQueueInput{QueueUrl: &url, Tags: wanted.tags}))
	}
	for _, label := range wanted.revoke {
		steps = append(steps, stepOf(c, "remove permission "+label+" of queue", name, c.sqs.RemovePermission,
			&sqs.RemovePermissionInput{QueueUrl: &url, Label: &label}))
	}
	if grant := wanted.grant; grant.label != "" {
		add := stepOf(c, "add permission "+grant.label+" to queue", name, c.sqs.AddPermission,
			&sqs.AddPermissionInput{QueueUrl: &url, Label: &grant.label, AWSAccountIds: grant.accounts, Actions: grant.actions})
		steps = append(steps,
			grantOnce(add, grant, func(ctx context.Context) (string, attributes, error) { return c.queueAttributes(ctx, name) }))
	}
	return steps
}

// awaitQueue asks a second time about a queue that SQS may not know of yet.
func (c *conn) awaitQueue(ctx context.Context, name string) (backend.Queue, error) {
	queue, err := c.inquireQueue(ctx, name)
	if backend.KindOf(err) == backend.NotFound && backend.Pause(ctx, newQueueDelay) == nil {
		queue, err = c.inquireQueue(ctx, name)
	}
	queue.FIFO = isFIFO(name) // known even if the rest is not
	return queue, err
}

func (c *conn) queueChanges(ctx context.Context, name string, options backend.Options, creating bool) (changes, error) {
	wanted, err := queueOptions.changes(name, options, creating)
	if err != nil {
		return wanted, err
	}
	target, targetGiven := options.Text(deadLetterOption.Name)
	_, limitGiven := options.Int(maxReceivesOption.Name)
	_, rawGiven := wanted.set[redrivePolicyAttribute]
	switch {
	case rawGiven && (targetGiven || limitGiven):
		err = invalid("give redrive-policy, or %s and %s, not both", deadLetterOption.Name, maxReceivesOption.Name)
	case targetGiven && target == "" && !limitGiven:
		if !creating {
			wanted.set[redrivePolicyAttribute] = ""
		}
	case targetGiven || limitGiven:
		wanted.set[redrivePolicyAttribute], err = c.newRedrivePolicy(ctx, name, options, creating)
	}
	return wanted, err
}

// newRedrivePolicy keeps whichever half of the queue's policy the options leave out.
func (c *conn) newRedrivePolicy(
	ctx context.Context, name string, options backend.Options, creating bool,
) (string, error) {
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
	return backend.Cost{Danger: backend.Destroy, Retention: keep,
		Warning: fmt.Sprintf("SQS will delete every message on %s that is older than %s.", current.Name, keep)}
}

func (c *conn) deleteQueue(ctx context.Context, name string) error {
	url, err := c.queueURL(ctx, name)
	if err == nil {
		_, err = do(ctx, c, changing("delete queue", name), c.sqs.DeleteQueue, &sqs.DeleteQueueInput{QueueUrl: &url})
	}
	return err
}

func (c *conn) purgeQueue(ctx context.Context, name string) error {
	url, err := c.queueURL(ctx, name)
	if err == nil {
		_, err = do(ctx, c, changing("purge queue", name), c.sqs.PurgeQueue, &sqs.PurgeQueueInput{QueueUrl: &url})
	}
	return err
}
