package content

import (
	"bytes"
	"math"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"qdesk/codec/jsondoc"
	"qdesk/codec/protofield"
)

// Protobuf has no mark of its own, and many short runs of bytes are valid messages. So a guess weighs
// evidence, roughly in bits: how seldom chance would give such numbers, lengths and text.
const (
	enoughForNested = 8
	enoughForBytes  = 12
	enoughForPadded = 16 // base64 with padding, which at least is no word
	enoughForWord   = 20
	// weighedDepth is how many levels of nested messages count.
	weighedDepth = 4
	// highestLikelyNumber is above those that people give to fields and extensions.
	highestLikelyNumber = 100_000
)

func isProtobuf(data []byte, enough int) bool {
	// To Protobuf the { or [ of JSON starts a group, whose end would be sought through the whole body.
	if len(data) == 0 || protowire.Type(data[0]&7) == protowire.StartGroupType ||
		protobufEvidence(protofield.Body(data), weighedDepth) < enough {
		return false
	}
	format := Detect(data)
	return format == Binary || format == Text && startsWithLoneString(data)
}

func isProtobufInBase64(text, inner []byte) bool {
	if bytes.HasSuffix(text, []byte("=")) {
		return isProtobuf(inner, min(3*len(inner)-3, enoughForPadded))
	}
	return isProtobuf(inner, enoughForWord)
}

// startsWithLoneString tells a message that is all text from text after an empty line. The tag of
// a string in field 1 is a line feed, and its length may be a character too: 36, for a UUID, is $.
func startsWithLoneString(data []byte) bool {
	for field := range protofield.Body(data).Fields() {
		length := rune(data[1])
		noTextHasIt := length < ' ' && length != '\t' && length != '\n' && length != '\r'
		startsNoWord := !unicode.IsLetter(length) && !unicode.IsDigit(length) &&
			!bytes.ContainsFunc(field.Value(), unicode.IsSpace)
		return data[0] == '\n' && (noTextHasIt || startsNoWord)
	}
	return false
}

// protobufEvidence is negative for what is no message, or none that a usual writer would make.
func protobufEvidence(message protofield.Field, depth int) int {
	var last protofield.Field
	evidence, count := 0, 0
	for field, err := range message.Fields() {
		if count++; err != nil || count > jsondoc.MaxValues || field.Type == protowire.StartGroupType ||
			field.Number > highestLikelyNumber || !field.IsShortest() || field.Number == last.Number && field.Type != last.Type {
			return -1
		}
		if evidence < 2*enoughForWord {
			evidence += stepEvidence(field.Number-last.Number) + valueEvidence(field, depth)
		}
		last = field
	}
	if last.Type != protowire.VarintType {
		evidence += 4 // its size is just what was left
	}
	return evidence
}

// stepEvidence goes by writers putting fields in order. A repeated tag says nothing, since padding looks so.
func stepEvidence(step protowire.Number) int {
	switch {
	case step < 0:
		return -4
	case step == 0:
		return 0
	case step == 1:
		return 6
	case step <= 4:
		return 3
	case step <= 16:
		return 1
	}
	return -2
}

func valueEvidence(field protofield.Field, depth int) int {
	switch {
	case field.Type != protowire.BytesType && isLikelyFloat(field):
		return len(field.Value()) / 2
	case field.Type != protowire.BytesType || len(field.Value()) == 0:
		return 0
	case isPlainText(field.Value()):
		return min(len(field.Value()), enoughForWord) * 3 / 2
	case depth > 0:
		return max(0, protobufEvidence(field, depth-1))
	}
	return 0
}

func isPlainText(data []byte) bool {
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' }
	return !bytes.ContainsFunc(data, isControl) && utf8.Valid(data)
}

// isLikelyFloat goes by size. Counts and times, read as floats, are absurdly small or large.
func isLikelyFloat(field protofield.Field) bool {
	magnitude := math.Abs(jsondoc.Float(field.Bits(), 8*len(field.Value())))
	return field.Type == protowire.Fixed32Type && magnitude >= 1e-6 && magnitude < 1e10 ||
		field.Type == protowire.Fixed64Type && magnitude >= 1e-12 && magnitude < 1e18
}

func seemingType(field protofield.Field, depth int) string {
	switch field.Type {
	case protowire.VarintType:
		return seemsVarint
	case protowire.Fixed32Type:
		if isLikelyFloat(field) {
			return seemsFloat
		}
		return seemsFixed32
	case protowire.Fixed64Type:
		if isLikelyFloat(field) {
			return seemsDouble
		}
		return seemsFixed64
	case protowire.StartGroupType:
		if depth < protofield.MaxDepth {
			return seemsMessage
		}
		return seemsBytes
	}
	data := field.Value()
	isText := isPlainText(data)
	switch {
	case isText && !bytes.HasPrefix(data, []byte("\n")):
		return seemsString
	case depth < protofield.MaxDepth && protobufEvidence(field, 1) >= max(0, min(len(data)-3, enoughForNested)):
		return seemsMessage
	case isText, utf8.Valid(data) && data[0] >= ' ' && !bytes.ContainsFunc(data, isBinaryControl):
		return seemsString
	}
	return seemsBytes
}
