package triage

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// How much of a message is looked through for its failure and its traits.
const (
	mostFields   = 100
	longestTrait = 100 // bytes of a value, and of its path
	mostDepth    = 6
	mostElements = 2
	mostKeys     = 1000
)

// sourceAttributes are where frameworks name the queue or rule that a failed message came from.
var sourceAttributes = map[string]bool{
	"NServiceBus.FailedQ": true, "MT-Fault-InputAddress": true, "rbs2-source-queue": true,
	"RULE_ARN": true, "rv_subject": true,
	"x-first-death-queue": true, "x-original-routingKey": true, "kafka_dlt-original-topic": true, "topic_poisoned": true,
}

// fieldScan is one pass over a message's attributes and the values of its body.
type fieldScan struct {
	failure failure
	source  string
	// keys are those at the top of the body.
	keys []string
	// fields holds a path and a value for each that may be a trait, with their lengths.
	fields []byte
	count  int

	path   []byte
	inBody bool
}

func scanFields(body *content.Content) *fieldScan {
	s := &fieldScan{fields: make([]byte, 0, 512), path: make([]byte, 0, 128)}
	message := body.Message()
	for _, attribute := range body.Attributes() {
		s.path = appendStep(append(s.path[:0], "$attributes"...), attribute.Name)
		if attribute.BaseType() == backend.BinaryType {
			continue
		}
		s.leaf(attribute.Name, attribute.Value, mayTellOfFailure(attribute.Name))
		if bytes.HasPrefix(attribute.Value, []byte("{")) && jsondoc.Valid(attribute.Value) {
			s.walk(jsondoc.NewDecoder(attribute.Value), "", 1, mayTellOfFailure(attribute.Name))
		}
	}
	s.path = append(s.path[:0], "$message.group_id"...)
	s.leaf("", []byte(message.GroupID), false)
	for _, name := range traitDetails {
		if value := message.Details.Get(name); value.Known() {
			s.path = append(append(s.path[:0], "$message.details."...), name...)
			s.leaf("", []byte(value.String()), false)
		}
	}
	if view, err := body.Shown(); err == nil && body.Format() != content.Text && body.Format() != content.Binary {
		s.path, s.inBody = s.path[:0], true
		s.walk(jsondoc.NewDecoder(jsondoc.Trim(view.Data)), "", 0, false)
	}
	return s
}

// walk reads one value of a valid document. Suspect says that a name above it may tell of a failure.
func (s *fieldScan) walk(decoder *jsontext.Decoder, name string, depth int, suspect bool) {
	kind := decoder.PeekKind()
	if kind != '{' && kind != '[' || depth == mostDepth {
		value, _ := decoder.ReadValue()
		switch {
		case kind == '"' && bytes.IndexByte(value, '\\') < 0:
			s.leaf(name, value[1:len(value)-1], suspect)
		case kind == '"':
			s.leaf(name, jsondoc.Unquote(value), suspect)
		case kind != '{' && kind != '[':
			s.leaf(name, value, suspect)
		}
		return
	}
	_, err := decoder.ReadToken()
	for i, above := 0, len(s.path); err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; i++ {
		switch {
		case kind == '{':
			var token jsontext.Token
			if token, err = decoder.ReadToken(); err != nil {
				return
			}
			key := token.String()
			if s.inBody && depth == 0 && len(s.keys) < mostKeys {
				s.keys = append(s.keys, key)
			}
			s.path = appendStep(s.path[:above], key)
			s.walk(decoder, key, depth+1, suspect || mayTellOfFailure(key))
		case i < mostElements && decoder.PeekKind() != 0:
			s.path = append(strconv.AppendInt(append(s.path[:above], '['), int64(i), 10), ']')
			s.walk(decoder, "", depth+1, suspect)
		default:
			_, err = decoder.ReadValue()
		}
	}
	_, _ = decoder.ReadToken() // the document was read before
}

// appendStep spells a path as jq does, so that a trait can be used as a filter.
func appendStep(path []byte, key string) []byte {
	isPlain := key != "" && (key[0] < '0' || key[0] > '9') && !strings.ContainsFunc(key, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	if isPlain {
		return append(append(path, '.'), key...)
	}
	return jsondoc.AppendString(append(path, '.'), key)
}

func (s *fieldScan) leaf(name string, value []byte, suspect bool) {
	switch {
	case len(value) == 0:
	case sourceAttributes[name]:
		s.source = max(s.source, string(value))
	case suspect && s.failure.consider(string(s.path), value, s.inBody):
	case s.count < mostFields && len(value) <= longestTrait && len(s.path) <= longestTrait:
		s.count++
		s.fields = append(binary.AppendUvarint(s.fields, uint64(len(s.path)+1+len(value))), s.path...)
		s.fields = append(append(s.fields, 0), value...)
	}
}

// eachField yields a path and its value, with a zero between them.
func eachField(fields []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(fields) > 0 {
			if !yield(cutBytes(&fields)) {
				return
			}
		}
	}
}
