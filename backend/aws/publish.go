package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"qdesk/backend"
)

const (
	maxSubject = 99
	maxSMS     = 1600
)

var phonePattern = regexp.MustCompile(`^\+[1-9]\d{1,14}$`)

// No topic's name starts with a plus or holds a slash, so a target is exactly one of the three.
func isPhone(target string) bool { return strings.HasPrefix(target, "+") }

func isEndpoint(target string) bool { return arn.IsARN(target) && strings.Contains(target, "/") }

func (c *conn) publish(ctx context.Context, target string, n backend.Notification) (backend.Sent, error) {
	publishing := changing("publish to", target)
	if n.PerProtocol {
		n.Message.Body = []byte(strings.TrimPrefix(string(n.Message.Body), byteOrderMark))
	}
	if err := checkNotification(target, n); err != nil {
		return backend.Sent{}, backend.Describe(fmt.Errorf("%s: %w", publishing.what, err))
	}
	in := &sns.PublishInput{
		Message:                new(string(n.Message.Body)),
		Subject:                optional(n.Subject),
		MessageGroupId:         optional(n.Message.GroupID),
		MessageDeduplicationId: dedupID(n.Message, isFIFO(target)),
		MessageAttributes: wireAttributes(n.Message, func(dataType, text *string, binary []byte) types.MessageAttributeValue {
			return types.MessageAttributeValue{DataType: dataType, StringValue: text, BinaryValue: binary}
		}),
	}
	if n.PerProtocol {
		in.MessageStructure = new("json")
	}
	if err := c.aim(ctx, in, target); err != nil {
		return backend.Sent{}, err
	}
	out, attempts, err := doCounting(ctx, c, publishing, c.sns.Publish, in, withTraceHeader(n.Message))
	if err != nil {
		return backend.Sent{}, err
	}
	if out.MessageId == nil {
		return backend.Sent{}, noMessageID(publishing)
	}
	return backend.Sent{ID: *out.MessageId, Repeated: attempts.repeated(isFIFO(target))}, nil
}

// withTraceHeader gives SNS the message's trace header, which it takes from the request and passes on to subscribers.
func withTraceHeader(message backend.Message) func(*sns.Options) {
	if header := traceHeaderOf(message); header != "" {
		return sns.WithAPIOptions(smithyhttp.SetHeaderValue("X-Amzn-Trace-Id", header))
	}
	return sns.WithAPIOptions()
}

func (c *conn) aim(ctx context.Context, in *sns.PublishInput, target string) error {
	if isPhone(target) {
		in.PhoneNumber = &target
		return nil
	}
	address, err := c.topicARN(ctx, target)
	if isEndpoint(target) {
		in.TargetArn = &address
	} else {
		in.TopicArn = &address
	}
	return err
}

func checkNotification(target string, n backend.Notification) error {
	switch {
	case isPhone(target) && !phonePattern.MatchString(target):
		return invalid("a phone number is + and up to 15 digits, with the country code and no spaces")
	case isPhone(target) && !n.PerProtocol && utf8.RuneCount(n.Message.Body) > maxSMS:
		return invalid("an SMS holds %d characters, not %d", maxSMS, utf8.RuneCount(n.Message.Body))
	case !utf8.ValidString(n.Subject) || utf8.RuneCountInString(n.Subject) > maxSubject ||
		strings.ContainsFunc(n.Subject, unicode.IsControl):
		return invalid("a subject is at most %d characters on one line", maxSubject)
	case strings.ContainsFunc(traceHeaderOf(n.Message), unicode.IsControl):
		return invalid("the trace header holds a control character")
	case n.PerProtocol &&
		slices.ContainsFunc(n.Message.Attributes, func(a backend.Attribute) bool { return !isSNSOption(a) }):
		return invalid("SNS does not deliver attributes with a JSON structure").WithHint("leave out one or the other")
	case n.PerProtocol:
		if err := checkStructure(n.Message.Body); err != nil {
			return err
		}
	}
	return checkMessage(n.Message, isFIFO(target), maxMessageSize)
}

// checkStructure also refuses a value that is no string, which SNS would pass over in silence.
func checkStructure(body []byte) error {
	const hint = `write it as {"default": "text", "sqs": "other text"}`
	var byProtocol map[string]string
	if err := json.Unmarshal(body, &byProtocol); err != nil {
		return invalid("a JSON structure is an object whose values are all strings").WithHint(hint)
	}
	if byProtocol["default"] == "" {
		return invalid(`a JSON structure needs a "default" message`).WithHint(hint)
	}
	return nil
}
