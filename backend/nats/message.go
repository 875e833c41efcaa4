package nats

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// The headers that carry a message's parts. They are a stored format. Values
// are escaped as in a URL's query, so no outside text can start a header.
const (
	// attributeHeader repeats, in order, as name:type:value.
	attributeHeader = "Qdesk-Attribute"
	groupHeader     = "Qdesk-Group-Id"
	// dedupHeader is not Nats-Msg-Id, with which a message that was moved out
	// and back would be acknowledged and dropped.
	dedupHeader   = "Qdesk-Dedup-Id"
	detailsHeader = "Qdesk-Details"

	// maxHeaderSize leaves room below JetStream's 64 KiB for a ledger's own headers.
	maxHeaderSize = 60 << 10
)

// encodeMessage makes the NATS message that decodeMessage reads back exactly.
// Its Header is never nil; callers may add their own, named Qdesk-… or Nats-….
func encodeMessage(natsSubject string, message backend.Message) (*nats.Msg, error) {
	msg := &nats.Msg{Subject: natsSubject, Data: message.Body, Header: nats.Header{}}
	size := 0
	add := func(key, value string) {
		if value != "" {
			msg.Header.Add(key, value)
			size += len(key) + len(": \r\n") + len(value)
		}
	}
	for _, a := range message.Attributes {
		add(attributeHeader, url.QueryEscape(a.Name)+":"+url.QueryEscape(a.Type)+":"+url.QueryEscape(string(a.Value)))
	}
	add(groupHeader, url.QueryEscape(message.GroupID))
	add(dedupHeader, url.QueryEscape(message.DedupID))
	if len(message.Details) > 0 {
		details, _ := message.Details.MarshalJSON() // fields always encode
		add(detailsHeader, url.QueryEscape(string(details)))
	}
	if size > maxHeaderSize {
		return nil, backend.Errorf(backend.Invalid, "the message's attributes take %d bytes as NATS headers, and the limit is %d", size, maxHeaderSize).
			WithHint("move large values into the body")
	}
	return msg, nil
}

// decodeMessage also reads what other programs send: their headers become
// String attributes, by name. Headers named Nats-… or Qdesk-… never do.
func decodeMessage(header nats.Header, body []byte) backend.Message {
	message := backend.Message{Body: body}
	if len(header) == 0 {
		return message
	}
	message.GroupID, message.DedupID = unescape(header.Get(groupHeader)), unescape(header.Get(dedupHeader))
	if details := header.Get(detailsHeader); details != "" {
		_ = message.Details.UnmarshalJSON([]byte(unescape(details))) // damaged details must not hide the message
	}
	for _, value := range header.Values(attributeHeader) {
		name, rest, _ := strings.Cut(value, ":")
		kind, data, _ := strings.Cut(rest, ":")
		message.Attributes = append(message.Attributes, backend.Attribute{Name: unescape(name), Type: unescape(kind), Value: []byte(unescape(data))})
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if strings.HasPrefix(name, "Nats-") || strings.HasPrefix(name, "Qdesk-") {
			continue
		}
		for _, value := range header[name] {
			message.Attributes = append(message.Attributes, backend.TextAttribute(name, value))
		}
	}
	return message
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
