package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"qdesk/backend"
)

// queuePageSize must be sent: without it SQS gives no next page, and cuts the list silently.
const queuePageSize = 1000

// QueueNames adds the context's own queues. It asks SQS even so, since a refusal shows that the
// login and the network work.
func (c *conn) QueueNames(ctx context.Context) ([]string, error) {
	names, err := c.queueNames(ctx, "")
	switch refused := missingPermission(err) != ""; {
	case refused && len(c.settings.Queues) == 0:
		return nil, backend.Describe(err).
			WithHint("ask for that permission, or name the queues under `queues` in the context's settings")
	case err != nil && !refused:
		return nil, err
	}
	for _, address := range c.settings.Queues {
		name, err := c.canonicalName(ctx, address)
		if backend.KindOf(err) == backend.Unreachable {
			return nil, err
		}
		names = append(names, cmp.Or(name, address)) // one that cannot be found says why in its row
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (c *conn) queueNames(ctx context.Context, prefix string) ([]string, error) {
	names := []string{}
	in := &sqs.ListQueuesInput{MaxResults: new(int32(queuePageSize)), QueueNamePrefix: optional(prefix)}
	for {
		page, err := do(ctx, c, reading("list", "queues"), c.sqs.ListQueues, in)
		if err != nil {
			return nil, err
		}
		for _, url := range page.QueueUrls {
			c.queueURLs.put(bareName(url), url)
			c.learnAccount(accountOf(url))
			names = append(names, bareName(url))
		}
		in.NextToken = page.NextToken
		if isLastPage(page.NextToken) {
			slices.Sort(names)
			return slices.Compact(names), nil
		}
	}
}

func isLastPage(next *string) bool { return next == nil || *next == "" }

func (c *conn) QueueFigures(ctx context.Context, name string) (backend.Queue, error) {
	url, found, err := c.queueAttributes(ctx, name)
	if err != nil {
		return backend.Queue{}, err
	}
	return queueOf(name, url, found), nil
}

func (c *conn) inquireQueue(ctx context.Context, name string) (backend.Queue, error) {
	url, found, refusal := c.queueAttributes(ctx, name)
	if refusal != nil && missingPermission(refusal) == "" {
		return backend.Queue{}, refusal
	}
	canonical, err := c.canonicalName(ctx, name)
	if err != nil {
		return backend.Queue{}, err
	}
	if refusal != nil {
		unread := "reading its settings needs " + missingPermission(refusal)
		return backend.Queue{Name: canonical, FIFO: isFIFO(canonical), Error: backend.OptionalText(unread)}, refusal
	}
	queue := queueOf(canonical, url, found)
	tags, err := c.queueTags(ctx, name)
	addTags(&queue.Details, tags, err)
	return queue, nil
}

func (c *conn) queueTags(ctx context.Context, name string) (map[string]string, error) {
	url, err := c.queueURL(ctx, name)
	if err != nil {
		return nil, err
	}
	out, err := do(ctx, c, reading("read the tags of queue", name), c.sqs.ListQueueTags,
		&sqs.ListQueueTagsInput{QueueUrl: &url})
	if err != nil {
		return nil, err
	}
	return out.Tags, nil
}

func (c *conn) queueAttributes(ctx context.Context, name string) (url string, found attributes, err error) {
	if url, err = c.queueURL(ctx, name); err != nil {
		return "", nil, err
	}
	out, err := do(ctx, c, reading("inquire queue", name), c.sqs.GetQueueAttributes, &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return "", nil, err
	}
	found = out.Attributes
	c.sizeLimits.put(url, sizeLimit{found.count("MaximumMessageSize"), time.Now()})
	return url, found, nil
}

func queueOf(name, url string, found attributes) backend.Queue {
	queue := backend.Queue{
		Name:             name,
		Depth:            found.count("ApproximateNumberOfMessages"),
		InFlight:         found.count("ApproximateNumberOfMessagesNotVisible"),
		Delayed:          found.count("ApproximateNumberOfMessagesDelayed"),
		MaxMessageSize:   found.count("MaximumMessageSize"),
		RetentionSeconds: found.count("MessageRetentionPeriod"),
		FIFO:             isFIFO(url),
		HoldSeconds:      found.count("VisibilityTimeout"),
		DelaySeconds:     found.count("DelaySeconds"),
		Details:          append(backend.Fields{{Name: "url", Value: backend.Text(url)}}, found.details("QueueArn")...),
	}
	queue.Signs = backend.Signs{
		KeepsAge: !queue.FIFO, Gate: gate{found["QueueArn"], found["Policy"], found["KmsMasterKeyId"]},
	}
	if redrive := found.redrivePolicy(); redrive.Target != "" {
		// A dead-letter queue is in its source's account, so it is addressed the same way.
		queue.DeadLetterQueue = backend.OptionalText(redrive.Target)
		if name == bareName(name) {
			queue.DeadLetterQueue = backend.OptionalText(bareName(redrive.Target))
		}
		limit, err := redrive.MaxReceives.Int64()
		queue.MaxReceives = backend.Count{N: limit, Known: err == nil}
	}
	return queue
}

type redrivePolicy struct {
	Target string `json:"deadLetterTargetArn"`
	// MaxReceives comes as a number or as text, whichever was set.
	MaxReceives json.Number `json:"maxReceiveCount"`
}

// redrivePolicy is the zero policy when the queue has none.
func (a attributes) redrivePolicy() redrivePolicy {
	var policy redrivePolicy
	_ = json.Unmarshal([]byte(a[redrivePolicyAttribute]), &policy) // an odd policy is still shown in the details
	return policy
}
