package aws

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"qdesk/backend"
)

const (
	// maxMessageSize is also the most that one batch may hold.
	maxMessageSize = 1 << 20
	// minSizeLimit is the lowest limit that a queue or topic can have.
	minSizeLimit     = 1 << 10
	maxAttributes    = 10
	maxAttributeName = 256
	maxNumberDigits  = 38

	encodeHint = "encode the data, for example as base64, or put it in a Binary attribute"
)

var (
	attributeNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)
	reservedNamePattern  = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
	attributeTypePattern = regexp.MustCompile(`^(String|Number|Binary)(\..+)?$`)
	numberPattern        = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$`)
	idPattern            = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[!-~]{0,128}$`) })
)

// checkForQueue says why SQS would refuse or alter the message. The SDK cannot
// be left to find out: it sends bytes that are not UTF-8 as U+FFFD, and fails
// only after the altered message is stored.
func checkForQueue(message backend.Message, fifo bool, limit int) error {
	if len(message.Attributes) > maxAttributes {
		return invalid("the message has %d attributes, and SQS takes %d", len(message.Attributes), maxAttributes)
	}
	if i := slices.IndexFunc(message.Attributes, isSNSOption); i >= 0 {
		return invalid("attribute %q has a name that AWS keeps for itself: only SNS takes it", message.Attributes[i].Name)
	}
	return checkMessage(message, fifo, limit)
}

// isSNSOption knows the attributes by which SNS takes the options of an SMS or a push notification.
func isSNSOption(attribute backend.Attribute) bool {
	return strings.HasPrefix(attribute.Name, "AWS.SNS.") || strings.HasPrefix(attribute.Name, "AWS.MM.SMS.")
}

// checkMessage holds the rules that queues and topics share.
func checkMessage(message backend.Message, fifo bool, limit int) error {
	switch {
	case len(message.Body) == 0:
		return invalid("the body is empty, which AWS does not take")
	case message.Size() > limit:
		return invalid("the message is too large: %d bytes with its attributes, and the limit is %d", message.Size(), limit)
	case fifo && message.GroupID == "":
		return invalid("a FIFO queue or topic needs a group id").WithHint("give one with --group")
	case !idPattern().MatchString(message.GroupID):
		return invalid("a group id is at most 128 ASCII letters, digits and punctuation marks, with no space")
	case fifo && !idPattern().MatchString(message.DedupID):
		return invalid("a deduplication id is at most 128 ASCII letters, digits and punctuation marks, with no space")
	}
	seen := map[string]bool{}
	for _, attribute := range message.Attributes {
		if seen[attribute.Name] {
			return invalid("attribute %q is given twice, and AWS keeps one value for a name", attribute.Name)
		}
		seen[attribute.Name] = true
		if err := checkAttribute(attribute); err != nil {
			return err
		}
	}
	return checkText("the body", message.Body)
}

func checkAttribute(attribute backend.Attribute) error {
	what := fmt.Sprintf("attribute %q", attribute.Name)
	switch {
	case len(attribute.Name) > maxAttributeName || !attributeNamePattern.MatchString(attribute.Name):
		return invalid("%s has an invalid name", what).
			WithHint("use up to %d letters, digits, hyphens and underscores, with single dots between them", maxAttributeName)
	case reservedNamePattern.MatchString(attribute.Name) && !isSNSOption(attribute):
		return invalid("%s has a name that AWS keeps for itself", what)
	case len(attribute.Type) > maxAttributeName || !attributeTypePattern.MatchString(attribute.Type):
		return invalid("%s has the unknown type %q", what, attribute.Type).
			WithHint("use String, Number or Binary, with a .suffix if you like")
	case len(attribute.Value) == 0:
		return invalid("%s is empty, which AWS does not take", what)
	case attribute.BaseType() == backend.NumberType && !isNumber(string(attribute.Value)):
		return invalid("%s is not a number of up to %d digits between 1e-128 and 1e126", what, maxNumberDigits)
	}
	badType := checkText("the type of "+what, []byte(attribute.Type))
	if attribute.BaseType() == backend.BinaryType {
		return badType
	}
	return cmp.Or(badType, checkText(what, attribute.Value))
}

func isNumber(text string) bool {
	match := numberPattern.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	digits := strings.Trim(strings.Replace(match[1], ".", "", 1), "0")
	value, _ := strconv.ParseFloat(text, 64) // out of range is 0 or infinite, and fails below
	return digits == "" || len(digits) <= maxNumberDigits && math.Abs(value) >= 1e-128 && math.Abs(value) <= 1e126
}

// checkText allows the characters of XML, as AWS does.
func checkText(what string, text []byte) error {
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		switch {
		case r == utf8.RuneError && size == 1:
			return invalid("%s is not UTF-8: byte 0x%02x at offset %d", what, text[offset], offset).WithHint(encodeHint)
		case r < ' ' && r != '\t' && r != '\n' && r != '\r', r == 0xFFFE, r == 0xFFFF:
			return invalid("%s holds %U at offset %d, which AWS does not take", what, r, offset).WithHint(encodeHint)
		}
		offset += size
	}
	return nil
}
