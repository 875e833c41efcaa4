package mq

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// IsLittleEndian reports whether an encoding puts a number's low byte first.
func IsLittleEndian(encoding int32) bool {
	const integers, reversed = 0x00F, 2
	return encoding&integers == reversed
}

func orderOf(encoding int32) byteOrder {
	if IsLittleEndian(encoding) {
		return binary.LittleEndian
	}
	return binary.BigEndian
}

// fieldCCSID is the set in which a structure's fixed text fields are kept. They take a byte
// a character, and MQ names are the same in every ASCII set, so Latin-1 serves for the rest.
func fieldCCSID(ccsid int32) int32 {
	if isUTF8(ccsid) || codePages()[ccsid] != nil {
		return ccsid
	}
	return ccsidLatin1
}

// fields is a reader or a writer, so that one function states a layout for both directions.
type fields interface {
	number(v *int32)
	text(v *string, size int)
	// opaque is text in which an application may keep any bytes.
	opaque(v *string, size int)
	raw(v []byte)
}

// reader reads fields in turn. After its first error, which it keeps, it reads zeros.
type reader struct {
	data            []byte
	encoding, ccsid int32
	// unknown is the stated character set, where that is not known and ccsid stands in for it.
	unknown int32
	err     error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) take(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.fail("a field claims %d bytes and %d remain", n, len(r.data))
	}
	if r.err != nil {
		return nil
	}
	taken := r.data[:n:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) int32() int32 {
	if b := r.take(4); b != nil {
		return int32(orderOf(r.encoding).Uint32(b))
	}
	return 0
}

func (r *reader) int64() int64 {
	if b := r.take(8); b != nil {
		return int64(orderOf(r.encoding).Uint64(b))
	}
	return 0
}

// count reads how many items follow, and refuses more than the remaining bytes can hold.
func (r *reader) count(itemSize int) int {
	n := int(r.int32())
	if n < 0 || n > len(r.data)/itemSize {
		r.fail("a count of %d does not fit the %d bytes that remain", n, len(r.data))
		return 0
	}
	return n
}

// bound reads the length of a header that starts data, keeps the reader within it, and returns what follows it.
func (r *reader) bound(s structure, data []byte) (rest []byte) {
	length := int(r.int32())
	if length < s.size || length > len(data) {
		r.fail("it claims %d bytes of the %d that remain", length, len(data))
	}
	if r.err != nil {
		return nil
	}
	r.data = data[len(data)-len(r.data) : length]
	return data[length:]
}

// padded reads text that ends at a NUL or in blanks.
func (r *reader) padded(ccsid int32, size int) string {
	if CheckCCSID(ccsid) != nil {
		ccsid = ccsidLatin1
	}
	text, _ := DecodeText(ccsid, r.encoding, r.take(size)) // the set is a known one
	return unpadded(text)
}

func unpadded(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return strings.TrimRight(text, " ")
}

// opaque keeps bytes that are not UTF-8, so that the field is written again as it was.
func (r *reader) opaque(v *string, size int) {
	data := r.take(size)
	text := string(data)
	if !isUTF8(r.ccsid) {
		text, _ = DecodeText(fieldCCSID(r.ccsid), r.encoding, data) // the set is a known one
	}
	*v = strings.TrimRight(text, " ")
}

func (r *reader) text(v *string, size int) {
	r.opaque(v, size)
	*v = unpadded(*v)
}

func (r *reader) number(v *int32) { *v = r.int32() }
func (r *reader) raw(v []byte)    { copy(v, r.take(len(v))) }

// structure names a layout that starts with four letters and a version.
type structure struct {
	id, name string
	size     int
}

var (
	structMD   = structure{"MD  ", "message descriptor", 324}
	structDLH  = structure{"DLH ", "dead-letter header", 172}
	structRFH2 = structure{"RFH ", "RFH2 header", 36}
	structRFH  = structure{"RFH ", "RFH header", 32}
	structIIH  = structure{"IIH ", "IMS header", 84}
	structCIH  = structure{"CIH ", "CICS header", 164}
	structXQH  = structure{"XQH ", "transmission header", 428}
)

// open reads a structure's letters and version. Descriptors are often wrong about what follows
// them, so the letters decide between ASCII and EBCDIC and the version decides the byte order.
func (s structure) open(data []byte, ccsid int32) (r *reader, version int32) {
	r = &reader{data: data, encoding: EncodingBigEndian, ccsid: ccsid}
	if len(data) < s.size {
		r.fail("it needs %d bytes and %d remain", s.size, len(data))
		return r, 0
	}
	if ccsid > 0 && CheckCCSID(ccsid) != nil {
		r.unknown = ccsid
	}
	found, ebcdic := s.starts(data)
	switch {
	case !found:
		r.fail("it starts with % X, not %q", data[:4], s.id)
	case ebcdic && !IsEBCDIC(ccsid):
		r.ccsid = ccsidEBCDIC
	case !ebcdic && IsEBCDIC(ccsid):
		r.ccsid = ccsidLatin1
	}
	if data[4] != 0 {
		r.encoding = EncodingLittleEndian
	}
	r.take(len(s.id))
	if version = r.int32(); version != 1 && version != 2 {
		r.fail("version %d is not known", version)
	}
	return r, version
}

func (s structure) starts(data []byte) (found, ebcdic bool) {
	if bytes.HasPrefix(data, []byte(s.id)) {
		return true, false
	}
	id, _ := EncodeText(ccsidEBCDIC, 0, s.id) // capital letters are in every set
	found = bytes.HasPrefix(data, id)
	return found, found
}

func (s structure) failure(r *reader) error {
	if r.err == nil {
		return nil
	}
	return fmt.Errorf("bad %s: %w", s.name, r.err)
}

func (s structure) start(version, encoding, ccsid int32) *writer {
	w := &writer{encoding: encoding, ccsid: fieldCCSID(ccsid)}
	w.text(&s.id, len(s.id))
	w.int32(version)
	return w
}

// writer appends fields in turn.
type writer struct {
	data            []byte
	encoding, ccsid int32
}

func (w *writer) int32(v int32)   { w.data = orderOf(w.encoding).AppendUint32(w.data, uint32(v)) }
func (w *writer) int64(v int64)   { w.data = orderOf(w.encoding).AppendUint64(w.data, uint64(v)) }
func (w *writer) length(n int)    { w.int32(int32(n)) }
func (w *writer) number(v *int32) { w.int32(*v) }
func (w *writer) raw(v []byte)    { w.data = append(w.data, v...) }

// setLength fills in a length that was not known when its place was written.
func (w *writer) setLength(at, n int) { orderOf(w.encoding).PutUint32(w.data[at:], uint32(n)) }

// encode converts text, with a question mark for a character that the set lacks.
func (w *writer) encode(text string) []byte {
	page := pageOf(w.ccsid)
	if page == nil {
		return []byte(text)
	}
	data := make([]byte, 0, len(text))
	for _, r := range text {
		b, ok := page.bytes[r]
		if !ok {
			b = page.bytes['?']
		}
		data = append(data, b)
	}
	return data
}

// text writes a field of a fixed size, cut or padded with blanks as MQ does.
func (w *writer) text(v *string, size int) {
	w.raw(w.encode(*v + strings.Repeat(" ", size))[:size])
}

func (w *writer) opaque(v *string, size int) { w.text(v, size) }
