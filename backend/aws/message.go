package aws

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"qdesk/backend"
)

// The X-Ray header is the only one of a message's details that can be sent again.
const traceHeaderAttribute = string(types.MessageSystemAttributeNameAWSTraceHeader)

func traceHeaderOf(message backend.Message) string {
	return message.Details.Get(backend.TraceHeaderDetail).String()
}

// decodeCLIMessage reads one message as `aws sqs receive-message` prints it,
// which is the SDK's own type with binary values in base64.
func decodeCLIMessage(object []byte) (backend.Message, error) {
	var received types.Message
	if err := json.Unmarshal(object, &received); err != nil {
		return backend.Message{}, err
	}
	return messageOf(received), nil
}

func messageOf(received types.Message) backend.Message {
	system := attributes(received.Attributes)
	message := backend.Message{
		ID:           sdk.ToString(received.MessageId),
		Body:         []byte(sdk.ToString(received.Body)),
		Receipt:      sdk.ToString(received.ReceiptHandle),
		GroupID:      system["MessageGroupId"],
		DedupID:      system["MessageDeduplicationId"],
		Sequence:     system["SequenceNumber"],
		SentAt:       system.time("SentTimestamp", time.Millisecond),
		ReceiveCount: system.count("ApproximateReceiveCount"),
	}
	for _, name := range slices.Sorted(maps.Keys(received.MessageAttributes)) {
		value := received.MessageAttributes[name]
		attribute := backend.Attribute{Name: name, Type: sdk.ToString(value.DataType), Value: value.BinaryValue}
		if attribute.BaseType() != backend.BinaryType {
			attribute.Value = []byte(sdk.ToString(value.StringValue))
		}
		message.Attributes = append(message.Attributes, attribute)
	}
	addText := func(detail, name string) {
		if system[name] != "" {
			message.Details.Add(detail, backend.Text(system[name]))
		}
	}
	addText(backend.TraceHeaderDetail, traceHeaderAttribute)
	addText(backend.DeadLetterSourceDetail, "DeadLetterQueueSourceArn")
	addText("sender_id", "SenderId")
	message.Details.Add("first_received_at",
		backend.Time(system.time("ApproximateFirstReceiveTimestamp", time.Millisecond)))
	return message
}

func entryOf(id *string, message backend.Message, fifo bool) types.SendMessageBatchRequestEntry {
	entry := types.SendMessageBatchRequestEntry{
		Id:                     id,
		MessageBody:            new(string(message.Body)),
		MessageGroupId:         optional(message.GroupID),
		MessageDeduplicationId: dedupID(message, fifo),
		MessageAttributes: wireAttributes(message, func(dataType, text *string, binary []byte) types.MessageAttributeValue {
			return types.MessageAttributeValue{DataType: dataType, StringValue: text, BinaryValue: binary}
		}),
	}
	if header := traceHeaderOf(message); header != "" {
		entry.MessageSystemAttributes = map[string]types.MessageSystemAttributeValue{
			traceHeaderAttribute: {DataType: new(backend.StringType), StringValue: &header},
		}
	}
	return entry
}

// dedupID is left out for a standard queue or topic, which refuses one.
func dedupID(message backend.Message, fifo bool) *string {
	if !fifo {
		return nil
	}
	return optional(message.DedupID)
}

// wireAttributes serves SQS and SNS, whose types differ only in name.
func wireAttributes[V any](message backend.Message, value func(dataType, text *string, binary []byte) V) map[string]V {
	if len(message.Attributes) == 0 {
		return nil
	}
	values := map[string]V{}
	for _, attribute := range message.Attributes {
		if attribute.BaseType() == backend.BinaryType {
			values[attribute.Name] = value(&attribute.Type, nil, attribute.Value)
		} else {
			values[attribute.Name] = value(&attribute.Type, new(string(attribute.Value)), nil)
		}
	}
	return values
}
