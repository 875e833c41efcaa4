package sinkdoc

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"qdesk/codec/textfile"
)

const (
	maxDocumentBytes = 4 << 20
	maxDepth         = 32
	// maxChildren bounds the checks that compare siblings with one another.
	maxChildren = 5000
)

// element is a part of the document, with the line on which it starts.
type element struct {
	place
	name       xml.Name
	attributes []xml.Attr
	children   []*element
	hasText    bool
}

func (e *element) exact(name string) string {
	for _, attribute := range e.attributes {
		if attribute.Name == (xml.Name{Local: name}) {
			return attribute.Value
		}
	}
	return ""
}

// get is an attribute without the white space around it.
func (e *element) get(name string) string {
	return strings.TrimSpace(e.exact(name))
}

// all returns the descendants at the end of a path of names.
func (e *element) all(path ...string) (found []*element) {
	if len(path) == 0 {
		return []*element{e}
	}
	for _, child := range e.children {
		if child.name.Local == path[0] {
			found = append(found, child.all(path[1:]...)...)
		}
	}
	return found
}

// first is the first child of that name, or nil.
func (e *element) first(name string) *element {
	if found := e.all(name); len(found) > 0 {
		return found[0]
	}
	return nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readFile undoes a byte order mark and UTF-16, and ends every line with \n. Its errors read on from the file's name.
func readFile(name string, limit int64) ([]byte, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("does not exist")
	case err != nil:
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	case info.IsDir():
		return nil, errors.New("is a folder")
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("is larger than the limit of %d MiB", limit>>20)
	case info.Size() == 0:
		return nil, errors.New("is empty")
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	text, err := textfile.ReadAll(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	return []byte(lineEnds.Replace(text)), nil
}

// readDocument returns the root element, or nil once it has reported why not.
func (r *report) readDocument(file string) *element {
	data, err := readFile(file, maxDocumentBytes)
	if err != nil {
		r.addf(place{file: file}, "the connection document %v", err)
		return nil
	}
	decoder := textfile.NewXMLDecoder(bytes.NewReader(data))
	top, err := readElements(decoder, file)
	switch line, _ := decoder.InputPos(); {
	case err != nil:
		r.addf(place{file, line}, "%s", withoutContent(err))
	case len(top.children) == 0:
		r.addf(top.place, "the connection document has no XML element")
	case len(top.children) > 1:
		r.addf(top.children[1].place, "there is a second root element")
	default:
		return top.children[0]
	}
	return nil
}

func readElements(decoder *xml.Decoder, file string) (*element, error) {
	open := []*element{{place: place{file: file}}}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		}
		if err != nil {
			return nil, err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, fmt.Errorf("elements are nested deeper than the limit of %d", maxDepth)
			}
			if len(parent.children) == maxChildren {
				return nil, fmt.Errorf("an element has more children than the limit of %d", maxChildren)
			}
			child := &element{place: place{file, line}, name: token.Name, attributes: token.Attr}
			parent.children, open = append(parent.children, child), append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.hasText = parent.hasText || len(bytes.TrimSpace(token)) > 0
		case xml.Directive:
			// Declarations could give attributes defaults, so passing over them would misread the document.
			if bytes.ContainsRune(token, '[') {
				return nil, errors.New("the declarations of a DOCTYPE are not expanded: remove it, and write the values out")
			}
		}
	}
}

// withoutContent words a syntax error without the text at fault, which may be part of a password.
func withoutContent(err error) string {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err.Error()
	}
	cause := syntax.Msg
	switch {
	case strings.HasPrefix(cause, "invalid character entity"):
		cause = "an & starts no known entity; write it as &amp;"
	case strings.HasPrefix(cause, "invalid XML name"):
		cause = "a name is not valid"
	case strings.HasPrefix(cause, "illegal character code"):
		cause = "there is a control character"
	case cause == "invalid UTF-8":
		cause = `the text is not UTF-8; name its encoding, as in <?xml version="1.0" encoding="windows-1252"?>`
	}
	return "not well-formed XML: " + cause
}
