package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"sync"
	"unicode/utf8"

	"qdesk/codec/copybook"
	"qdesk/codec/mq"
	"qdesk/messages/content"
)

func copybookOptions(s Settings) copybook.Options {
	return copybook.Options{
		CCSID: s.CCSID, ByteOrder: s.ByteOrder, Floats: s.Floats, Arrays: s.Arrays, Overpunch: s.Overpunch,
	}
}

func checkCopybook(s Settings) error {
	if err := needsSchema(s); err != nil {
		return err
	}
	return copybookOptions(s).Check()
}

// copybookFormat has a layout for each kind of machine that its messages came from.
type copybookFormat struct {
	path    string
	options copybook.Options
	source  func() ([]byte, error)

	mu      sync.Mutex
	layouts map[copybook.Options]func() (*copybook.Layout, error)
}

func newCopybook(s Settings, files *schemaFiles) *content.Format {
	f := &copybookFormat{path: string(s.Schema), options: copybookOptions(s)}
	f.layouts = map[copybook.Options]func() (*copybook.Layout, error){}
	f.source = sync.OnceValues(func() ([]byte, error) { return files.read(f.path, copybook.MaxSourceBytes) })
	return &content.Format{
		Decode: f.decode, Encode: f.encode, Records: f.records, Raw: true,
		// An ASCII record may well be all letters and digits, and is then no base64.
		Binary: s.CCSID == 0 || mq.IsEBCDIC(s.CCSID),
		Load: func() error {
			_, err := f.layout(f.options)
			return err
		},
	}
}

func (f *copybookFormat) layout(options copybook.Options) (*copybook.Layout, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.layouts[options] == nil {
		f.layouts[options] = sync.OnceValues(func() (*copybook.Layout, error) {
			source, err := f.source()
			if err != nil {
				return nil, err
			}
			layout, err := copybook.Parse(source, options)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", f.path, err)
			}
			return layout, nil
		})
	}
	return f.layouts[options]()
}

// optionsFor adds what an IBM MQ message says of its record to what the settings do.
func (f *copybookFormat) optionsFor(c *content.Content) copybook.Options {
	options := f.options
	if !describesRecord(c) {
		return options
	}
	options.CCSID = cmp.Or(options.CCSID, c.MQ.CCSID)
	// COMP-5 and floats follow the sender's processor, which the encoding names. COMP is big-endian on any.
	options.BigEndianMachine = options.CCSID == c.MQ.CCSID && c.MQ.Encoding == mq.EncodingBigEndian
	return options
}

// describesRecord reports whether an IBM MQ message's CCSID is that of its record. It is not where it
// is that of text around the record, or the Unicode that a sender has by default.
func describesRecord(c *content.Content) bool {
	switch {
	case c.MQ == nil || c.MQ.IsText:
		return false
	case c.MQ.CCSID == mq.CCSIDUTF8:
		return c.MQ.Format == mq.FormatString && !c.Unwrapped && utf8.Valid(c.Data)
	}
	return c.MQ.CCSID > 0 && !mq.IsWide(c.MQ.CCSID)
}

func (f *copybookFormat) decode(c *content.Content) (*content.Node, error) {
	layout, err := f.layout(f.optionsFor(c))
	if err != nil {
		return nil, err
	}
	record, err := layout.Decode(c.Data)
	if record == nil {
		return nil, err
	}
	return new(copybookNode(record)), err
}

func copybookNode(value any) content.Node {
	switch value := value.(type) {
	case copybook.Group:
		return content.Node{Kind: content.Object, Len: len(value), Child: func(i int) content.Node {
			node := copybookNode(value[i].Value)
			node.Name = value[i].Name
			return node
		}}
	case []any:
		return content.Node{
			Kind: content.List, Len: len(value), Child: func(i int) content.Node { return copybookNode(value[i]) },
		}
	case json.Number:
		return content.Node{Kind: content.Number, Text: string(value)}
	case string:
		return content.Node{Text: value}
	}
	return content.Node{Kind: content.Null, Text: "null"}
}

func (f *copybookFormat) encode(c *content.Content, value any) ([]byte, error) {
	layout, err := f.layout(f.optionsFor(c))
	if err != nil {
		return nil, err
	}
	return layout.Encode(value, c.Data)
}

func (f *copybookFormat) records(file []byte) iter.Seq2[[]byte, error] {
	layout, err := f.layout(f.options)
	if err != nil {
		return func(yield func([]byte, error) bool) { yield(nil, err) }
	}
	return layout.Records(file)
}
