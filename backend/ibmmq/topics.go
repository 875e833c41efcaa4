package ibmmq

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

// objectDetail names the topic object of a topic string that has one.
const objectDetail = "object"

// TopicTree joins the topic objects and the nodes of the tree. A topic's name is its topic string.
func (a *administration) TopicTree(ctx context.Context) ([]backend.Topic, error) {
	objects, err := a.list(ctx, "list the topics", display("topic", "*"))
	if gaveNothing(err) {
		return nil, err
	}
	nodes, treeErr := a.list(ctx, "read the topic tree", display("tpstatus", "#"))
	objectsOf, nodesOf := groupBy(objects, "topicstr"), groupBy(nodes, "topicstr")
	names := slices.AppendSeq(slices.Collect(maps.Keys(objectsOf)), maps.Keys(nodesOf))
	slices.SortFunc(names, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	var topics []backend.Topic
	for _, name := range slices.Compact(names) {
		// The root has no topic string.
		if name != "" {
			topics = append(topics, topicOf(name, first(objectsOf[name]), first(nodesOf[name])))
		}
	}
	return topics, partial(err, treeErr)
}

func topicOf(name string, object, node backend.Fields) backend.Topic {
	topic := backend.Topic{
		Name: name, Subscribers: count(node, "subcount"),
		System: isSystemName(text(object, "topic")) || strings.HasPrefix(name, "SYSTEM.") || strings.HasPrefix(name, "$SYS"),
	}
	topic.Details.Add(objectDetail, object.Get("topic"))
	topic.Details = append(topic.Details, merge([]string{"topic", "topicstr", "subcount"}, node, object)...)
	return topic
}

// ListTopics leaves out the nodes that are neither defined nor in use, which MQ keeps for a while.
func (a *administration) ListTopics(ctx context.Context) ([]backend.Topic, error) {
	topics, err := a.TopicTree(ctx)
	return slices.DeleteFunc(topics, func(t backend.Topic) bool {
		inUse := t.Subscribers.N > 0 || count(t.Details, "pubcount").N > 0 || text(t.Details, "retained") == "YES"
		return !inUse && !t.Details.Get(objectDetail).Known()
	}), err
}

// InquireTopic searches the list, so that a wildcard in the name matches only itself.
func (a *administration) InquireTopic(ctx context.Context, name string) (backend.Topic, error) {
	topics, err := a.ListTopics(ctx)
	if i := slices.IndexFunc(topics, func(t backend.Topic) bool { return t.Name == name }); i >= 0 {
		return topics[i], nil
	}
	return backend.Topic{}, cmp.Or[error](err, mqsc.ReasonError(mq.ReasonUnknownObjectName, "topic "+name).
		WithHint("a topic goes by its topic string, not the name of its object; qdesk topic tree shows them"))
}

// CreateTopic defines a topic object for a topic string.
func (a *administration) CreateTopic(ctx context.Context, name string, options backend.Options) (backend.Topic, error) {
	object, given := options.Text(objectOption.Name)
	if !given {
		object = name
	}
	if err := mqsc.CheckName("topic object", object); err != nil {
		return backend.Topic{}, backend.Describe(err).
			WithHint("give --object a name of up to 48 letters, digits and . _ / %%")
	}
	params, err := paramsOf(topicAttributes, "topic", options)
	if err != nil {
		return backend.Topic{}, err
	}
	if topic, err := a.InquireTopic(ctx, name); err == nil && topic.Details.Get(objectDetail).Known() {
		return topic, nil
	}
	params = append(params, mqsc.Param{Key: "topicstr", Value: name})
	if _, err := a.run(ctx, "define the topic "+name, mqsc.Command{
		Verb: "define", Qualifier: "topic", Name: object, Params: params,
	}); err != nil {
		return backend.Topic{}, err
	}
	return backend.ChangedTopic(ctx, name, a.InquireTopic), nil
}

// DeleteTopic deletes the topic object. Subscriptions belong to the topic string, and stay.
func (a *administration) DeleteTopic(ctx context.Context, name string) error {
	topic, err := a.InquireTopic(ctx, name)
	if err != nil {
		return err
	}
	object := text(topic.Details, objectDetail)
	if object == "" {
		return backend.Errorf(backend.Invalid, "%s has no topic object to delete", name).
			WithHint("it leaves the tree once nobody uses it")
	}
	_, err = a.run(ctx, "delete the topic "+name, mqsc.Command{Verb: "delete", Qualifier: "topic", Name: object})
	return err
}
