package awstest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

const (
	snsPage           = 100
	defaultTopicBytes = 256 << 10
)

type topic struct {
	server     *Server
	arn        string
	attributes attributes
	tags       attributes
	accepted   dedupWindow
}

// TopicARN is the ARN that a topic of this name has.
func TopicARN(name string) string { return "arn:aws:sns:" + Region + ":" + Account + ":" + name }

var topicRules = map[string]rule{
	"DisplayName":               {allows: anyText},
	"Policy":                    {allows: isPolicy},
	"DeliveryPolicy":            {allows: isDocument},
	"KmsMasterKeyId":            {allows: anyText},
	"SignatureVersion":          {allows: oneOf("1", "2")},
	"TracingConfig":             {allows: oneOf("PassThrough", "Active")},
	"MaximumMessageSize":        {allows: between(1024, maxMessageBytes)},
	"ContentBasedDeduplication": {allows: isBool, fifoOnly: true},
	"FifoThroughputScope":       {allows: oneOf("Topic", "MessageGroup"), fifoOnly: true},
	"ArchivePolicy":             {allows: isDocument, fifoOnly: true},
}

func onTopic(do func(*topic, call, form) (object, error)) queryOperation {
	return func(s *Server, c call, in form) (object, error) {
		t := s.topics[cmp.Or(in.get("TopicArn"), in.get("ResourceArn"))]
		if t == nil {
			return nil, notFound("Topic")
		}
		return do(t, c, in)
	}
}

func (s *Server) createTopic(_ call, in form) (object, error) {
	return object{"TopicArn": TopicARN(in.get("Name"))}, s.addTopic(in.get("Name"), in.attributes(), in.tags())
}

func (s *Server) addTopic(name string, given, tags attributes) error {
	fifo := isFIFO(name)
	if len(name) > 256 || !resourceName.MatchString(name) || fifo != (given["FifoTopic"] == "true") {
		return badValue("Invalid parameter: Topic Name")
	}
	delete(given, "FifoTopic")
	if err := checkRules(topicRules, given, fifo); err != nil {
		return err
	}
	t := &topic{server: s, arn: TopicARN(name), tags: tags, accepted: dedupWindow{}}
	t.attributes = attributes{"MaximumMessageSize": strconv.Itoa(defaultTopicBytes), "Policy": ownerPolicy(t.arn)}
	if fifo {
		t.attributes.merge(attributes{"FifoTopic": "true", "ContentBasedDeduplication": "false"})
	}
	t.attributes.merge(given)
	if existing := s.topics[t.arn]; existing == nil {
		s.topics[t.arn] = t
	} else if existing.attributes.firstDifference(t.attributes, given) != "" {
		return badValue("Invalid parameter: Attributes Reason: Topic already exists with different attributes")
	}
	return nil
}

func ownerPolicy(topicARN string) string {
	return jsonText(policy{Version: "2008-10-17", ID: "__default_policy_ID", Statement: list[statement]{{
		Sid: "__default_statement_ID", Effect: "Allow", Principal: []byte(`{"AWS":"*"}`),
		Action: list[string]{"SNS:Publish", "SNS:Subscribe"}, Resource: list[string]{topicARN},
		Condition: map[string]map[string]list[any]{"StringEquals": {"AWS:SourceOwner": {Account}}},
	}}})
}

// deleteTopic succeeds for a topic that is not there.
func (s *Server) deleteTopic(_ call, in form) (object, error) {
	arn := in.get("TopicArn")
	delete(s.topics, arn)
	maps.DeleteFunc(s.subscriptions, func(_ string, sub *subscription) bool { return sub.topic.arn == arn })
	return object{}, nil
}

func (s *Server) listTopics(_ call, in form) (object, error) {
	return snsList("Topics", slices.Collect(maps.Keys(s.topics)), in, func(arn string) object {
		return object{"TopicArn": arn}
	}), nil
}

func snsList(key string, arns []string, in form, describe func(arn string) object) object {
	arns, next := page(arns, in.get("NextToken"), snsPage)
	var members []object
	for _, arn := range arns {
		members = append(members, describe(arn))
	}
	if next == "" {
		return object{key: members}
	}
	return object{key: members, "NextToken": next}
}

func (t *topic) getAttributes(call, form) (object, error) {
	arns := t.subscriptionARNs()
	total := len(arns)
	confirmed := len(slices.DeleteFunc(arns, func(arn string) bool { return t.server.subscriptions[arn].isPending() }))
	all := attributes{
		"TopicArn": t.arn, "Owner": Account, "DisplayName": "", "SubscriptionsDeleted": "0",
		"SubscriptionsConfirmed": strconv.Itoa(confirmed), "SubscriptionsPending": strconv.Itoa(total - confirmed),
	}
	maps.Copy(all, t.attributes)
	return object{"Attributes": all}, nil
}

func (t *topic) setAttribute(_ call, in form) (object, error) {
	change := attributes{in.get("AttributeName"): in.get("AttributeValue")}
	if err := checkRules(topicRules, change, isFIFO(t.arn)); err != nil {
		return nil, err
	}
	t.attributes.merge(change)
	return object{}, nil
}

func (t *topic) retag(_ call, in form) (object, error) {
	maps.Copy(t.tags, in.tags())
	for _, key := range in.texts("TagKeys") {
		delete(t.tags, key)
	}
	return object{}, nil
}

func (t *topic) listTags(call, form) (object, error) {
	var tags []object
	for key, value := range t.tags {
		tags = append(tags, object{"Key": key, "Value": value})
	}
	return object{"Tags": tags}, nil
}
