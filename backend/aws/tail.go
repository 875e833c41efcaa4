package aws

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/gofrs/flock"

	"qdesk/backend"
	"qdesk/backend/snsmsg"
)

const (
	tailRetention = 15 * time.Minute
	// tailStepTimeout bounds the making and the removal of a tail, which are not cancelled halfway.
	tailStepTimeout = 20 * time.Second
)

// tail reads a queue of its own that is subscribed to the topic.
type tail struct {
	*conn
	tailQueue
	lock    *flock.Flock
	pending []backend.Message

	backend.GapCounter
	// lastRead is when the queue last answered, and behind is set while what it gives is about to expire.
	lastRead time.Time
	behind   bool

	// leased ends when the tail is closed or its lease could not be renewed.
	leased   context.Context
	endLease context.CancelCauseFunc
	renewing sync.WaitGroup
}

func (c *conn) Tail(ctx context.Context, topic string) (backend.Tail, error) {
	ctx = context.WithValue(ctx, logKey{}, c.log.With("component", "aws.sns.tail", "object", topic))
	address, _, err := c.topicAttributes(ctx, topic)
	if missingPermission(err) != "" {
		address, err = c.topicARN(ctx, topic) // the subscription will tell whether it exists
	}
	if err != nil {
		return nil, err
	}
	account, err := c.FindAccount(ctx)
	if err != nil {
		return nil, err
	}
	t := &tail{conn: c, tailQueue: tailQueue{name: tailPrefix + rand.Text(), topic: address}}
	if isFIFO(address) {
		t.name += fifoSuffix
	}
	t.lock = flock.New(t.lockPath())
	_, _ = t.lock.TryLock() // without it, a sweep goes by the lease alone
	t.leased, t.endLease = context.WithCancelCause(context.WithoutCancel(ctx))
	if err := t.open(string(account.ID)); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.lastRead = t.Now()
	t.renewing.Go(func() { t.keepLease(tailRenewal, tailLease) })
	return t, nil
}

// open gives the queue its policy at creation, because a later change may take a minute to apply.
func (t *tail) open(account string) error {
	ctx, cancel := context.WithTimeout(t.leased, tailStepTimeout)
	defer cancel()
	topic, _ := arn.Parse(t.topic) // it was parsed to get here
	queueARN := arn.ARN{
		Partition: topic.Partition, Service: "sqs", Region: t.region, AccountID: account, Resource: t.name,
	}.String()
	admitting, err := admitTopic("", queueARN, t.topic)
	if err != nil {
		return err
	}
	// SNS needs no key policy for the key that SQS manages.
	set := attributes{
		"Policy": admitting, "SqsManagedSseEnabled": "true", retention.attribute: strconv.Itoa(int(tailRetention.Seconds())),
	}
	if isFIFO(t.name) {
		set["FifoQueue"] = "true"
	}
	out, err := do(ctx, t.conn, changing("create the tail's queue", t.name), t.sqs.CreateQueue,
		&sqs.CreateQueueInput{QueueName: &t.name, Attributes: set, Tags: t.tags()})
	if err != nil {
		t.absent = backend.KindOf(err) != backend.Unknown
		return err
	}
	t.queueURLs.put(t.name, sdk.ToString(out.QueueUrl))
	// The envelope is kept, since raw delivery discards a message with more than ten attributes.
	t.subscription, err = t.subscribeQueue(ctx, t.topic, queueARN, nil)
	t.unsubscribed = err != nil && backend.KindOf(err) != backend.Unknown
	return err
}

func (t *tail) tags() map[string]string {
	return map[string]string{
		tailVersionTag: tailVersion, tailTopicTag: t.topic,
		tailLeaseTag: t.Now().Add(tailLease).UTC().Format(time.RFC3339),
	}
}

// keepLease ends the tail before a lease that cannot be renewed runs out, so a sweep never meets a live one.
func (t *tail) keepLease(renewal, lease time.Duration) {
	url, _ := t.queueURLs.get(t.name)
	for renewed := time.Now(); backend.Pause(t.leased, renewal) == nil; {
		ctx, cancel := context.WithTimeout(t.leased, renewal)
		_, err := do(ctx, t.conn, changing("renew the lease of", t.name), t.sqs.TagQueue, &sqs.TagQueueInput{
			QueueUrl: &url, Tags: t.tags(),
		})
		cancel()
		if err == nil {
			renewed = time.Now()
		} else if time.Since(renewed) > lease-2*renewal {
			t.endLease(err)
		}
	}
}

func (t *tail) Next(ctx context.Context) (backend.Message, error) {
	ctx, cancel := context.WithCancel(context.WithValue(ctx, logKey{}, t.logOf(t.leased)))
	defer cancel()
	defer context.AfterFunc(t.leased, cancel)()
	for len(t.pending) == 0 {
		messages, err := t.receive(ctx, t.name, backend.ReceiveOptions{Max: maxBatch, Wait: maxPollSeconds * time.Second})
		if err != nil {
			return backend.Message{}, cmp.Or(context.Cause(t.leased), err)
		}
		t.checkExpiry(messages)
		var receipts []string
		for _, message := range messages {
			receipts, t.pending = append(receipts, message.Receipt), append(t.pending, unwrapped(message))
		}
		t.confirm(ctx, t.name, receipts) // a copy that stays is shown again, which loses nothing
	}
	next := t.pending[0]
	t.pending = t.pending[1:]
	return next, nil
}

// checkExpiry counts a gap when the reader was away, or is behind, for about as long as the queue keeps a message.
func (t *tail) checkExpiry(received []backend.Message) {
	now := t.Now().Round(0) // the monotonic clock stops while a machine sleeps
	isOld := func(at time.Time) bool { return !at.IsZero() && now.Sub(at) > tailRetention-time.Minute }
	behind := isOld(t.lastRead) || slices.ContainsFunc(received, func(m backend.Message) bool { return isOld(m.SentAt) })
	if behind && !t.behind {
		t.CountGap("unread messages expired")
	}
	t.lastRead, t.behind = now, behind
}

// Dropped is 0 because what the reader has not taken waits on the queue.
func (t *tail) Dropped() int64 { return 0 }

func (t *tail) Close() error {
	t.endLease(nil)
	t.renewing.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.leased), tailStepTimeout)
	defer cancel()
	_ = t.lock.Close() // its file stays until the queue is gone, and lets a sweep act at once
	if err := t.removeTail(ctx, t.tailQueue); err != nil {
		return backend.Describe(fmt.Errorf("the tail's queue %s may be left: %w", t.name, err)).
			WithHint("remove it with `topic sweep`")
	}
	return nil
}

// unwrapped is the message as it was published. What is no envelope is shown as it came.
func unwrapped(received backend.Message) backend.Message {
	e := snsmsg.Read(received.Body)
	if e == nil {
		received.Receipt = ""
		return received
	}
	sentAt, _ := time.Parse(time.RFC3339, e.Timestamp) // unknown on failure
	message := backend.Message{
		ID: e.MessageID, Body: []byte(*e.Message), Attributes: e.Attributes(), SentAt: sentAt,
		GroupID: received.GroupID, DedupID: received.DedupID, Sequence: e.SequenceNumber.String(),
	}
	message.Details.Add(backend.TopicDetail, backend.Text(bareName(e.TopicARN)))
	if header := received.Details.Get(backend.TraceHeaderDetail); header.Known() {
		message.Details.Add(backend.TraceHeaderDetail, header)
	}
	if e.Subject != "" {
		message.Details.Add("subject", backend.Text(e.Subject))
	}
	return message
}
