package formats

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"qdesk/messages/content"
)

// confluentHeaderBytes are a 0 and the schema's id in a registry.
const confluentHeaderBytes = 5

type avroFormat struct {
	roots func() ([]avroRoot, error)
	// embedded is the latest schema out of a container file, which the next will most likely have too.
	embedded atomic.Pointer[avroEmbedded]
}

func newAvro(s Settings, files *schemaFiles) *content.Format {
	f := &avroFormat{roots: sync.OnceValues(func() ([]avroRoot, error) { return loadAvro(files, string(s.Schema)) })}
	return &content.Format{
		Load:   func() error { _, err := f.roots(); return err },
		Decode: f.decode, Encode: f.encode, Records: f.records, Raw: true, Binary: true,
	}
}

func (f *avroFormat) decode(c *content.Content) (*content.Node, error) {
	if isAvroContainer(c.Data) {
		return f.decodeContainer(c.Data)
	}
	_, value, err := f.read(c.Data)
	if err != nil {
		return nil, err
	}
	return new(value.node()), nil
}

func (f *avroFormat) encode(c *content.Content, value any) ([]byte, error) {
	roots, err := f.roots()
	switch {
	case err != nil:
		return nil, err
	case c.Data == nil:
		return new(avroWriter).write([]byte{}, roots[0].avroType, nil, value)
	case isAvroContainer(c.Data):
		return f.encodeContainer(c.Data, value)
	}
	framing, old, err := f.read(c.Data)
	if err != nil {
		return nil, err
	}
	return new(avroWriter).change(slices.Clone(c.Data[:framing.header]), framing.root, &old, value)
}

// avroFraming is a way to read a body: the type of its datum, and the bytes before that.
type avroFraming struct {
	root   *avroType
	header int
}

// avroFramings are in the order to try. Only single-object encoding proves itself, by the schema's fingerprint.
func avroFramings(roots []avroRoot, data []byte) []avroFraming {
	var framings []avroFraming
	for _, root := range roots {
		if bytes.HasPrefix(data, root.singleObject) {
			return []avroFraming{{root.avroType, len(root.singleObject)}}
		}
		framings = append(framings, avroFraming{root.avroType, 0})
	}
	if len(data) >= confluentHeaderBytes && data[0] == 0 {
		for _, root := range roots {
			framings = append(framings, avroFraming{root.avroType, confluentHeaderBytes})
		}
	}
	return framings
}

// read fails with the error of the framing that got furthest.
func (f *avroFormat) read(data []byte) (_ avroFraming, _ avroValue, failure error) {
	roots, err := f.roots()
	if err != nil {
		return avroFraming{}, avroValue{}, err
	}
	framings, furthest := avroFramings(roots, data), -1
	for _, framing := range framings {
		reader := avroReader{data: data, at: framing.header}
		value, err := reader.whole(framing.root)
		if err == nil {
			return framing, value, nil
		}
		if progress := reader.at - framing.header; progress > furthest {
			failure, furthest = err, progress
		}
	}
	own := roots[0].singleObject
	if framings[0].header == 0 && len(data) >= len(own) && bytes.HasPrefix(data, []byte(avroSingleObjectMark)) {
		mark := len(avroSingleObjectMark)
		failure = fmt.Errorf("byte %d: it was written with the schema of the fingerprint %x, and this one has %x",
			mark, data[mark:len(own)], own[mark:])
	}
	return avroFraming{}, avroValue{}, failure
}

func (f *avroFormat) records(file []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		split := f.splitDatums
		if isAvroContainer(file) {
			split = f.splitContainer
		}
		if err := split(file, func(record []byte) bool { return yield(record, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// splitDatums takes the framing that reads furthest for that of all, since no single datum shows where it must end.
func (f *avroFormat) splitDatums(file []byte, yield func([]byte) bool) error {
	roots, err := f.roots()
	if err != nil {
		return err
	}
	if _, _, err := f.read(file); err == nil {
		yield(file)
		return nil
	}
	framings := avroFramings(roots, file)
	best, furthest := framings[0], -1
	// A header of zeros also reads as short datums, but a run of datums does not start each with one.
	for _, framing := range slices.Backward(framings) {
		end, _ := framing.split(file, func([]byte) bool { return true })
		if end > furthest || end == furthest && framing.header == best.header {
			best, furthest = framing, end
		}
	}
	_, err = best.split(file, yield)
	return err
}

// split also returns where the last whole datum ends.
func (f avroFraming) split(file []byte, yield func([]byte) bool) (end int, err error) {
	same := file[:f.header]
	if f.header == confluentHeaderBytes {
		same = file[:2] // the ids of a registry may differ, but are small
	}
	for end < len(file) {
		if len(file)-end < f.header || !bytes.HasPrefix(file[end:], same) {
			return end, fmt.Errorf("byte %d: it lacks the header that the first has", end)
		}
		reader := avroReader{data: file, at: end + f.header}
		if _, err := reader.value(f.root, reader.at); err != nil {
			return end, err
		}
		if reader.at == end {
			return end, errors.New("a value of the schema takes no bytes, but the file has some")
		}
		if !yield(file[end:reader.at]) {
			break
		}
		end = reader.at
	}
	return end, nil
}
