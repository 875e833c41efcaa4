package mq

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// Reading is a message made readable, as far as it could be.
type Reading struct {
	Message
	// Data is the body, converted to UTF-8 if it IsText in another character set.
	Data   []byte
	IsText bool
	// Kind names a body that has Fields: "PCF", "JMS map" or "JMS stream".
	Kind   string
	Fields []Field
	// Members are the Fields of a JMS body, with their types.
	Members []Property
	// Summary is an event in one sentence.
	Summary string
	// Problem says what could not be read. The rest is still of use.
	Problem error

	storedHeaders []storedPart
	segments      [][]byte
}

// Read takes a message apart for display and search. Unless ccsid is 0, the
// body is read as text in that character set, whatever the message says.
func Read(md Descriptor, data []byte, ccsid int32) Reading {
	var r Reading
	r.Message, r.storedHeaders, r.Problem = unwrap(md, data)
	r.Data, r.CCSID = r.Body, cmp.Or(ccsid, r.CCSID)
	switch domain := r.domain(); {
	case r.Problem != nil:
	case r.Format == FormatEvent || r.Format == FormatAdmin || r.Format == FormatPCF:
		r.readPCF()
	case r.Format == FormatSegments:
		r.readSegments()
	case domain == "jms_map":
		r.readJMS("JMS map")
	case domain == "jms_stream":
		r.readJMS("JMS stream")
	case r.Format == FormatString || domain == "jms_text" || ccsid != 0:
		r.readText()
	}
	return r
}

// domain is the kind of body that an mcd folder names, such as jms_map.
func (m Message) domain() string {
	for _, header := range slices.Backward(m.Headers) {
		if h, ok := header.(RFH2); ok {
			properties, _ := h.Properties("mcd") // a damaged folder names none
			if at := slices.IndexFunc(properties, func(p Property) bool { return p.Name == "Msd" }); at >= 0 {
				return properties[at].Value
			}
		}
	}
	return ""
}

// readText leaves UTF-8 as it is, so that bytes which only claim to be text still show as bytes.
func (r *Reading) readText() {
	if isUTF8(r.CCSID) {
		return
	}
	var text string
	if text, r.Problem = r.Text(); r.Problem == nil {
		r.Data, r.IsText = []byte(text), true
	}
}

// Store is the body that would be read as data, in this one's character set and with its byte order mark.
// It refuses a body that the conversion alone would change, as where a set has two codes for one character.
func (r *Reading) Store(data []byte) ([]byte, error) {
	if !r.IsText {
		return data, nil
	}
	if again, err := r.store(string(r.Data)); err != nil || !bytes.Equal(again, r.Body) {
		return nil, fmt.Errorf("some of its bytes would not be written again as they are in CCSID %d", r.CCSID)
	}
	return r.store(string(data))
}

func (r *Reading) store(text string) ([]byte, error) {
	if r.segments != nil {
		return r.storeSegments(text)
	}
	if isUTF16(r.CCSID) && markedEncoding(0, r.Body) != 0 {
		text = "\ufeff" + text
	}
	return EncodeText(r.CCSID, markedEncoding(r.Encoding, r.Body), text)
}

func (r *Reading) readJMS(kind string) {
	r.readText()
	if r.Problem != nil {
		return
	}
	members, err := ParseJMSBody(string(r.Data))
	if err != nil {
		r.Problem = fmt.Errorf("bad %s: %w", kind, err)
		return
	}
	r.Kind, r.Fields, r.Members = kind, propertyFields(members), members
}

func (r *Reading) readPCF() {
	var p PCF
	if p, r.Problem = ParsePCF(r.Body, r.CCSID); r.Problem != nil {
		return
	}
	r.Kind, r.Fields = "PCF", p.Fields()
	if p.Type == PCFEvent {
		r.Summary = DescribeEvent(p).Summary
	}
}

// HeaderFields are the headers in words, outermost first.
func (m Message) HeaderFields() []Field {
	fields := make([]Field, len(m.Headers))
	for i, header := range m.Headers {
		fields[i] = header.Field()
	}
	return fields
}

// StartsWithDescriptor reports whether data starts as an MQMD does.
func StartsWithDescriptor(data []byte) bool { return structMD.leads(data) }

// DetectFormat names the header or PCF that data starts with, or FormatNone.
func DetectFormat(data []byte) string {
	for format, s := range map[string]structure{
		FormatDead: structDLH, FormatRFH2: structRFH2, FormatTransmit: structXQH, FormatIMS: structIIH, FormatCICS: structCIH,
	} {
		switch {
		case !s.leads(data):
		case format == FormatRFH2 && data[4]|data[7] == 1: // the version, in either byte order
			return FormatRFH
		default:
			return format
		}
	}
	if _, ok := pcfEncoding(data); ok {
		return FormatPCF
	}
	return FormatNone
}

// leads also wants the zeros of a version number, which text that starts with the same letters lacks.
func (s structure) leads(data []byte) bool {
	found, _ := s.starts(data)
	return found && len(data) >= 8 && data[5] == 0 && data[6] == 0
}
