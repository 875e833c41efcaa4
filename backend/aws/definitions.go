package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

const definitionReaders = 16

// notSettings are the details that say where an object is, or what has happened to it.
var notSettings = []string{
	"url", "account", "region", "owner", "queue_arn", "topic_arn", "tags_error",
	"subscriptions_confirmed", "subscriptions_pending", "subscriptions_deleted", "effective_delivery_policy",
	"beginning_archive_time", "subscription_principal", "confirmation_was_authenticated", "pending_confirmation",
	"replay_status",
}

func isSetting(detail string) bool {
	return !slices.Contains(notSettings, detail) &&
		!strings.HasPrefix(detail, "approximate_") && !strings.HasSuffix(detail, "_timestamp")
}

// Definitions costs two requests for each queue or topic, and one for each subscription.
func (c *conn) Definitions(
	ctx context.Context, kind backend.DefinedKind, wanted func(string) bool,
) ([]backend.Definition, error) {
	isLeftOut := func(queue string) bool { return strings.HasPrefix(queue, tailPrefix) || !wanted(queue) }
	if kind == backend.QueueKind {
		names, err := c.QueueNames(ctx)
		return inParallel(ctx, slices.DeleteFunc(names, isLeftOut), c.defineQueue), err
	}
	topics, err := c.ListTopics(ctx)
	if kind == backend.TopicKind {
		return inParallel(ctx, topics, c.defineTopic), err
	}
	type listing struct {
		subscriptions []backend.Subscription
		err           error
	}
	var all []backend.Subscription
	for _, listed := range inParallel(ctx, topics, func(ctx context.Context, topic backend.Topic) (l listing) {
		l.subscriptions, l.err = c.listSubscriptions(ctx, topic.Name)
		return l
	}) {
		all, err = append(all, listed.subscriptions...), cmp.Or(err, listed.err)
	}
	all = slices.DeleteFunc(all, func(s backend.Subscription) bool { return isLeftOut(s.Queue) })
	return inParallel(ctx, all, c.defineSubscription), err
}

func inParallel[In, Out any](ctx context.Context, items []In, read func(context.Context, In) Out) []Out {
	results := make([]Out, len(items))
	var readers errgroup.Group
	readers.SetLimit(definitionReaders)
	for i, item := range items {
		readers.Go(func() error {
			results[i] = read(ctx, item)
			return nil
		})
	}
	_ = readers.Wait() // each result has its own error
	return results
}

func (c *conn) defineQueue(ctx context.Context, name string) backend.Definition {
	queue, err := c.inquireQueue(ctx, name)
	definition := placeOf(queue.Details.Get("queue_arn").String()).define(name, queue.Details, err)
	definition.Shared = backend.Fields{
		{Name: backend.MaxMessageSizeSetting, Value: queue.MaxMessageSize.Value()},
		{Name: backend.RetentionSetting, Value: queue.RetentionSeconds.Value()},
		{Name: backend.VisibilitySetting, Value: queue.HoldSeconds.Value()},
		{Name: backend.DeadLetterQueueSetting, Value: queue.DeadLetterQueue.Value()},
		{Name: backend.MaxReceivesSetting, Value: queue.MaxReceives.Value()},
	}
	return definition
}

func (c *conn) defineTopic(ctx context.Context, listed backend.Topic) backend.Definition {
	topic, err := c.inquireTopic(ctx, listed.Name)
	return placeOf(topic.Details.Get("topic_arn").String()).define(listed.Name, topic.Details, err)
}

func (c *conn) defineSubscription(ctx context.Context, listed backend.Subscription) backend.Definition {
	topicARN, err := c.topicARN(ctx, listed.Topic)
	here := placeOf(topicARN)
	var whole backend.Subscription
	if !arn.IsARN(listed.ID) {
		err = errors.New("it is not confirmed, so SNS does not tell its settings")
	} else if err == nil {
		whole, err = c.InquireSubscription(ctx, listed.ID)
	}
	filter := backend.Field{Name: backend.FilterSetting}
	if whole.Filter != "" {
		filter.Value = backend.Document([]byte(whole.Filter))
	}
	details := slices.Concat(whole.Details, backend.Fields{
		filter, {Name: "protocol", Value: backend.Text(listed.Protocol)},
	})
	name := backend.SubscriptionName(listed.Topic, cmp.Or(listed.Queue, here.Replace(listed.Endpoint)))
	definition := here.define(name, details, err)
	definition.Queue, definition.Shared = listed.Queue, backend.Fields{filter}
	return definition
}

func (p place) define(name string, details backend.Fields, err error) backend.Definition {
	definition := backend.Definition{Name: name, System: "aws", Err: err}
	if why := details.Get("tags_error"); why.Known() {
		definition.Unread = map[string]error{"tags": errors.New(why.String())}
	}
	for _, detail := range details {
		if isSetting(detail.Name) {
			definition.Settings.Add(detail.Name, p.portable(detail))
		}
	}
	return definition
}
