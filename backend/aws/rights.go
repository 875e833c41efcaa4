package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"qdesk/backend"
)

// AWS has no dry run. A right is allowed only when a harmless request succeeds: a read, or a batch whose
// one entry cannot be valid. A batch that fails as a whole may not have reached the policy, so that shows nothing.

// noReceipt is no message's receipt handle.
const noReceipt = "qdesk-context-test"

// TryRights implements [backend.RightsTester].
func (c *conn) TryRights(ctx context.Context, queue string) ([]backend.Grant, error) {
	page, err := do(ctx, c, reading("list", "queues"), c.sqs.ListQueues, &sqs.ListQueuesInput{MaxResults: new(int32(1))})
	if err != nil && missingPermission(err) == "" {
		return nil, err
	}
	list := grantOf(backend.MayList, err, "may list the queues")
	switch {
	case queue != "":
	case len(c.settings.Queues) > 0:
		queue = c.settings.Queues[0]
	case err == nil && len(page.QueueUrls) > 0:
		queue = bareName(page.QueueUrls[0])
	}
	grants, err := c.tryQueue(ctx, queue)
	if err != nil {
		return nil, err
	}
	if list.Verdict == backend.Refused && len(c.settings.Queues) > 0 {
		list.Verdict, list.Detail = grants[0].Verdict, grants[0].Detail // their figures are all that a list then asks for
		if list.Verdict == backend.Allowed {
			list.Detail = "only the context's queues; others need sqs:ListQueues"
		}
	}
	_, err = do(ctx, c, reading("list", "topics"), c.sns.ListTopics, &sns.ListTopicsInput{})
	return append(grants, list, grantOf(backend.MayListTopics, err, "may list the topics"),
		untried(backend.MayPurge, "sqs:PurgeQueue"), untried(backend.MayAdminister, "sqs:SetQueueAttributes"),
		untried(backend.MayPublish, "sns:Publish"), untried(backend.MayTail, "sns:Subscribe"),
	), nil
}

// tryQueue gives the right to inquire first.
func (c *conn) tryQueue(ctx context.Context, queue string) (grants []backend.Grant, _ error) {
	if queue == "" {
		for _, right := range []backend.Right{backend.MayInquire, backend.MayBrowse, backend.MayPut, backend.MayGet} {
			grants = append(grants, backend.Grant{Right: right, Verdict: backend.NotKnown, Detail: "name a queue with --queue"})
		}
		return grants, nil
	}
	url, err := c.queueURL(ctx, queue)
	if err != nil {
		return nil, err
	}
	_, found, inquireErr := c.queueAttributes(ctx, queue)
	sendErr := c.trySend(ctx, queue, url)
	_, releaseErr := do(ctx, c, reading("try a release on", queue), c.sqs.ChangeMessageVisibilityBatch,
		&sqs.ChangeMessageVisibilityBatchInput{
			QueueUrl: &url,
			Entries:  []types.ChangeMessageVisibilityBatchRequestEntry{{Id: entryID(0), ReceiptHandle: new(noReceipt)}},
		})
	_, confirmErr := do(ctx, c, reading("try a confirm on", queue), c.sqs.DeleteMessageBatch, &sqs.DeleteMessageBatchInput{
		QueueUrl: &url, Entries: []types.DeleteMessageBatchRequestEntry{{Id: entryID(0), ReceiptHandle: new(noReceipt)}},
	})
	for _, err := range []error{inquireErr, sendErr, releaseErr, confirmErr} {
		if err != nil && backend.Describe(err).VendorCode == "QueueDoesNotExist" && !refusesLookUp(err) {
			return nil, err
		}
	}
	on := "on " + queue
	put := grantOf(backend.MayPut, sendErr, on)
	switch key := found["KmsMasterKeyId"]; {
	case sendErr != nil:
	case inquireErr != nil:
		put.Detail += ", unless it has a KMS key that needs kms:GenerateDataKey"
	case key != "" && !isSQSOwnKey(key):
		put = untried(backend.MayPut, "sqs:SendMessage is allowed, but kms:GenerateDataKey")
	}
	release, confirm := grantOf(backend.MayRelease, releaseErr, on), grantOf(backend.MayConfirm, confirmErr, on)
	return []backend.Grant{ //nolint:nilerr // A refusal is a verdict.
		grantOf(backend.MayInquire, inquireErr, on), put, release, confirm,
		receiving(backend.MayBrowse, release), receiving(backend.MayGet, confirm, release),
	}, nil
}

// trySend breaks two of SQS's rules at once, the characters and the longest delay, since an emulator may overlook one.
func (c *conn) trySend(ctx context.Context, queue, url string) error {
	entry := types.SendMessageBatchRequestEntry{Id: entryID(0), MessageBody: new("\x00"), DelaySeconds: 901}
	in := &sqs.SendMessageBatchInput{QueueUrl: &url, Entries: []types.SendMessageBatchRequestEntry{entry}}
	_, err := do(ctx, c, reading("try a put on", queue), c.sqs.SendMessageBatch, in)
	return err
}

func grantOf(right backend.Right, err error, tried string) backend.Grant {
	switch permission := missingPermission(err); {
	case err == nil:
		return backend.Grant{Right: right, Verdict: backend.Allowed, Detail: tried}
	case permission != "":
		return backend.Grant{Right: right, Verdict: backend.Refused, Detail: "needs " + permission}
	}
	return backend.Grant{Right: right, Verdict: backend.NotKnown, Detail: err.Error()}
}

// receiving is a right that needs a receive, which always hides a message, and others that could be tried.
func receiving(right backend.Right, others ...backend.Grant) backend.Grant {
	for _, other := range others {
		if other.Verdict == backend.Refused {
			return backend.Grant{Right: right, Verdict: backend.Refused, Detail: other.Detail}
		}
	}
	return untried(right, "sqs:ReceiveMessage")
}

func untried(right backend.Right, permission string) backend.Grant {
	return backend.Grant{Right: right, Verdict: backend.NotKnown, Detail: permission + " cannot be tried harmlessly"}
}
