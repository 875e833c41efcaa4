package aws

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"qdesk/backend"
)

const maxRedriveRate = 500

// DeadLetterSources addresses the sources as the queue is: by name, or else by URL.
func (c *conn) DeadLetterSources(ctx context.Context, queue string) ([]string, error) {
	url, err := c.queueURL(ctx, queue)
	if err != nil {
		return nil, err
	}
	var sources []string
	in := &sqs.ListDeadLetterSourceQueuesInput{QueueUrl: &url, MaxResults: new(int32(queuePageSize))}
	for {
		page, err := do(ctx, c, reading("list the sources of queue", queue), c.sqs.ListDeadLetterSourceQueues, in)
		if err != nil {
			return nil, err
		}
		for _, source := range page.QueueUrls {
			if queue == bareName(queue) {
				c.queueURLs.put(bareName(source), source)
				source = bareName(source)
			}
			sources = append(sources, source)
		}
		in.NextToken = page.NextToken
		if isLastPage(page.NextToken) {
			slices.Sort(sources)
			return slices.Compact(sources), nil
		}
	}
}

// Revive names the source by its ARN, unless its bare name is known to mean the same queue.
func (c *conn) Revive(message backend.Message) (backend.Message, string, error) {
	source := message.Details.Get(backend.DeadLetterSourceDetail).String()
	if parsed, err := c.parseARN(source, "sqs"); err == nil {
		if own, _ := c.queueURLs.get(parsed.Resource); strings.HasSuffix(own, "/"+parsed.AccountID+"/"+parsed.Resource) {
			source = parsed.Resource
		}
	}
	return message, source, nil
}

func (c *conn) queueARN(ctx context.Context, queue string) (string, error) {
	if known, ok := c.queueARNs.get(queue); ok {
		return known, nil
	}
	_, found, err := c.queueAttributes(ctx, queue)
	if err != nil {
		return "", err
	}
	c.queueARNs.put(queue, found["QueueArn"])
	return found["QueueArn"], nil
}

func (c *conn) StartRedrive(ctx context.Context, queue string, options backend.RedriveOptions) (string, error) {
	if options.Rate < 0 || options.Rate > maxRedriveRate {
		return "", invalid("SQS redrives 1 to %d messages a second, not %d", maxRedriveRate, options.Rate)
	}
	if options.Destination != "" && isFIFO(options.Destination) != isFIFO(queue) {
		return "", invalid("%s and %s must both be FIFO, or neither", queue, options.Destination)
	}
	source, err := c.queueARN(ctx, queue)
	if err != nil {
		return "", err
	}
	in := &sqs.StartMessageMoveTaskInput{SourceArn: &source}
	if options.Rate > 0 {
		in.MaxNumberOfMessagesPerSecond = new(int32(options.Rate))
	}
	if options.Destination != "" {
		destination, err := c.queueARN(ctx, options.Destination)
		if err != nil {
			return "", err
		}
		in.DestinationArn = &destination
	}
	out, err := do(ctx, c, changing("start a redrive of queue", queue), c.sqs.StartMessageMoveTask, in)
	if err != nil {
		return "", err
	}
	return sdk.ToString(out.TaskHandle), nil
}

func (c *conn) LatestRedrive(ctx context.Context, queue string) (backend.RedriveTask, error) {
	source, err := c.queueARN(ctx, queue)
	if err != nil {
		return backend.RedriveTask{}, err
	}
	out, err := do(ctx, c, reading("read the redrive of queue", queue), c.sqs.ListMessageMoveTasks,
		&sqs.ListMessageMoveTasksInput{SourceArn: &source})
	if err != nil || len(out.Results) == 0 {
		return backend.RedriveTask{}, err
	}
	latest := out.Results[0]
	destination := sdk.ToString(latest.DestinationArn)
	if queue == bareName(queue) && accountOf(destination) == accountOf(source) {
		destination = bareName(destination)
	}
	total := latest.ApproximateNumberOfMessagesToMove
	return backend.RedriveTask{
		Handle:      sdk.ToString(latest.TaskHandle),
		State:       backend.RedriveState(strings.ToLower(sdk.ToString(latest.Status))),
		Destination: backend.OptionalText(destination),
		Moved:       latest.ApproximateNumberOfMessagesMoved,
		Total:       backend.Count{N: sdk.ToInt64(total), Known: total != nil},
		Failure:     backend.OptionalText(sdk.ToString(latest.FailureReason)),
	}, nil
}

func (c *conn) CancelRedrive(ctx context.Context, queue, handle string) error {
	_, err := do(ctx, c, changing("cancel the redrive of queue", queue), c.sqs.CancelMessageMoveTask,
		&sqs.CancelMessageMoveTaskInput{TaskHandle: &handle})
	return err
}
