package aws

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"qdesk/backend"
)

const (
	maxPollSeconds = 20
	maxHoldSeconds = 12 * 3600
	// defaultHoldSeconds is SQS's own default, for a queue whose setting may not be read.
	defaultHoldSeconds = 30
)

func (c *conn) receive(ctx context.Context, queue string, options backend.ReceiveOptions) ([]backend.Message, error) {
	hold, err := holdSeconds(options.Hold)
	if err != nil {
		return nil, err
	}
	url, err := c.queueURL(ctx, queue)
	if err != nil {
		return nil, err
	}
	in := sqs.ReceiveMessageInput{
		QueueUrl: &url, MaxNumberOfMessages: int32(min(max(options.Max, 1), maxBatch)), VisibilityTimeout: hold,
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	}
	for end := time.Now().Add(options.Wait); ; {
		in.WaitTimeSeconds = max(1, wholeSeconds(min(time.Until(end), maxPollSeconds*time.Second)))
		// An empty reply may come early. The next poll waits its turn, because each is billed.
		nextPoll := time.Now().Add(time.Second)
		messages, err := c.poll(ctx, queue, in)
		if err != nil || len(messages) > 0 || !time.Now().Before(end) {
			return messages, err
		}
		if backend.Pause(ctx, min(time.Until(nextPoll), time.Until(end))) != nil {
			return nil, c.describe("get from queue "+queue, ctx.Err())
		}
	}
}

func (c *conn) poll(ctx context.Context, queue string, in sqs.ReceiveMessageInput) ([]backend.Message, error) {
	if isFIFO(*in.QueueUrl) {
		// When a reply is lost, the retry gets the same messages, and their groups are not left locked.
		in.ReceiveRequestAttemptId = new(rand.Text())
	}
	polling := reading("get from queue", queue)
	polling.wait = time.Duration(in.WaitTimeSeconds) * time.Second
	out, err := do(ctx, c, polling, c.sqs.ReceiveMessage, &in)
	if err != nil {
		return nil, err
	}
	var messages []backend.Message
	for _, received := range out.Messages {
		messages = append(messages, messageOf(received))
	}
	return messages, nil
}

func (c *conn) confirm(ctx context.Context, queue string, receipts []string) []error {
	confirming := changing("confirm on queue", queue)
	return c.settle(ctx, queue, confirming, receipts,
		func(ctx context.Context, url string, places []int) (batchReply, error) {
			in := &sqs.DeleteMessageBatchInput{QueueUrl: &url}
			for _, place := range places {
				in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{
					Id: entryID(place), ReceiptHandle: &receipts[place],
				})
			}
			out, err := do(ctx, c, confirming, c.sqs.DeleteMessageBatch, in)
			if err != nil {
				return batchReply{}, err
			}
			reply := batchReply{failed: out.Failed}
			for _, entry := range out.Successful {
				reply.succeeded = append(reply.succeeded, entry.Id)
			}
			return reply, nil
		})
}

func (c *conn) Release(ctx context.Context, queue string, receipts []string) []error {
	return c.hide(ctx, queue, changing("release on queue", queue), receipts, 0)
}

func (c *conn) Extend(ctx context.Context, queue string, receipts []string, hold time.Duration) []error {
	seconds, err := c.extension(ctx, queue, hold)
	if err != nil {
		return slices.Repeat([]error{err}, len(receipts))
	}
	return c.hide(ctx, queue, changing("extend a hold on queue", queue), receipts, seconds)
}

// extension takes a hold of 0 as the queue's own; sent as it is, it would release the messages.
func (c *conn) extension(ctx context.Context, queue string, hold time.Duration) (int32, error) {
	if hold != 0 {
		return holdSeconds(hold)
	}
	_, found, err := c.queueAttributes(ctx, queue)
	if missingPermission(err) != "" {
		return defaultHoldSeconds, nil
	}
	return int32(found.count("VisibilityTimeout").N), err
}

func (c *conn) hide(ctx context.Context, queue string, r request, receipts []string, seconds int32) []error {
	return c.settle(ctx, queue, r, receipts, func(ctx context.Context, url string, places []int) (batchReply, error) {
		in := &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &url}
		for _, place := range places {
			in.Entries = append(in.Entries, types.ChangeMessageVisibilityBatchRequestEntry{
				Id: entryID(place), ReceiptHandle: &receipts[place], VisibilityTimeout: seconds,
			})
		}
		out, err := do(ctx, c, r, c.sqs.ChangeMessageVisibilityBatch, in)
		if err != nil {
			return batchReply{}, err
		}
		reply := batchReply{failed: out.Failed}
		for _, entry := range out.Successful {
			reply.succeeded = append(reply.succeeded, entry.Id)
		}
		return reply, nil
	})
}

// settleCall is a batchCall on the queue with that URL.
type settleCall func(ctx context.Context, url string, places []int) (batchReply, error)

// settle runs a call over receipts, ten at a time. It goes on after a batch
// fails, so that as few messages as possible are left held.
func (c *conn) settle(ctx context.Context, queue string, r request, receipts []string, call settleCall) []error {
	url, err := c.queueURL(ctx, queue)
	if err != nil {
		return slices.Repeat([]error{err}, len(receipts))
	}
	errs := make([]error, len(receipts))
	var places []int
	for place, receipt := range receipts {
		if receipt == "" {
			errs[place] = invalid("%s: the receipt is empty", r.what)
			continue
		}
		places = append(places, place)
	}
	onQueue := func(ctx context.Context, places []int) (batchReply, error) { return call(ctx, url, places) }
	for batch := range slices.Chunk(places, maxBatch) {
		_ = c.runBatch(ctx, r.what, onQueue, batch, errs, c.settings.Retries) // each entry has the error
	}
	return errs
}

func holdSeconds(hold time.Duration) (int32, error) {
	if hold < 0 || hold > maxHoldSeconds*time.Second {
		return 0, invalid("SQS holds a message for 0 to 12 hours, not %s", hold)
	}
	return wholeSeconds(hold), nil
}

// wholeSeconds rounds up, so that a short hold does not become none.
func wholeSeconds(d time.Duration) int32 { return int32((d + time.Second - 1) / time.Second) }
