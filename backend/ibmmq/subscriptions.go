package ibmmq

import (
	"cmp"
	"context"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

// Subscriptions lists those that get a topic's messages. The topic # lists all.
func (a *administration) Subscriptions(ctx context.Context, topic string) ([]backend.Subscription, error) {
	return a.subscriptions(ctx, func(s backend.Subscription) bool {
		return topic == "#" || covers(strings.Split(s.Topic, "/"), strings.Split(topic, "/"))
	})
}

// covers matches a topic's levels against a subscription's, in which + is one level and # any number.
func covers(pattern, levels []string) bool {
	// matched[i] says whether the pattern so far matches the first i levels.
	matched := make([]bool, len(levels)+1)
	matched[0] = true
	for _, part := range pattern {
		next := make([]bool, len(matched))
		for i := range next {
			if part == "#" {
				next[i] = matched[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && matched[i-1] && (part == "+" || part == levels[i-1])
			}
		}
		matched = next
	}
	return matched[len(levels)]
}

// subscriptions reads all backlogs with one query, and leaves them unknown if that fails.
func (a *administration) subscriptions(
	ctx context.Context, wanted func(backend.Subscription) bool,
) ([]backend.Subscription, error) {
	rows, err := a.list(ctx, "list the subscriptions", display("sub", "*"))
	var subscriptions []backend.Subscription
	for _, row := range rows {
		subscription := backend.Subscription{
			ID: cmp.Or(text(row, "sub"), text(row, "subid")), Topic: text(row, "topicstr"), Protocol: "queue",
			Endpoint: text(row, "dest"),
			Filter:   optional(row, "selector"), Details: merge([]string{"topicstr", "dest", "selector"}, row),
		}
		if wanted(subscription) {
			subscriptions = append(subscriptions, subscription)
		}
	}
	if len(subscriptions) == 0 {
		return nil, err
	}
	statuses, _ := a.list(ctx, "read the backlogs", display("qstatus", "*"))
	statusOf := groupBy(statuses, "queue")
	for i := range subscriptions {
		subscription := &subscriptions[i]
		if manager := text(subscription.Details, "destqmgr"); manager != "" && manager != a.manager {
			subscription.Endpoint += "@" + manager
		} else {
			subscription.Queue = subscription.Endpoint
		}
		subscription.Backlog = count(first(statusOf[subscription.Endpoint]), "curdepth")
	}
	return subscriptions, err
}

// InquireSubscription searches the list, so that a wildcard in the name matches only itself.
func (a *administration) InquireSubscription(ctx context.Context, id string) (backend.Subscription, error) {
	found, err := a.subscriptions(ctx, func(s backend.Subscription) bool { return s.ID == id })
	if len(found) == 0 {
		return backend.Subscription{}, cmp.Or[error](err, mqsc.ReasonError(mq.ReasonNoSubscription, "subscription "+id))
	}
	return found[0], nil
}

// Subscribe defines a durable subscription, named QUEUE:TOPIC.
func (a *administration) Subscribe(
	ctx context.Context, topic string, options backend.SubscribeOptions,
) (backend.Subscription, error) {
	if options.FilterOnBody {
		return backend.Subscription{}, backend.Errorf(backend.Unsupported,
			"an IBM MQ selector reads properties, not the body")
	}
	if _, err := a.queueDefinition(ctx, options.Queue); err != nil {
		return backend.Subscription{}, err
	}
	name := options.Queue + ":" + strings.ReplaceAll(topic, "*", "_")
	if existing, err := a.InquireSubscription(ctx, name); err == nil && existing.Topic == topic &&
		string(existing.Filter) == options.Filter {
		return existing, nil
	}
	params := []mqsc.Param{{Key: "topicstr", Value: topic}, {Key: "dest", Value: options.Queue}}
	if options.Filter != "" {
		params = append(params, mqsc.Param{Key: "selector", Value: options.Filter})
	}
	define := mqsc.Command{Verb: "define", Qualifier: "sub", Name: name, Params: params}
	if _, err := a.run(ctx, "define the subscription "+name, define); err != nil {
		return backend.Subscription{}, err
	}
	return a.InquireSubscription(ctx, name)
}

// Unsubscribe deletes a subscription by its name.
func (a *administration) Unsubscribe(ctx context.Context, id string) error {
	if id == "" || strings.Contains(id, "*") {
		return backend.Errorf(backend.Invalid, "%q could stand for more than one subscription", id).
			WithHint("delete it by its id: qdesk mqsc \"DELETE SUB SUBID(…)\"")
	}
	_, err := a.run(ctx, "delete the subscription "+id, mqsc.Command{Verb: "delete", Qualifier: "sub", Name: id})
	return err
}
