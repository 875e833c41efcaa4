package content

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/codec/spelling"
)

// Format is one way of writing a body: a wrapper around other bytes (Unwrap), fields (Decode), or a demand on
// JSON (Check). Its functions are called from many goroutines. Unwrap and Decode are given the reading so far,
// and return nil and no error for bytes of another format. Values are those of package jsondoc.
type Format struct {
	// Name is for programs and --as, and does not change. Title, if set, is for people.
	// Type is the kind of a format that the settings define, such as protobuf.
	Name, Title, Type string

	Unwrap func(*Content) (inner []byte, err error)
	// Wrap puts other bytes where Unwrap found its own. Stored is nil for a new body.
	Wrap func(stored, inner []byte) ([]byte, error)
	// Decode may return a tree with its error, where only some fields are bad.
	Decode func(*Content) (*Node, error)
	// Encode changes Data, which Decode made Tree of, to hold a value, and keeps all that the change does not touch.
	// For a new body both are nil. Without Encode, a format can only be read.
	Encode func(c *Content, value any) ([]byte, error)
	Check  func(*Content) error
	// Records, if set, splits a file that holds many bodies.
	Records func(file []byte) iter.Seq2[[]byte, error]
	// Load, if set, says whether the format's own files can be used. The other functions fail as it does.
	Load func() error
	// Files, if set, loads the format and returns what it was made from: its schema, and whatever that imports.
	Files func() FileSums
	// Claims is set for a format that cannot tell its own bytes, and says how strongly it claims a place: 0 is not at all.
	Claims func(Place) int
	// Raw formats get an IBM MQ body before any change of character set.
	Raw bool
	// Binary formats take text that could be base64 for that first.
	Binary bool
	// Untyped formats give their numbers as text.
	Untyped bool
	// Guess marks a reading that other bytes could get by chance.
	Guess bool
}

func (f *Format) String() string { return cmp.Or(f.Title, f.Name) }

// FileSums are the hashes of files, by their paths.
type FileSums map[string][sha256.Size]byte

// Place is a queue or a topic.
type Place struct{ Context, Queue, Topic string }

// Named returns the format that the operator names, in any case: one of the Reader's, or one that needs no settings.
func (r Reader) Named(name string) (*Format, error) {
	var names []string
	for _, format := range r.Nameable() {
		if strings.EqualFold(format.Name, name) {
			return format, format.load()
		}
		names = append(names, format.Name)
	}
	return nil, backend.Errorf(backend.Invalid, "there is no format %q", name).
		WithHint("%s",
			spelling.Hint(name, names, "the settings define formats; these can be named: "+strings.Join(names, ", ")))
}

// Nameable are the formats that can be chosen.
func (r Reader) Nameable() []*Format {
	return append(r.Formats[:len(r.Formats):len(r.Formats)], Tibrv)
}

func (f *Format) load() error {
	if f.Load == nil {
		return nil
	}
	if err := f.Load(); err != nil {
		return backend.Errorf(backend.Invalid, "the format %s cannot be used: %w", f.Name, err)
	}
	return nil
}

// Write makes a new body of a JSON document, if it fits the format.
func (f *Format) Write(document []byte) (body []byte, err error) {
	value, isJSON := jsondoc.Decode(jsondoc.Trim(document))
	switch {
	case !isJSON:
		return nil, fmt.Errorf("%s is written from JSON, and this is not JSON", f)
	case f.Encode != nil:
		body, err = f.Encode(&Content{}, value)
	case f.Wrap != nil:
		body, err = f.Wrap(nil, document)
	case f.Check != nil:
		body = document
	default:
		err = errReadOnly
	}
	if err != nil {
		return nil, fmt.Errorf("it cannot be written as %s: %w", f, err)
	}
	return body, Reader{As: f}.Read(backend.Message{Body: body}).Fits()
}
