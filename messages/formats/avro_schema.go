package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/avro"

	"qdesk/codec/jsondoc"
)

// avroType is a schema with its names resolved, so that it may hold itself.
type avroType struct {
	// kind is Avro's word, such as long or record. Title is the type's own name, or else its logical type or kind.
	kind, title string
	fields      []avroField
	// element is that of an array or a map.
	element  *avroType
	branches []*avroType
	symbols  []string
	size     int
	// precision is above 0 for a decimal.
	precision, scale int
	clock            *avroClock
	isUUID           bool
	// empty says that a value takes no bytes.
	empty bool
	// spelled is the most text that the type itself adds to a value, such as the names of its fields.
	spelled int
}

type avroField struct {
	name string
	*avroType
	// byDefault, if set, encodes the default.
	byDefault func() ([]byte, error)
}

// avroRoot is the type of a whole datum.
type avroRoot struct {
	*avroType
	schema *avro.Schema
	// singleObject starts a datum in single-object encoding.
	singleObject []byte
}

const avroSingleObjectMark = "\xc3\x01"

func newAvroRoot(schema *avro.Schema) avroRoot {
	fingerprint := schema.Fingerprint(avro.NewRabin())
	slices.Reverse(fingerprint)
	node, names := schema.Root(), avroNames{}
	names.declare(node)
	return avroRoot{names.build(node, ""), schema, append([]byte(avroSingleObjectMark), fingerprint...)}
}

// loadAvro gives the types that a body may have. A list of types is a union, but people also
// write one to define the parts of its last type, and then send that alone.
func loadAvro(files *schemaFiles, path string) ([]avroRoot, error) {
	text, err := files.readJSON(path)
	if err != nil {
		return nil, err
	}
	if _, err := jsondoc.Parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	schema, err := parseAvro(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, explainAvroSchema(text, err))
	}
	roots, listed := []avroRoot{newAvroRoot(schema)}, schema.Root().Branches
	if len(listed) > 0 && !slices.ContainsFunc(listed, func(n avro.SchemaNode) bool { return n.Name == "" }) {
		last, err := listed[len(listed)-1].Schema(avro.WithLaxNames(nil))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		roots = append(roots, newAvroRoot(last))
	}
	return roots, nil
}

// parseAvro takes names with dashes, as many writers do.
func parseAvro(text []byte) (*avro.Schema, error) {
	return avro.Parse(string(text), avro.WithLaxNames(nil))
}

// explainAvroSchema follows the names that an error quotes through the text, since the parser gives no position.
func explainAvroSchema(text []byte, err error) error {
	if strings.Contains(err.Error(), "into Go value of type int") {
		return fmt.Errorf("a size, precision or scale must be a whole number, without quotes or a point: %w", err)
	}
	at := 0
	for _, name := range regexp.MustCompile(`"[^"]+"`).FindAllString(err.Error(), -1) {
		at += max(0, bytes.Index(text[at:], []byte(name)))
	}
	if at == 0 {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:at], []byte("\n")), err)
}

// avroNames has the named types by their full names.
type avroNames map[string]*avroType

func avroFullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func isNamedAvro(n *avro.SchemaNode) bool {
	return n.Type == "record" || n.Type == "error" || n.Type == "enum" || n.Type == "fixed"
}

func (names avroNames) declare(n *avro.SchemaNode) {
	if isNamedAvro(n) {
		names[avroFullName(n.Name, n.Namespace)] = new(avroType)
	}
	switch n.Type {
	case "record", "error":
		for i := range n.Fields {
			names.declare(&n.Fields[i].Type)
		}
	case "array":
		names.declare(n.Items)
	case "map":
		names.declare(n.Values)
	}
	for i := range n.Branches {
		names.declare(&n.Branches[i])
	}
}

func (names avroNames) build(n *avro.SchemaNode, namespace string) *avroType {
	t := new(avroType)
	if isNamedAvro(n) {
		name := avroFullName(n.Name, n.Namespace)
		t, namespace = names[name], name[:max(0, strings.LastIndex(name, "."))]
		t.title = name[strings.LastIndex(name, ".")+1:]
	}
	t.kind, t.symbols, t.size = n.Type, n.Symbols, n.Size
	switch n.Type {
	case "record", "error":
		t.kind = "record"
		for i := range n.Fields {
			field := &n.Fields[i]
			t.fields = append(t.fields, avroField{field.Name, names.build(&field.Type, namespace), avroDefault(field)})
			t.spelled += len(field.Name)
		}
		t.empty = !slices.ContainsFunc(t.fields, func(f avroField) bool { return !f.empty })
	case "array":
		t.element = names.build(n.Items, namespace)
	case "map":
		t.element = names.build(n.Values, namespace)
	case "union":
		for i := range n.Branches {
			t.branches = append(t.branches, names.build(&n.Branches[i], namespace))
		}
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes", "enum", "fixed":
		t.empty = n.Type == "null" || n.Type == "fixed" && n.Size == 0
		t.takeLogicalType(n)
		t.spelled = t.scale
		for _, symbol := range t.symbols {
			t.spelled = max(t.spelled, len(symbol))
		}
	default:
		return cmp.Or(names[avroFullName(n.Type, namespace)], names[n.Type], t)
	}
	t.title = cmp.Or(t.title, t.kind)
	return t
}

// takeLogicalType ignores one that is unknown or on the wrong kind, as the specification asks.
func (t *avroType) takeLogicalType(n *avro.SchemaNode) {
	switch clock := avroClockOf(n.LogicalType); {
	case clock != nil && clock.kind == t.kind:
		t.clock = clock
	case n.LogicalType == "decimal" && n.Precision > 0 && n.Precision <= jsondoc.MaxDigits:
		t.precision, t.scale = n.Precision, n.Scale
	case n.LogicalType == "uuid" && t.kind == "fixed" && t.size == 16:
		t.isUUID = true
	default:
		return
	}
	t.title = n.LogicalType
}

func avroDefault(field *avro.SchemaField) func() ([]byte, error) {
	if !field.HasDefault {
		return nil
	}
	// A record of this field alone leaves it to the library what a default means.
	return sync.OnceValues(func() ([]byte, error) {
		holder := avro.SchemaNode{Type: "record", Name: "qdesk.Default", Fields: []avro.SchemaField{*field}}
		schema, err := holder.Schema(avro.WithLaxNames(nil))
		if err != nil {
			return nil, err
		}
		return schema.Encode(map[string]any{})
	})
}
