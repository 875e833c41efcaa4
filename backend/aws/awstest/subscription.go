package awstest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

type subscription struct {
	topic                   *topic
	arn, protocol, endpoint string
	attributes              attributes
}

var subscriptionRules = map[string]rule{
	"RawMessageDelivery":  {allows: isBool},
	"FilterPolicy":        {allows: isFilter},
	"FilterPolicyScope":   {allows: oneOf("MessageAttributes", "MessageBody")},
	"RedrivePolicy":       {allows: isDocument},
	"DeliveryPolicy":      {allows: isDocument},
	"SubscriptionRoleArn": {allows: anyText},
}

// endpointPrefixes says how an endpoint of each protocol starts.
var endpointPrefixes = map[string]string{
	"sqs": "arn:aws:sqs:", "lambda": "arn:aws:lambda:", "firehose": "arn:aws:firehose:", "application": "arn:aws:sns:",
	"http": "http://", "https": "https://", "sms": "+", "email": "", "email-json": "",
}

// isPending stays true, since this server contacts no endpoint to have it confirm.
func (sub *subscription) isPending() bool {
	return strings.HasPrefix(sub.protocol, "http") || strings.HasPrefix(sub.protocol, "email")
}

func onSubscription(do func(*subscription, form) (object, error)) queryOperation {
	return func(s *Server, _ call, in form) (object, error) {
		arn := in.get("SubscriptionArn")
		if !strings.HasPrefix(arn, "arn:") {
			return nil, badValue("Invalid parameter: SubscriptionArn")
		}
		if s.subscriptions[arn] == nil {
			return nil, notFound("Subscription")
		}
		return do(s.subscriptions[arn], in)
	}
}

func (t *topic) subscriptionARNs() (arns []string) {
	for arn, sub := range t.server.subscriptions {
		if sub.topic == t {
			arns = append(arns, arn)
		}
	}
	slices.Sort(arns)
	return arns
}

func (t *topic) subscribe(_ call, in form) (object, error) {
	sub, err := t.addSubscription(in.get("Protocol"), in.get("Endpoint"), in.attributes())
	if err != nil {
		return nil, err
	}
	if sub.isPending() && in.get("ReturnSubscriptionArn") != "true" {
		return object{"SubscriptionArn": "pending confirmation"}, nil
	}
	return object{"SubscriptionArn": sub.arn}, nil
}

// addSubscription returns the one that is there already, if it is the same.
func (t *topic) addSubscription(protocol, endpoint string, given attributes) (*subscription, error) {
	switch prefix, known := endpointPrefixes[protocol]; {
	case !known || isFIFO(t.arn) && protocol != "sqs":
		return nil, badValue("Invalid parameter: Invalid protocol type: %s", protocol)
	case endpoint == "" || !strings.HasPrefix(endpoint, prefix):
		return nil, badValue("Invalid parameter: Endpoint must match the specified protocol")
	case protocol == "sqs" && isFIFO(endpoint) && !isFIFO(t.arn):
		return nil,
			badValue("Invalid parameter: Endpoint Reason: FIFO SQS Queues can not be subscribed to standard SNS topics")
	}
	s := t.server
	sub := &subscription{
		t, t.arn + ":" + uuid(s.nextSerial()), protocol, endpoint, attributes{"RawMessageDelivery": "false"},
	}
	if err := sub.configure(given); err != nil {
		return nil, err
	}
	for _, other := range s.subscriptions {
		if other.topic != t || other.protocol != protocol || other.endpoint != endpoint {
			continue
		}
		if other.attributes.firstDifference(sub.attributes, given) != "" {
			return nil, badValue("Invalid parameter: Attributes Reason: Subscription already exists with different attributes")
		}
		return other, nil
	}
	s.subscriptions[sub.arn] = sub
	return sub, nil
}

func (sub *subscription) configure(changes attributes) error {
	if err := checkRules(subscriptionRules, changes, false); err != nil {
		return err
	}
	sub.attributes.merge(changes)
	return nil
}

func (sub *subscription) unsubscribe(form) (object, error) {
	delete(sub.topic.server.subscriptions, sub.arn)
	return object{}, nil
}

func (sub *subscription) getAttributes(form) (object, error) {
	all := attributes{
		"SubscriptionArn": sub.arn, "TopicArn": sub.topic.arn, "Owner": Account, "Protocol": sub.protocol,
		"Endpoint": sub.endpoint, "PendingConfirmation": strconv.FormatBool(sub.isPending()),
	}
	if sub.attributes["FilterPolicy"] != "" {
		all["FilterPolicyScope"] = "MessageAttributes"
	}
	maps.Copy(all, sub.attributes)
	return object{"Attributes": all}, nil
}

func (t *topic) listSubscriptions(_ call, in form) (object, error) {
	return snsList("Subscriptions", t.subscriptionARNs(), in, t.server.listedSubscription), nil
}

func (s *Server) listedSubscription(arn string) object {
	sub := s.subscriptions[arn]
	if sub.isPending() {
		arn = "PendingConfirmation"
	}
	return object{
		"SubscriptionArn": arn, "TopicArn": sub.topic.arn, "Owner": Account, "Protocol": sub.protocol,
		"Endpoint": sub.endpoint,
	}
}
