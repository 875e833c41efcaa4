package config

import (
	"encoding"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"qdesk/backend"
)

// maxDepth stops an alias that contains itself.
const maxDepth = 32

// decoder fills structs from YAML by their `yaml` tags. It exists because the
// library's own cannot name the nearest key, spread a secret over four keys,
// or be kept from quoting a secret in an error.
type decoder struct {
	file    string
	anchors map[string]ast.Node
	depth   int
}

func newDecoder(file string) *decoder { return &decoder{file: file, anchors: map[string]ast.Node{}} }

// entry is one key of a mapping.
type entry struct {
	key   string
	at    ast.Node
	value ast.Node
}

// undecoded keeps a value whose type depends on what is in it.
type undecoded struct{ node ast.Node }

// validator is a settings struct that checks itself once it is filled.
type validator interface{ Validate() error }

// Place is a line of the settings file. A struct that embeds one is told where it
// was written, for the mistakes that are found only when it is used.
type Place struct {
	file string
	line int
}

func (p *Place) setPlace(at Place) { *p = at }

// Errorf makes an Invalid error that starts with the place, if there is one.
func (p Place) Errorf(format string, args ...any) *backend.Error {
	if p.line == 0 {
		return backend.Errorf(backend.Invalid, format, args...)
	}
	return backend.Errorf(backend.Invalid, "%s:%d: %w", p.file, p.line, fmt.Errorf(format, args...))
}

func (d *decoder) placeOf(node ast.Node) Place {
	if node == nil {
		return Place{d.file, 1}
	}
	return Place{d.file, node.GetToken().Position.Line}
}

func (d *decoder) errorAt(node ast.Node, format string, args ...any) *backend.Error {
	return d.placeOf(node).Errorf(format, args...)
}

// resolve looks through anchors, aliases and tags.
func (d *decoder) resolve(node ast.Node) (ast.Node, error) {
	for range maxDepth {
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.AliasNode:
			if node = d.anchors[n.Value.GetToken().Value]; node == nil {
				return nil, d.errorAt(n, "a value that starts with * must name an anchor, or be in quotes")
			}
		default:
			return node, nil
		}
	}
	return nil, d.errorAt(node, "aliases are nested more than %d deep", maxDepth)
}

// entries lists a mapping's keys. Those merged in with << come first, so that the mapping's own win.
func (d *decoder) entries(name string, node ast.Node) ([]entry, error) {
	if d.depth++; d.depth > maxDepth {
		return nil, d.errorAt(node, "the settings are nested more than %d deep", maxDepth)
	}
	defer func() { d.depth-- }()
	node, err := d.resolve(node)
	if err != nil || isNull(node) {
		return nil, err
	}
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return nil, d.errorAt(node, "%s must be a set of keys and values", name)
	}
	var entries []entry
	for _, pair := range mapping.Values {
		found := []entry{{pair.Key.GetToken().Value, pair.Key, pair.Value}}
		if pair.Key.IsMergeKey() {
			if found, err = d.entries("<<", pair.Value); err != nil {
				return nil, err
			}
		}
		for _, e := range found {
			earlier := slices.IndexFunc(entries, func(other entry) bool { return other.key == e.key })
			if earlier < 0 {
				entries = append(entries, e)
			} else if !pair.Key.IsMergeKey() {
				entries[earlier] = e
			}
		}
	}
	return entries, nil
}

func isNull(node ast.Node) bool { return node == nil || node.Type() == ast.NullType }

func (d *decoder) decode(e entry, target reflect.Value) error {
	node, err := d.resolve(e.value)
	if err != nil || (isNull(node) && target.Kind() != reflect.Struct) {
		return err
	}
	e.value = node
	switch typed := target.Addr().Interface().(type) {
	case *undecoded:
		typed.node = node
		return nil
	case encoding.TextUnmarshaler:
		return d.decodeScalar(e, target)
	}
	switch target.Kind() {
	case reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		return d.decode(e, target.Elem())
	case reflect.Struct:
		entries, err := d.entries(e.key, node)
		if err != nil {
			return err
		}
		return d.decodeStructs(e, entries, target)
	case reflect.Map:
		return d.decodeMap(e, target)
	case reflect.Slice:
		return d.decodeSlice(e, target)
	}
	return d.decodeScalar(e, target)
}

func (d *decoder) decodeMap(e entry, target reflect.Value) error {
	entries, err := d.entries(e.key, e.value)
	if err != nil {
		return err
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, item := range entries {
		value := reflect.New(target.Type().Elem()).Elem()
		if err := d.decode(item, value); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(item.key).Convert(target.Type().Key()), value)
	}
	return nil
}

// decodeSlice takes a single value for a list of one.
func (d *decoder) decodeSlice(e entry, target reflect.Value) error {
	items := []ast.Node{e.value}
	if sequence, ok := e.value.(*ast.SequenceNode); ok {
		items = sequence.Values
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decode(entry{e.key, item, item}, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeScalar(e entry, target reflect.Value) error {
	if isNull(e.value) {
		return nil
	}
	if _, ok := e.value.(ast.ScalarNode); !ok {
		return d.errorAt(e.at, "%s must be a single value", e.key)
	}
	// The token keeps what was written: an account id's leading zeros count.
	text := e.value.GetToken().Value
	if literal, ok := e.value.(*ast.LiteralNode); ok {
		text = literal.Value.Value
	}
	if err := d.setScalar(text, target); err != nil {
		return d.errorAt(e.at, "%s: %w", e.key, err)
	}
	return nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *decoder) setScalar(text string, target reflect.Value) (err error) {
	switch typed := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return typed.UnmarshalText([]byte(text))
	case *time.Duration:
		*typed, err = backend.ParseDuration(text)
		return err
	case *backend.Path:
		text = d.path(text)
	}
	switch {
	case target.Kind() == reflect.Bool:
		value, known := booleans[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("%q is not true or false", text)
		}
		target.SetBool(value)
	case target.CanInt():
		n, err := strconv.ParseInt(text, 10, target.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number in range", text)
		}
		target.SetInt(n)
	case target.CanUint():
		n, err := strconv.ParseUint(text, 10, target.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 to %d", text, ^uint64(0)>>(64-target.Type().Bits()))
		}
		target.SetUint(n)
	case target.CanFloat():
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
		target.SetFloat(n)
	default:
		target.SetString(text)
	}
	return nil
}

// path starts a relative one at the file's folder.
func (d *decoder) path(written string) string {
	path := ExpandHome(written)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.file), path)
}
