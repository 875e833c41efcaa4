// Package snsmsg reads the envelope that SNS puts around a message, unless delivery is raw.
package snsmsg

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
)

// maxValues is far more than SNS writes. A document with more is left as it is.
const maxValues = 10_000

// Envelope is a notification.
type Envelope struct {
	Type              string
	MessageID         string `json:"MessageId"`
	TopicARN          string `json:"TopicArn"`
	Subject           string
	Timestamp         string
	SequenceNumber    json.Number
	Message           *string
	MessageAttributes map[string]struct{ Type, Value string }
}

// Attributes are those published, in order of name. A nil Envelope has none.
func (e *Envelope) Attributes() (all []backend.Attribute) {
	if e == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(e.MessageAttributes)) {
		published := e.MessageAttributes[name]
		value, err := base64.StdEncoding.DecodeString(published.Value)
		if err != nil || !strings.HasPrefix(published.Type, "Binary") {
			value = []byte(published.Value)
		}
		all = append(all, backend.Attribute{Name: name, Type: published.Type, Value: value})
	}
	return all
}

// Read returns nil if data is not an SNS notification.
func Read(data []byte) *Envelope {
	if !bytes.Contains(data, []byte(`"TopicArn"`)) || jsondoc.HasMoreValues(data, maxValues) {
		return nil
	}
	var envelope Envelope
	if json.Unmarshal(jsondoc.Trim(data), &envelope) != nil {
		return nil
	}
	if envelope.Type != "Notification" || envelope.TopicARN == "" || envelope.Message == nil {
		return nil
	}
	return &envelope
}
