package nats

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"qdesk/backend"
)

// The headers that carry what cannot be a plain header. They are a stored format.
// Values are escaped as in a URL's query, so no outside text can start a header.
const (
	// attributeHeader repeats, in order, as name:type:value.
	attributeHeader = "Qdesk-Attribute"
	groupHeader     = "Qdesk-Group-Id"
	// dedupHeader is not Nats-Msg-Id, with which a message that was moved out
	// and back would be acknowledged and dropped.
	dedupHeader   = "Qdesk-Dedup-Id"
	detailsHeader = "Qdesk-Details"
	// orderHeader gives the place of each attribute, in the order that they are read, where that is not their own.
	orderHeader = "Qdesk-Order"

	// serverHeaders starts the names that the server acts on, as by dropping a duplicate or all earlier messages.
	// An old server looks for them anywhere among the headers, so no outside text may hold it.
	serverHeaders = "Nats-"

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
	var escaped, plain []int
	for i, a := range message.Attributes {
		if isPlainHeader(a, message.Body) {
			plain = append(plain, i)
			msg.Header.Add(a.Name, string(a.Value))
			size += len(a.Name) + len(": \r\n") + len(a.Value)
		} else {
			escaped = append(escaped, i)
			add(attributeHeader, escape(a.Name)+":"+escape(a.Type)+":"+escape(string(a.Value)))
		}
	}
	slices.SortStableFunc(plain, func(a, b int) int {
		return strings.Compare(message.Attributes[a].Name, message.Attributes[b].Name)
	})
	if places := slices.Concat(escaped, plain); !slices.IsSorted(places) {
		add(orderHeader, strings.Trim(fmt.Sprint(places), "[]"))
	}
	add(groupHeader, escape(message.GroupID))
	add(dedupHeader, escape(message.DedupID))
	if len(message.Details) > 0 {
		details, _ := message.Details.MarshalJSON() // fields always encode
		add(detailsHeader, escape(string(details)))
	}
	if size > maxHeaderSize {
		return nil, backend.Errorf(backend.Invalid,
			"the message's attributes take %d bytes as NATS headers, and the limit is %d", size, maxHeaderSize).
			WithHint("move large values into the body")
	}
	return msg, nil
}

// payloadSize is what a server holds to its max_payload.
func payloadSize(msg *nats.Msg) int64 { return int64(msg.Size() - len(msg.Subject) - len(msg.Reply)) }

var headerName = regexp.MustCompile("^[-\\w!#$%&'*+.^`|~]+$")

// isPlainHeader reports whether an attribute comes back the same as a header of its own, on which nobody acts.
func isPlainHeader(attribute backend.Attribute, body []byte) bool {
	name, value := attribute.Name, string(attribute.Value)
	switch {
	case attribute.Type != backend.StringType, !headerName.MatchString(name), strings.HasPrefix(name, "Qdesk-"):
		return false
	case strings.Contains(name, serverHeaders), strings.Contains(value, serverHeaders):
		return false
	case name == statusHeader && len(body) == 0: // clients take that for a word from the server
		return false
	}
	return utf8.ValidString(value) && strings.TrimSpace(value) == value &&
		!strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' })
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
		message.Attributes = append(message.Attributes, backend.Attribute{
			Name: unescape(name), Type: unescape(kind), Value: []byte(unescape(data)),
		})
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if strings.HasPrefix(name, serverHeaders) || strings.HasPrefix(name, "Qdesk-") {
			continue
		}
		for _, value := range header[name] {
			message.Attributes = append(message.Attributes, backend.TextAttribute(name, value))
		}
	}
	message.Attributes = inOrder(message.Attributes, strings.Fields(header.Get(orderHeader)))
	return message
}

// inOrder leaves the attributes as they are unless there is a place for each: another program may have added some.
func inOrder(attributes []backend.Attribute, places []string) []backend.Attribute {
	if len(places) == 0 || len(places) != len(attributes) {
		return attributes
	}
	ordered, taken := make([]backend.Attribute, len(places)), make([]bool, len(places))
	for i, text := range places {
		place, err := strconv.Atoi(text)
		if err != nil || place < 0 || place >= len(places) || taken[place] {
			return attributes
		}
		ordered[place], taken[place] = attributes[i], true
	}
	return ordered
}

func escape(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), serverHeaders, "Nats%2D")
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
