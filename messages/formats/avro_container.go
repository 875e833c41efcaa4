package formats

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"qdesk/messages/content"
)

const (
	avroContainerMark      = "Obj\x01"
	avroSyncBytes          = 16
	maxEmbeddedSchemaBytes = 1 << 20
)

func isAvroContainer(data []byte) bool { return bytes.HasPrefix(data, []byte(avroContainerMark)) }

// avroEmbedded is the schema that a container file was written with, and by which it is read.
type avroEmbedded struct {
	text []byte
	root *avroType
	// misfit is why a reader with the schema of the settings could not take its records.
	misfit error
}

func (f *avroFormat) embeddedSchema(text []byte) (*avroEmbedded, error) {
	if latest := f.embedded.Load(); latest != nil && bytes.Equal(latest.text, text) {
		return latest, nil
	}
	roots, err := f.roots()
	if err != nil {
		return nil, err
	}
	if len(text) > maxEmbeddedSchemaBytes {
		return nil, content.LimitError(fmt.Sprintf("its own schema is past the limit of %d MiB", maxEmbeddedSchemaBytes>>20))
	}
	schema, err := parseAvro(text)
	if err != nil {
		return nil, fmt.Errorf("its own schema: %w", err)
	}
	embedded := &avroEmbedded{text: bytes.Clone(text), root: newAvroRoot(schema).avroType}
	if err := avro.CheckCompatibility(schema, roots[0].schema); err != nil {
		embedded.misfit = fmt.Errorf("its own schema is not compatible: %w", err)
	}
	f.embedded.Store(embedded)
	return embedded, nil
}

// avroContainer is an object container file that is being read.
type avroContainer struct {
	*avroEmbedded
	file         avroReader
	header, sync []byte
	// codec is nil where blocks are not compressed.
	codec ocf.Codec
}

func (f *avroFormat) openContainer(data []byte) (*avroContainer, error) {
	c := &avroContainer{file: avroReader{data: data, at: len(avroContainerMark)}}
	entries, err := c.file.value(&avroType{kind: "map", element: &avroType{kind: "bytes"}}, c.file.at)
	if err == nil {
		c.sync, err = c.file.take(avroSyncBytes)
	}
	if err != nil {
		return nil, fmt.Errorf("the container's header: %w", err)
	}
	c.header = data[:c.file.at]
	metadata := map[string][]byte{}
	for _, entry := range entries.parts {
		metadata[string(afterAvroLength(entry.raw[:entry.start]))] = afterAvroLength(entry.raw[entry.payload:])
	}
	if c.avroEmbedded, err = f.embeddedSchema(metadata["avro.schema"]); err != nil {
		return nil, err
	}
	switch name := string(metadata["avro.codec"]); name {
	case "", "null":
	case "deflate":
		c.codec = ocf.DeflateCodec(flate.DefaultCompression)
	case "snappy":
		c.codec = ocf.SnappyCodec()
	case "zstandard":
		c.codec, err = ocf.ZstdCodec(nil, nil)
	default:
		err = fmt.Errorf("its codec is %.40q; null, deflate, snappy and zstandard can be read", name)
	}
	return c, err
}

func (c *avroContainer) close() {
	if c.codec != nil {
		c.codec.Close()
	}
}

func (c *avroContainer) hasMore() bool { return c.file.at < len(c.file.data) }

// nextBlock points a reader at the datums of the next block.
func (c *avroContainer) nextBlock(r *avroReader) (count int64, err error) {
	start := c.file.at
	count, err = c.file.long()
	stored, sizeErr := c.file.bytes()
	r.data, r.at = c.file.data[:c.file.at], c.file.at-len(stored)
	sync, syncErr := c.file.take(avroSyncBytes)
	if err = cmp.Or(err, sizeErr, syncErr); err == nil && !bytes.Equal(sync, c.sync) {
		err = errors.New("it does not end with the file's sync marker")
	}
	if codec, compresses := c.codec.(ocf.BoundedDecompressor); err == nil && compresses {
		r.at = 0
		r.data, err = codec.DecompressBounded(stored, content.MaxInflated)
		// The codecs have no error of their own for the limit.
		if err != nil && strings.Contains(err.Error(), "exceed") {
			err = content.ErrInflatesTooFar
		}
	}
	if err != nil {
		return 0, fmt.Errorf("the block at byte %d: %w", start, err)
	}
	return count, nil
}

