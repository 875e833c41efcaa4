package dump

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// sqsTool is a program that saves SQS messages as JSON, in its own spelling of the API's names.
type sqsTool struct {
	// body is the key that each message has, and marks are keys that show the tool's hand.
	body  string
	marks []string
	// needsMark is set where the body's key is qdesk's own too.
	needsMark bool
	// textIsBytes says that a binary value is a string of those very bytes, and not base64.
	textIsBytes bool
}

var sqsTools = []sqsTool{
	{body: "Body", marks: []string{"ReceiptHandle", "MD5OfBody", "MessageAttributes"}},                   // the aws CLI, and sqs-grep --full
	{body: "body", marks: []string{"receiptHandle", "md5OfBody", "eventSourceARN"}, needsMark: true},     // Lambda
	{body: "body", marks: []string{"receipt_handle", "md5_of_body"}, needsMark: true, textIsBytes: true}, // shoryuken
}

func (t sqsTool) hasMark(keys object) bool {
	return slices.ContainsFunc(t.marks, func(mark string) bool { return keys[mark] != nil })
}

func (t sqsTool) wrote(keys object) bool {
	return keys[t.body] != nil && (!t.needsMark || t.hasMark(keys))
}

// apiAttribute is a message attribute as the aws CLI prints it.
type apiAttribute struct {
	DataType    string
	StringValue *string
	BinaryValue []byte
}

// respell gives a message the spelling of the aws CLI, but for the case of its keys, which the driver ignores.
func (t sqsTool) respell(keys object) (object, error) {
	message := folded(keys)
	if !strings.HasPrefix(string(message["body"]), `"`) {
		return nil, fmt.Errorf("%q is not a string", t.body)
	}
	var written map[string]object
	if raw := message["messageattributes"]; raw != nil && json.Unmarshal(raw, &written) != nil {
		return nil, errors.New("its message attributes are not an object of objects")
	}
	attributes := map[string]apiAttribute{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		attribute, err := t.attribute(folded(written[name]))
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", name, err)
		}
		attributes[name] = attribute
	}
	message["messageattributes"], _ = json.Marshal(attributes) // plain fields always encode
	return message, nil
}

func folded(keys object) object {
	same := make(object, len(keys))
	for key, value := range keys {
		if string(value) != "null" {
			same[strings.ToLower(strings.ReplaceAll(key, "_", ""))] = value
		}
	}
	return same
}

func (t sqsTool) attribute(keys object) (attribute apiAttribute, err error) {
	if json.Unmarshal(keys["datatype"], &attribute.DataType) != nil {
		return attribute, errors.New("it has no data type")
	}
	if base, _, _ := strings.Cut(attribute.DataType, "."); base == "Binary" {
		attribute.BinaryValue, err = t.binary(keys["binaryvalue"])
	} else if json.Unmarshal(keys["stringvalue"], &attribute.StringValue) != nil {
		err = errors.New("it has no string value")
	}
	return attribute, err
}

var errNotBinary = errors.New("its binary value is neither base64 nor a list of bytes")

// binary also reads what JavaScript makes of a Buffer, {"type":"Buffer","data":[0,255]}, and of a
// Uint8Array, {"0":0,"1":255}.
func (t sqsTool) binary(value json.RawMessage) (data []byte, _ error) {
	var text string
	if t.textIsBytes && json.Unmarshal(value, &text) == nil {
		return []byte(text), nil
	}
	if json.Unmarshal(value, &data) == nil {
		return data, nil
	}
	var buffer struct{ Data []byte }
	if json.Unmarshal(value, &buffer) == nil && buffer.Data != nil {
		return buffer.Data, nil
	}
	var indexed map[string]byte
	if json.Unmarshal(value, &indexed) != nil {
		return nil, errNotBinary
	}
	data = make([]byte, len(indexed))
	for i := range data {
		b, has := indexed[strconv.Itoa(i)]
		if !has {
			return nil, errNotBinary
		}
		data[i] = b
	}
	return data, nil
}
