package mq

import (
	"cmp"
	"fmt"
	"time"
)

// Content says how to read some bytes. A descriptor gives it for the start of the data, and each
// header for what follows it.
type Content struct {
	Format          string
	Encoding, CCSID int32
}

func (c *Content) layout(f fields) {
	f.number(&c.Encoding)
	f.number(&c.CCSID)
	f.text(&c.Format, 8)
}

// Content describes the start of the message's data.
func (d Descriptor) Content() Content { return Content{d.Format, d.Encoding, d.CCSID} }

// Header is a DeadLetter, a Transmission, an RFH or RFH2, or a bridge's: IMS or CICS.
type Header interface {
	// Next describes what follows the header.
	Next() Content
	Field() Field
}

// Next describes what follows the header that embeds c.
func (c Content) Next() Content { return c }

// DeadLetter is an MQDLH: why a message could not be delivered, and where it was going.
type DeadLetter struct {
	Reason          Reason
	DestQ, DestQMgr string
	Content
	PutApplType      int32
	PutApplName      string
	PutDate, PutTime string
}

func (h *DeadLetter) layout(f fields) {
	f.number((*int32)(&h.Reason))
	f.text(&h.DestQ, 48)
	f.text(&h.DestQMgr, 48)
	h.Content.layout(f)
	f.number(&h.PutApplType)
	f.text(&h.PutApplName, 28)
	f.text(&h.PutDate, 8)
	f.text(&h.PutTime, 8)
}

// PutAt is when the message became a dead letter, or the zero time if the header does not say.
func (h DeadLetter) PutAt() time.Time { return putAt(h.PutDate, h.PutTime) }

// Bytes writes the header in the encoding and character set that the descriptor in front of it states.
func (h DeadLetter) Bytes(encoding, ccsid int32) []byte {
	w := structDLH.start(1, encoding, ccsid)
	h.layout(w)
	return w.data
}

// ParseDeadLetter reads the header at the start of data and returns what follows it.
// The byte order is told from the header itself, and an inherited CCSID is resolved.
func ParseDeadLetter(data []byte, ccsid int32) (h DeadLetter, rest []byte, err error) {
	r, _ := structDLH.open(data, ccsid)
	h.layout(r)
	h.CCSID = r.inherited(h.CCSID)
	return h, r.data, structDLH.failure(r)
}

func (r *reader) inherited(ccsid int32) int32 {
	if ccsid == ccsidInherit || ccsid == CCSIDQueueManager {
		return cmp.Or(r.unknown, r.ccsid)
	}
	return ccsid
}

// Transmission is an MQXQH, which a message carries while it waits on a transmission queue.
type Transmission struct {
	RemoteQ, RemoteQMgr string
	// Descriptor is the message's own, as it will arrive.
	Descriptor Descriptor
}

// Next describes what follows the header.
func (h Transmission) Next() Content { return h.Descriptor.Content() }

func parseTransmission(data []byte, ccsid int32) (h Transmission, rest []byte, err error) {
	r, _ := structXQH.open(data, ccsid)
	r.text(&h.RemoteQ, 48)
	r.text(&h.RemoteQMgr, 48)
	if r.err == nil {
		h.Descriptor, rest, r.err = cutDescriptor(r.data, r.ccsid)
		h.Descriptor.CCSID = r.inherited(h.Descriptor.CCSID)
	}
	return h, rest, structXQH.failure(r)
}

// maxHeaders is far above any real chain, which has two or three.
const maxHeaders = 64

// Message is message data taken apart: its headers in order, then the body and how to read it.
type Message struct {
	Headers []Header
	Content
	Body []byte
}

// Unwrap follows the chain of headers at the start of data. At a header that it cannot read it returns
// an error, with the headers so far and all that remains as the body. The body shares data's memory.
func Unwrap(md Descriptor, data []byte) (Message, error) {
	m, _, err := unwrap(md, data)
	return m, err
}

// storedPart is a header or a body as it lies in a message's data.
type storedPart struct {
	Content
	data []byte
}

func unwrap(md Descriptor, data []byte) (m Message, headers []storedPart, _ error) {
	m = Message{Content: md.Content(), Body: data}
	for {
		var header Header
		var rest []byte
		var err error
		switch m.Format {
		case FormatDead:
			header, rest, err = ParseDeadLetter(m.Body, m.CCSID)
		case FormatRFH2:
			header, rest, err = ParseRFH2(m.Body, m.CCSID)
		case FormatTransmit:
			header, rest, err = parseTransmission(m.Body, m.CCSID)
		case FormatRFH:
			header, rest, err = parseRFH(m.Body, m.CCSID)
		case FormatIMS:
			header, rest, err = parseIMS(m.Body, m.Content)
		case FormatCICS:
			header, rest, err = parseCICS(m.Body, m.Content)
		default:
			return m, headers, nil
		}
		if err != nil {
			return m, headers, err
		}
		if len(m.Headers) == maxHeaders {
			return m, headers, fmt.Errorf("the message has more than %d headers", maxHeaders)
		}
		headers = append(headers, storedPart{m.Content, m.Body[:len(m.Body)-len(rest)]})
		m = Message{Headers: append(m.Headers, header), Content: header.Next(), Body: rest}
	}
}

// DeadLetter is the outermost dead-letter header, if there is one.
func (m Message) DeadLetter() (DeadLetter, bool) {
	for _, header := range m.Headers {
		if h, ok := header.(DeadLetter); ok {
			return h, true
		}
	}
	return DeadLetter{}, false
}

// Text is the body converted to UTF-8.
func (m Message) Text() (string, error) { return DecodeText(m.CCSID, m.Encoding, m.Body) }
