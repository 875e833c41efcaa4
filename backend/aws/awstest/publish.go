package awstest

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxSubject = 99
	maxSMS     = 1600
)

var phoneNumber = regexp.MustCompile(`^\+[1-9]\d{1,14}$`)

// Publication is a message that SNS accepted.
type Publication struct {
	Message
	// Target is a topic's ARN, a mobile endpoint's ARN or a phone number.
	Target             string
	Subject, Structure string
}

func publicationOf(in form) Publication {
	p := Publication{
		Message: Message{
			Body: in.get("Message"), GroupID: in.get("MessageGroupId"), DedupID: in.get("MessageDeduplicationId"),
			Attributes: map[string]Attribute{},
		},
		Subject: in.get("Subject"), Structure: in.get("MessageStructure"),
	}
	for _, a := range in.members("MessageAttributes.entry", ".Name") {
		binary, _ := base64.StdEncoding.DecodeString(a.get(".Value.BinaryValue")) // a bad value is refused as empty
		p.Attributes[a.get(".Name")] = Attribute{a.get(".Value.DataType"), a.get(".Value.StringValue"), binary}
	}
	return p
}

func (p Publication) check(limit int) error {
	_, hasDefault := parseObject(p.Body)["default"].(string)
	switch {
	case p.Body == "" || !utf8.ValidString(p.Body):
		return badValue("Invalid parameter: Empty message, or not UTF-8")
	case p.size() > limit:
		return badValue("Invalid parameter: Message too long")
	case utf8.RuneCountInString(p.Subject) > maxSubject || strings.ContainsFunc(p.Subject, unicode.IsControl):
		return badValue("Invalid parameter: Subject")
	case p.Structure != "" && (p.Structure != "json" || !hasDefault):
		return badValue("Invalid parameter: Message Structure - No default entry in JSON message body")
	}
	// Settings for SMS and mobile push travel as attributes under a reserved name.
	own := maps.Clone(p.Attributes)
	maps.DeleteFunc(own, func(name string, _ Attribute) bool {
		return strings.HasPrefix(name, "AWS.SNS.") || strings.HasPrefix(name, "AWS.MM.SMS.")
	})
	if err := checkAttributes(own); err != nil {
		return refuse("ParameterValueInvalid", "%s", asAPIError(err).message)
	}
	return nil
}

func (s *Server) publish(c call, in form) (object, error) {
	p, phone := publicationOf(in), in.get("PhoneNumber")
	p.Target, p.TraceHeader = cmp.Or(in.get("TopicArn"), in.get("TargetArn"), phone), c.traceHeader
	switch {
	case p.Target == "" || p.Target != in.get("TopicArn")+in.get("TargetArn")+phone:
		return nil, badValue("Invalid parameter: give exactly one of TopicArn, TargetArn and PhoneNumber")
	case phone != "" && (!phoneNumber.MatchString(phone) || utf8.RuneCountInString(p.Body) > maxSMS):
		return nil, badValue("Invalid parameter: PhoneNumber is not E.164, or the message is too long for SMS")
	case phone == "" && !strings.HasPrefix(in.get("TargetArn"), TopicARN("endpoint/")):
		if s.topics[p.Target] == nil {
			return nil, notFound("Topic")
		}
		return s.topics[p.Target].publish(p)
	}
	if err := cmp.Or(p.check(defaultTopicBytes), p.settleIDs(false, nil)); err != nil {
		return nil, err
	}
	p.ID, p.SentAt = uuid(s.nextSerial()), s.now()
	s.published = append(s.published, p)
	return object{"MessageId": p.ID}, nil
}

func (t *topic) publish(p Publication) (object, error) {
	if err := cmp.Or(p.check(t.attributes.number("MaximumMessageSize")),
		p.settleIDs(isFIFO(t.arn), t.attributes)); err != nil {
		return nil, err
	}
	s := t.server
	serial := s.nextSerial()
	original := t.accepted.original(p.Message, t.attributes["FifoThroughputScope"] == "MessageGroup", serial, s.now())
	p.Target, p.ID, p.SentAt = t.arn, uuid(original), s.now()
	reply := object{"MessageId": p.ID}
	if isFIFO(t.arn) {
		reply["SequenceNumber"] = sequenceNumber(original)
	}
	if original == serial {
		s.published = append(s.published, p)
		for _, arn := range t.subscriptionARNs() {
			s.subscriptions[arn].deliver(p)
		}
	}
	return reply, nil
}

// deliver reaches queues only. The publisher never learns of a failure.
func (sub *subscription) deliver(p Publication) {
	if p.Structure != "" {
		choices := parseObject(p.Body)
		own, _ := choices[sub.protocol].(string)
		fallback, _ := choices["default"].(string)
		p.Body, p.Attributes = cmp.Or(own, fallback), nil
	}
	q := sub.topic.server.queueByARN(sub.endpoint)
	if q == nil || !q.admitsTopic(p.Target) || !sub.wants(p.Body, p.Attributes) {
		return
	}
	m := Message{Body: p.Body, Attributes: p.Attributes, GroupID: p.GroupID, TraceHeader: p.TraceHeader}
	if sub.attributes["RawMessageDelivery"] != "true" {
		m.Body, m.Attributes = p.envelope(sub.arn), nil
	}
	if q.fifo {
		m.DedupID = p.DedupID
	}
	_, _ = q.accept(m, q.attributes.seconds("DelaySeconds")) // what the queue refuses is discarded
}

func (p Publication) envelope(subscriptionARN string) string {
	envelope := object{
		"Type": "Notification", "MessageId": p.ID, "TopicArn": p.Target, "Message": p.Body,
		"Timestamp": p.SentAt.UTC().Format("2006-01-02T15:04:05.000Z"), "SignatureVersion": "1", "Signature": "dW5zaWduZWQ=",
		"SigningCertURL": "https://sns.invalid/certificate.pem",
		"UnsubscribeURL": "https://sns.invalid/?Action=Unsubscribe&SubscriptionArn=" + subscriptionARN,
	}
	if p.Subject != "" {
		envelope["Subject"] = p.Subject
	}
	typed := object{}
	for name, a := range p.Attributes {
		typed[name] = object{"Type": a.DataType, "Value": a.StringValue + base64.StdEncoding.EncodeToString(a.BinaryValue)}
		envelope["MessageAttributes"] = typed
	}
	return jsonText(envelope)
}
