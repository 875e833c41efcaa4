package mq

import "fmt"

// PCF is a message in programmable command format: a command, a reply, an event or statistics.
type PCF struct {
	Type, Version, Command, MsgSeqNumber, Control, CompCode int32
	Reason                                                  Reason
	Parameters                                              Parameters
}

// Values of a PCF header's Type and Control.
const (
	PCFCommand    = 1
	PCFResponse   = 2
	PCFEvent      = 7
	PCFCommandXR  = 16
	PCFStatistics = 21
	PCFAccounting = 22

	PCFLast = 1

	pcfHeaderSize = 36
	// parameterSize is that of the smallest parameter.
	parameterSize = 16
)

// ParameterType says which of a Parameter's fields hold its value.
type ParameterType int32

// The types of parameter.
const (
	ParamInt          ParameterType = 3
	ParamString       ParameterType = 4
	ParamIntList      ParameterType = 5
	ParamStringList   ParameterType = 6
	ParamBytes        ParameterType = 9
	ParamIntFilter    ParameterType = 13
	ParamStringFilter ParameterType = 14
	ParamBytesFilter  ParameterType = 15
	ParamGroup        ParameterType = 20
	ParamInt64        ParameterType = 23
	ParamInt64List    ParameterType = 25
)

// Parameter is one PCF value. A single number or string is a list of one.
type Parameter struct {
	Type ParameterType
	ID   int32
	// Operator is a filter's comparison.
	Operator int32
	Ints     []int64
	// Strings hold no trailing blanks.
	Strings []string
	// Bytes also keeps the contents of a parameter whose type is not known.
	Bytes []byte
	Group Parameters
}

// IntParameter is a 32-bit integer.
func IntParameter(id, value int32) Parameter {
	return Parameter{Type: ParamInt, ID: id, Ints: []int64{int64(value)}}
}

// StringParameter is a string.
func StringParameter(id int32, value string) Parameter {
	return Parameter{Type: ParamString, ID: id, Strings: []string{value}}
}

// Parameters are those of a message or of a group.
type Parameters []Parameter

// Find returns the first parameter with that id. It does not look inside groups.
func (ps Parameters) Find(id int32) (Parameter, bool) {
	for _, p := range ps {
		if p.ID == id {
			return p, true
		}
	}
	return Parameter{}, false
}

// Int is the number with that id.
func (ps Parameters) Int(id int32) (int64, bool) {
	p, _ := ps.Find(id)
	return first(p.Ints), len(p.Ints) > 0
}

// Text is the string with that id, or empty.
func (ps Parameters) Text(id int32) string {
	p, _ := ps.Find(id)
	return first(p.Strings)
}

func first[T any](values []T) (value T) {
	if len(values) > 0 {
		return values[0]
	}
	return value
}

// ParsePCF reads a PCF message. Its byte order is told from its header; ccsid is that of strings that name none.
func ParsePCF(data []byte, ccsid int32) (PCF, error) {
	encoding, ok := pcfEncoding(data)
	if !ok {
		return PCF{}, fmt.Errorf("bad PCF: it does not start with a header of %d bytes", pcfHeaderSize)
	}
	r := &reader{data: data, encoding: encoding, ccsid: ccsid}
	var p PCF
	p.layout(r)
	p.Parameters = r.parameters(r.count(parameterSize), 0)
	if r.err != nil {
		return PCF{}, fmt.Errorf("bad PCF: %w", r.err)
	}
	return p, nil
}

func pcfEncoding(data []byte) (int32, bool) {
	for _, encoding := range []int32{EncodingLittleEndian, EncodingBigEndian} {
		if len(data) >= pcfHeaderSize && orderOf(encoding).Uint32(data[4:]) == pcfHeaderSize {
			return encoding, true
		}
	}
	return 0, false
}

func (p *PCF) layout(f fields) {
	size := int32(pcfHeaderSize)
	for _, v := range []*int32{
		&p.Type, &size, &p.Version, &p.Command, &p.MsgSeqNumber, &p.Control, &p.CompCode, (*int32)(&p.Reason),
	} {
		f.number(v)
	}
}

