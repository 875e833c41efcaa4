package awstest

import (
	"cmp"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxMessageBytes = 1 << 20
	maxAttributes   = 10
	traceHeader     = "AWSTraceHeader"
)

// Message is a message as a queue keeps it.
type Message struct {
	// ID is set by the server. So is SentAt, unless a seeded message has one.
	ID           string
	SentAt       time.Time
	Body         string
	Attributes   map[string]Attribute
	GroupID      string
	DedupID      string
	TraceHeader  string
	ReceiveCount int
	// DeadLetterSource is the ARN of the queue that gave the message up.
	DeadLetterSource string
}

// Attribute is a message attribute, under AWS's names.
type Attribute struct {
	DataType    string
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

func (a Attribute) baseType() string {
	base, _, _ := strings.Cut(a.DataType, ".")
	return base
}

func (m Message) size() int {
	size := len(m.Body)
	for name, a := range m.Attributes {
		size += len(name) + len(a.DataType) + len(a.StringValue) + len(a.BinaryValue)
	}
	return size
}

var (
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName  = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
	attributeType = regexp.MustCompile(`^(String|Number|Binary)(\..+)?$`)
	number        = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$`)
)

func isAllowedText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// checkToken checks a group, deduplication or receive attempt id, which may be absent.
func checkToken(parameter, token string) error {
	if len(token) > 128 || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return badValue("%s takes up to 128 letters, digits and punctuation marks.", parameter)
	}
	return nil
}

func checkAttributes(attributes map[string]Attribute) error {
	for name, a := range attributes {
		isBinary := a.baseType() == "Binary"
		switch {
		case len(name) > 256 || !attributeName.MatchString(name) || reservedName.MatchString(name):
			return badValue("The message attribute name %q is invalid or reserved.", name)
		case len(a.DataType) > 256 || !attributeType.MatchString(a.DataType):
			return badValue("The message attribute %q has an invalid type.", name)
		case (len(a.BinaryValue) > 0) != isBinary || (a.StringValue != "") == isBinary:
			return badValue("The message attribute %q needs one non-empty value of its type.", name)
		case !isAllowedText(a.StringValue):
			return badValue("The message attribute %q holds a forbidden character.", name)
		case a.baseType() == "Number" && trimNumber(a.StringValue) == "":
			return badValue("The message attribute %q is not a number of up to 38 digits.", name)
		}
	}
	return nil
}

// trimNumber drops leading and trailing zeros. It returns nothing for what is not a Number.
func trimNumber(text string) string {
	parts := number.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" || len(strings.Trim(parts[2]+parts[3], "0")) > 38 {
		return ""
	}
	whole, fraction := cmp.Or(strings.TrimLeft(parts[2], "0"), "0"), strings.TrimRight(parts[3], "0")
	return parts[1] + strings.TrimSuffix(whole+"."+fraction, ".") + parts[4]
}

func withTrimmedNumbers(attributes map[string]Attribute) map[string]Attribute {
	trimmed := maps.Clone(attributes)
	for name, a := range trimmed {
		if a.baseType() == "Number" {
			a.StringValue = trimNumber(a.StringValue)
			trimmed[name] = a
		}
	}
	return trimmed
}

func digest(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) }

// attributesDigest follows SQS's layout: by name, each part after its length.
func attributesDigest(attributes map[string]Attribute) string {
	if len(attributes) == 0 {
		return ""
	}
	var data []byte
	add := func(part string) { data = append(binary.BigEndian.AppendUint32(data, uint32(len(part))), part...) }
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		a := attributes[name]
		add(name)
		add(a.DataType)
		transport := byte(1)
		if a.baseType() == "Binary" {
			transport = 2
		}
		data = append(data, transport)
		add(a.StringValue + string(a.BinaryValue))
	}
	return digest(data)
}
