package config

import (
	"cmp"
	"errors"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"qdesk/backend"
	"qdesk/codec/textfile"
)

// document reads a file's top-level keys, if it is of a format that this program knows.
func (d *decoder) document(name string, r io.Reader) (ast.Node, []entry, error) {
	root, err := d.parse(r)
	if err != nil {
		return nil, nil, err
	}
	entries, err := d.entries(name, root)
	return root, entries, cmp.Or(err, d.checkVersion(entries))
}

func (d *decoder) parse(r io.Reader) (ast.Node, error) {
	limited := &io.LimitedReader{R: r, N: maxFileBytes + 1}
	whole, err := textfile.ReadAll(limited)
	if limited.N == 0 {
		return nil, backend.Errorf(backend.Invalid, "%s is larger than the limit of %d bytes", d.file, maxFileBytes)
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "read %s: %w", d.file, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(whole)
	if err := d.checkUTF8(text); err != nil {
		return nil, err
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own text quotes the lines around the mistake, secrets included.
		return nil, backend.Errorf(backend.Invalid, "%s:%d: %s", d.file,
			syntax.GetToken().Position.Line, syntax.GetMessage()).
			WithHint("the file is YAML: indent with spaces, and put quotes around values with : or #")
	}
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "%s is not YAML", d.file)
	}
	var root ast.Node
	for _, document := range file.Docs {
		if isNull(document.Body) || document.Body.Type() == ast.CommentType || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, d.errorAt(document.Body, "a second YAML document starts here; the settings are one")
		}
		root = document.Body
		if err := d.collectAnchors(root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// checkUTF8 refuses the bytes that the parser would replace in silence. A comment may hold any.
func (d *decoder) checkUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	for _, word := range lexer.Tokenize(text) {
		if word.Type != token.CommentType && strings.ContainsRune(word.Value, utf8.RuneError) {
			return Place{d.file, word.Position.Line}.Errorf("this line is not UTF-8").WithHint("save the file as UTF-8")
		}
	}
	return nil
}

func (d *decoder) collectAnchors(root ast.Node) error {
	for _, node := range ast.Filter(ast.AnchorType, root) {
		if anchor, ok := node.(*ast.AnchorNode); ok {
			name := anchor.Name.GetToken().Value
			if d.anchors[name] != nil {
				return d.errorAt(anchor, "an earlier anchor has the same name; give this one another")
			}
			d.anchors[name] = anchor.Value
		}
	}
	return nil
}

// checkVersion comes before the other keys, which a newer format may have changed.
func (d *decoder) checkVersion(entries []entry) error {
	e, found := find(entries, "version")
	if !found {
		return nil
	}
	var written uint32
	if err := d.decode(e, reflect.ValueOf(&written).Elem()); err != nil {
		return err
	}
	if written > version {
		return d.errorAt(e.at, "these settings are in format %d, and this qdesk reads up to %d", written, version).
			WithHint("upgrade qdesk")
	}
	return nil
}