// blockError says why the datums of a block were not read to its very end, or is nil.
func (c *avroContainer) blockError(start int, r *avroReader, err error) error {
	if err == nil && r.at < len(r.data) {
		err = fmt.Errorf("byte %d: its values end here, but it has more bytes", r.at)
	}
	switch {
	case err == nil:
		return nil
	case c.codec != nil:
		return fmt.Errorf("the block at byte %d, once inflated: %w", start, err)
	}
	return fmt.Errorf("the block at byte %d: %w", start, err)
}

// all reads the datums as an array.
func (c *avroContainer) all() (*avroValue, error) {
	list, r, inflated := &avroValue{avroType: &avroType{kind: "array", element: c.root}}, new(avroReader), 0
	for c.hasMore() {
		start := c.file.at
		count, err := c.nextBlock(r)
		if err != nil {
			return nil, err
		}
		if inflated += len(r.data) - r.at; inflated > content.MaxInflated && c.codec != nil {
			return nil, content.ErrInflatesTooFar
		}
		if err := c.blockError(start, r, r.elements(list, count)); err != nil {
			return nil, err
		}
		list.blocks = append(list.blocks, avroBlock{c.file.data[start:c.file.at], len(list.parts)})
	}
	return list, nil
}

// decodeContainer gives a lone datum as itself, and any other number as an array.
func (f *avroFormat) decodeContainer(data []byte) (*content.Node, error) {
	c, err := f.openContainer(data)
	if err != nil {
		return nil, err
	}
	defer c.close()
	shown, err := c.all()
	if err != nil {
		return nil, err
	}
	if len(shown.parts) == 1 {
		shown = &shown.parts[0]
	}
	return new(shown.node()), c.misfit
}

func (f *avroFormat) encodeContainer(data []byte, value any) ([]byte, error) {
	c, err := f.openContainer(data)
	if err != nil {
		return nil, err
	}
	defer c.close()
	old, err := c.all()
	if err != nil {
		return nil, err
	}
	if len(old.parts) == 1 {
		value = []any{value}
	}
	frame := func(out, _ []byte, count int, data []byte) (_ []byte, err error) {
		if c.codec != nil {
			data, err = c.codec.Compress(data)
		}
		return c.appendBlock(out, count, data), err
	}
	return new(avroWriter).blocks(slices.Clone(c.header), old, value, frame)
}

func (c *avroContainer) appendBlock(out []byte, count int, data []byte) []byte {
	return append(appendAvroBytes(binary.AppendVarint(out, int64(count)), data), c.sync...)
}

// splitContainer makes a container of each datum, which thus keeps the schema that it was written with.
func (f *avroFormat) splitContainer(file []byte, yield func([]byte) bool) error {
	c, err := f.openContainer(file)
	if err != nil {
		return err
	}
	defer c.close()
	header := appendAvroBytes(binary.AppendVarint([]byte(avroContainerMark), 1), []byte("avro.schema"))
	header = slices.Clip(append(append(appendAvroBytes(header, c.text), 0), c.sync...))
	for c.hasMore() {
		start, r := c.file.at, new(avroReader)
		count, err := c.nextBlock(r)
		if err != nil {
			return err
		}
		for err = r.announce(count, c.root.empty); err == nil && count > 0; count-- {
			var datum avroValue
			r.values, r.spelled = 0, 0
			if datum, err = r.value(c.root, r.at); err == nil && !yield(c.appendBlock(header, 1, datum.raw)) {
				return nil
			}
		}
		if err := c.blockError(start, r, err); err != nil {
			return err
		}
	}
	return nil
}
