package jsonschema

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"qdesk/codec/jsondoc"
)

// load reads schema.json from files that are named from the working folder.
func load(files map[string]string) (*Schema, error) {
	here, _ := filepath.Abs(".")
	return Load("schema.json", func(path string) ([]byte, error) {
		name, _ := filepath.Rel(here, path)
		if text, has := files[filepath.ToSlash(name)]; has {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

func mustLoad(t *testing.T, schema string) *Schema {
	t.Helper()
	loaded, err := load(map[string]string{"schema.json": schema})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func checked(schema *Schema, document string) error {
	value, _ := jsondoc.Decode([]byte(document))
	return schema.Check(value, []byte(document), 0)
}

func check(schema *Schema, document string) string {
	if err := checked(schema, document); err != nil {
		return err.Error()
	}
	return ""
}

const shapes = `{"oneOf":[{"type":"null"},
	{"properties":{"kind":{"const":"a"},"a":{"type":"string"}}},{"properties":{"kind":{"const":"b"},"a":{"type":"integer"}}}]}`

// ruleCases each have a document that fits, and one that does not.
var ruleCases = []struct{ schema, good, bad, want string }{
	{`{"type":"integer"}`, `1.0e2`, `1.5`, `., byte 0: type: 1.5 is not integer`},
	{`{"type":["string","null"]}`, `null`, `{}`, `., byte 0: type: {} is not string or null`},
	{`{"enum":[10,{"a":[1]}]}`, `{"a":[0.10e1]}`, `1`, `., byte 0: enum: 1 is not allowed, only [10,{"a":[1]}]`},
	{`{"const":9007199254740993}`, `9007199254740993`, `9007199254740992`,
		`., byte 0: const: 9007199254740992 is not allowed, only 9007199254740993`},
	{`{"minimum":0.01,"multipleOf":0.01}`, `19.99`, `0.001`, `., byte 0: minimum: 0.001 is less than 0.01 (and 1 more)`},
	{`{"maximum":9007199254740992}`, `9007199254740992`, `9007199254740993`,
		`., byte 0: maximum: 9007199254740993 is more than 9007199254740992`},
	{`{"minimum":1,"exclusiveMinimum":true}`, `2`, `1`, `., byte 0: exclusiveMinimum: 1 is not more than 1`},
	{`{"exclusiveMaximum":1}`, `0`, `1`, `., byte 0: exclusiveMaximum: 1 is not less than 1`},
	{`{"maxLength":2}`, `"äö"`, `"abc"`, `., byte 0: maxLength: it has 3, and may have 2`},
	{`{"pattern":"^\\u00e9"}`, `"é"`, `"a\nb"`, `., byte 0: pattern: "a\nb" does not match "^\\x{00e9}"`},
	{`{"items":[{}],"additionalItems":false}`, `[1]`, `[1, 2]`, `.[1], byte 4: items: it is not allowed`},
	{`{"prefixItems":[{}],"items":{"type":"null"}}`, `[1,null]`, `[1,2]`, `.[1], byte 3: type: 2 is not null`},
	{`{"uniqueItems":true}`, `[1,"1",-1]`, `[1,1.0]`, `.[1], byte 3: uniqueItems: it is the same as element 0`},
	{`{"contains":{"const":1}}`, `[0,1]`, `[0]`, `., byte 0: minContains: it has 0, and needs 1`},
	{`{"required":["a","b"]}`, `{"a":1,"b":null}`, `{}`, `., byte 0: required: "a" is missing (and 1 more)`},
	{`{"properties":{"a":{}},"patternProperties":{"^x":{}},"additionalProperties":false}`, `{"a":1,"x1":1}`,
		`{"z":1,"a b" : 2}`, `."a b", byte 15: additionalProperties: it is not allowed (and 1 more)`},
	{`{"propertyNames":{"maxLength":1}}`, `{"a":1}`, `{"ab":1}`, `.ab, byte 6: propertyNames: it has 2, and may have 1`},
	{`{"dependencies":{"a":["b"],"c":{"minProperties":3}}}`, `{"b":1}`, `{"a":1,"c":1}`,
		`., byte 0: dependentRequired: "b" is missing, which "a" needs (and 1 more)`},
	{`{"not":{"const":1}}`, `2`, `1`, `., byte 0: not: 1 is ruled out`},
	{`{"if":{"minimum":5},"then":{"const":7},"else":{"const":1}}`, `7`, `2`, `., byte 0: const: 2 is not allowed, only 1`},
	{`{"anyOf":[{"type":"null"},{"type":"string"}]}`, `""`, `1`, `., byte 0: anyOf: 1 fits none of the 2 choices`},
	{shapes, `{"kind":"b","a":1}`, `{"kind":"b","a":"x"}`, `.a, byte 16: type: "x" is not integer`},
	{shapes, `{"kind":"a"}`, `{}`, `., byte 0: oneOf: it fits both choice 2 and choice 3`},
	{`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":1,"b":2}`,
		`.b, byte 11: unevaluatedProperties: it is not allowed`},
	{`{"prefixItems":[{}],"unevaluatedItems":false}`, `[1]`, `[1,2]`, `.[1], byte 3: unevaluatedItems: it is not allowed`},
	{`{"type":"object","properties":{"kids":{"items":{"$ref":"#"}}}}`, `{"kids":[{}]}`, `{"kids":[{},{"kids":[3]}]}`,
		`.kids[1].kids[0], byte 21: type: 3 is not object`},
	{`{"$schema":"http://json-schema.org/draft-07/schema#","$ref":"#/definitions/a~1b","maximum":1,
		"definitions":{"a/b":{"maximum":5}}}`, `3`, `6`, `., byte 0: maximum: 6 is more than 5`},
	{`{"$ref":"#n","maximum":1,"$defs":{"a":{"$anchor":"n","maximum":5}}}`, `1`, `3`, `., byte 0: maximum: 3 is more than 1`},
	{`{"$ref":"list","$defs":{"own":{"$dynamicAnchor":"T","type":"null"},
		"list":{"$id":"list","items":{"$dynamicRef":"#T"},"$defs":{"any":{"$dynamicAnchor":"T"}}}}}`, `[null]`, `[1]`,
		`.[0], byte 1: type: 1 is not null`},
}

func TestAViolationNamesItsValueByteAndRule(t *testing.T) {
	for _, c := range ruleCases {
		schema := mustLoad(t, c.schema)
		if got := check(schema, c.good); got != "" {
			t.Errorf("%s refuses %s: %s", c.schema, c.good, got)
		}
		if got := check(schema, c.bad); got != c.want {
			t.Errorf("%s on %s:\n got %s\nwant %s", c.schema, c.bad, got, c.want)
		}
	}
}

func TestReferencesAreFilesWhateverTheIDs(t *testing.T) {
	schema, err := load(map[string]string{
		"schema.json":      `{"$id":"https://shop.invalid/order","items":[{"$ref":"parts/money.json#/cents"},{"$ref":"/city"}]}`,
		"parts/money.json": `{"cents":{"$ref":"whole.json"}}`,
		"parts/whole.json": `{"type":"integer"}`,
		"city.json":        `{"$id":"https://shop.invalid/city","type":"string"}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := check(schema, `[0.5,1]`), `.[0], byte 1: type: 0.5 is not integer (and 1 more)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAWrongSchemaNamesItsLine(t *testing.T) {
	for schema, want := range map[string]string{
		"{\n\"type\":\"text\"}":                            "schema.json: line 2: .type: it must be one of null, ",
		"{\"properties\":{\n\"a\":{\n\"required\":true}}}": "line 3: .properties.a.required: it must be an array of names",
		"{\n\"items\":3}":                                  "line 2: .items: it must be a schema",
		"{\n\"type\":\n}":                                  "line 3",
		`{"multipleOf":0}`:                                 "it must be above 0",
		`{"minItems":-1}`:                                  "it must be a whole number",
		`{"pattern":"(?=a)"}`:                              "without look-around",
		`{"$ref":"#/$defs/gone"}`:                          `line 1: ."$ref": there is nothing at #/$defs/gone`,
		`{"$ref":"https://shop.invalid/a.json"}`:           "is not fetched: save it beside the schema as a.json",
		`{"$ref":"https://shop.invalid/schema.json"}`:      "is not fetched",
	} {
		if _, err := load(map[string]string{"schema.json": schema}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", schema, err, want)
		}
	}
}

func TestEndlessWorkIsRefused(t *testing.T) {
	for schema, document := range map[string]string{
		`{"minimum":0}`: `1e999999999`,
		`{"$ref":"#"}`:  `1`,
		`{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`: strings.Repeat("[", 60) + strings.Repeat("]", 60),
	} {
		if err := checked(mustLoad(t, schema), document); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %v", schema, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, c := range ruleCases {
		f.Add(c.schema, c.bad)
	}
	f.Fuzz(func(t *testing.T, text, document string) {
		schema, err := load(map[string]string{"schema.json": text})
		if err != nil || !jsondoc.Valid([]byte(document)) {
			return
		}
		if first, again := check(schema, document), check(schema, document); first != again || strings.Contains(first, "\n") {
			t.Errorf("got %q, and then %q", first, again)
		}
	})
}