func (r *reader) parameters(count, depth int) Parameters {
	if depth > maxNesting {
		r.fail("groups nest deeper than %d", maxNesting)
	}
	var all Parameters
	for ; count > 0 && r.err == nil; count-- {
		p := Parameter{Type: ParameterType(r.int32())}
		size := int(r.int32())
		if size < parameterSize {
			r.fail("a parameter claims %d bytes, fewer than the least of %d", size, parameterSize)
		}
		p.ID = r.int32()
		value := reader{data: r.take(size - 12), encoding: r.encoding, ccsid: r.ccsid}
		if p.Type == ParamGroup {
			// A group's members lie outside its own length.
			p.Group = r.parameters(int(value.int32()), depth+1)
		} else {
			value.value(&p)
		}
		if value.err != nil {
			r.fail("parameter %d: %w", p.ID, value.err)
		}
		all = append(all, p)
	}
	return all
}

func (t ParameterType) isFilter() bool {
	return t == ParamIntFilter || t == ParamStringFilter || t == ParamBytesFilter
}

func (r *reader) value(p *Parameter) {
	if p.Type.isFilter() {
		p.Operator = r.int32()
	}
	switch p.Type {
	case ParamInt, ParamIntFilter:
		p.Ints = []int64{int64(r.int32())}
	case ParamInt64:
		r.take(4) // reserved
		p.Ints = []int64{r.int64()}
	case ParamIntList:
		for range r.count(4) {
			p.Ints = append(p.Ints, int64(r.int32()))
		}
	case ParamInt64List:
		for range r.count(8) {
			p.Ints = append(p.Ints, r.int64())
		}
	case ParamString, ParamStringFilter:
		ccsid := r.inherited(r.int32())
		p.Strings = []string{r.padded(ccsid, int(r.int32()))}
	case ParamStringList:
		p.Strings = r.stringList()
	case ParamBytes, ParamBytesFilter:
		p.Bytes = r.take(int(r.int32()))
	default:
		p.Bytes = r.data
	}
}

func (r *reader) stringList() []string {
	ccsid, count, size := r.inherited(r.int32()), int(r.int32()), int(r.int32())
	// Strings of no length take no room, so their count is held to the size of the parameter itself.
	if count < 0 || size < 0 || size > 0 && count > len(r.data)/size || size == 0 && count > parameterSize {
		r.fail("%d strings of %d bytes do not fit the %d that remain", count, size, len(r.data))
		return nil
	}
	var list []string
	for range count {
		list = append(list, r.padded(ccsid, size))
	}
	return list
}

// Bytes writes the message in an encoding, with its strings in a character set.
func (p PCF) Bytes(encoding, ccsid int32) []byte {
	w := &writer{encoding: encoding, ccsid: fieldCCSID(ccsid)}
	p.layout(w)
	w.length(len(p.Parameters))
	w.parameters(p.Parameters)
	return w.data
}

func (w *writer) parameters(all Parameters) {
	for _, p := range all {
		start := len(w.data)
		w.int32(int32(p.Type))
		w.length(0)
		w.int32(p.ID)
		w.value(p)
		w.raw(make([]byte, -len(w.data)&3))
		w.setLength(start+4, len(w.data)-start)
		w.parameters(p.Group)
	}
}

func (w *writer) value(p Parameter) {
	if p.Type.isFilter() {
		w.int32(p.Operator)
	}
	switch p.Type {
	case ParamInt, ParamIntFilter:
		w.int32(int32(first(p.Ints)))
	case ParamInt64:
		w.int32(0) // reserved
		w.int64(first(p.Ints))
	case ParamIntList:
		w.length(len(p.Ints))
		for _, v := range p.Ints {
			w.int32(int32(v))
		}
	case ParamInt64List:
		w.length(len(p.Ints))
		for _, v := range p.Ints {
			w.int64(v)
		}
	case ParamString, ParamStringFilter:
		text := w.encode(first(p.Strings))
		w.int32(w.ccsid)
		w.length(len(text))
		w.raw(text)
	case ParamStringList:
		w.stringList(p.Strings)
	case ParamBytes, ParamBytesFilter:
		w.length(len(p.Bytes))
		w.raw(p.Bytes)
	case ParamGroup:
		w.length(len(p.Group))
	default:
		w.raw(p.Bytes)
	}
}

func (w *writer) stringList(list []string) {
	size := 1
	for _, text := range list {
		size = max(size, len(w.encode(text)))
	}
	w.int32(w.ccsid)
	w.length(len(list))
	w.length(size)
	for _, text := range list {
		w.text(&text, size)
	}
}
