package jsonschema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"qdesk/codec/jsondoc"
)

// rules are one schema object. What it does not have is zero.
type rules struct {
	resource *resource
	never    bool

	ref, dynamicRef *rules
	// dynamicName is the anchor by which an outer resource may replace dynamicRef.
	dynamicName string

	types                     []string
	choices                   []choice
	bounds                    []bound
	length, elements, members span
	pattern                   *regexp.Regexp

	prefix                            []*rules
	items, contains, unevaluatedItems *rules
	contained                         span
	unique                            bool

	required                                         []string
	properties, dependentRules                       []named
	patterns                                         []patterned
	dependentNames                                   []dependency
	additional, propertyNames, unevaluatedProperties *rules

	allOf, anyOf, oneOf             []*rules
	not, condition, then, otherwise *rules
}

// choice is an enum or a const.
type choice struct {
	keyword    string
	written    any
	identities map[string]bool
}

type bound struct {
	keyword string
	written json.Number
	limit   *big.Rat
}

// span is the least and the most of a count, and the noun of their keywords, such as Items.
type span struct {
	noun        string
	least, most int
}

type named struct {
	name string
	*rules
}

type patterned struct {
	names *regexp.Regexp
	*rules
}

type dependency struct {
	name  string
	needs []string
}

// since has the keywords that an earlier draft ignores.
var since = map[string]draft{
	"$id": draft6, "const": draft6, "contains": draft6, "propertyNames": draft6, "if": draft7,
	"$anchor": draft2019, "$recursiveRef": draft2019, "dependentRequired": draft2019, "dependentSchemas": draft2019,
	"minContains": draft2019, "maxContains": draft2019, "unevaluatedItems": draft2019, "unevaluatedProperties": draft2019,
	"prefixItems": draft2020, "$dynamicRef": draft2020, "$dynamicAnchor": draft2020,
}

var typeNames = []string{"null", "boolean", "integer", "number", "string", "array", "object"}

// keywords reads one schema object. The first that is wrong becomes the loader's error.
type keywords struct {
	*loader
	place
	in *resource
}

func (l *loader) compile(p place, in *resource) *rules {
	key := p.file.path + "\x00" + p.path.String()
	if known := l.compiled[key]; known != nil {
		return known
	}
	r, k := &rules{resource: in, never: p.value == false}, keywords{l, p, in}
	l.compiled[key] = r
	switch p.value.(type) {
	case bool, map[string]any:
	default:
		k.refuse(p, "a schema: an object, true or false")
	}
	k.identify(r)
	k.named("definitions")
	k.named("$defs")
	k.refer("$ref", func(target *rules, _ string) { r.ref = target })
	if k.isOnlyRef() {
		k.value = nil
	}
	k.refer("$recursiveRef", func(target *rules, _ string) { r.referDynamically(target, "") })
	k.refer("$dynamicRef", r.referDynamically)
	k.readScalars(r)
	k.readArrays(r)
	k.readObjects(r)
	r.allOf, r.anyOf, r.oneOf = k.list("allOf"), k.list("anyOf"), k.list("oneOf")
	r.not, r.condition, r.then, r.otherwise = k.one("not"), k.one("if"), k.one("then"), k.one("else")
	l.tracks = l.tracks || r.unevaluatedItems != nil || r.unevaluatedProperties != nil
	return r
}

func (r *rules) referDynamically(target *rules, name string) {
	r.dynamicRef, r.dynamicName = target, name
}

// isOnlyRef reports whether the draft ignores all beside a $ref that is there.
func (k *keywords) isOnlyRef() bool {
	_, refers := k.get("$ref")
	return refers && k.in.draft <= draft7
}

func (k *keywords) identify(r *rules) {
	dialect, _ := typed[string](k, "$schema", "an address")
	for name, d := range drafts {
		if k.path == nil && strings.Contains(dialect, name) {
			k.in.draft = d
		}
	}
	keyword := "$id"
	if k.in.draft == draft4 {
		keyword = "id"
	}
	if id := k.uri(keyword); id != nil && (k.path == nil || !k.isOnlyRef()) {
		if withoutFragment(id).String() != "" {
			k.in = newResource(k.place, withoutFragment(k.in.uri.ResolveReference(id)), k.in.draft)
			r.resource, k.resources[k.in.uri.String()] = k.in, k.in
		}
		if id.Fragment != "" {
			k.in.anchors[id.Fragment] = r
		}
	}
	if name, has := typed[string](k, "$anchor", "a name"); has {
		k.in.anchors[name] = r
	}
	if name, has := typed[string](k, "$dynamicAnchor", "a name"); has {
		k.in.anchors[name], k.in.dynamic[name] = r, r
	}
	if p, _ := k.get("$recursiveAnchor"); p.value == true {
		k.in.dynamic[""] = r
	}
}

func (k *keywords) readScalars(r *rules) {
	if p, has := k.get("type"); has {
		if name, isOne := p.value.(string); isOne {
			p.value = []any{name}
		}
		r.types = k.names(p)
		if slices.ContainsFunc(r.types, func(name string) bool { return !slices.Contains(typeNames, name) }) {
			k.refuse(p, "one of "+strings.Join(typeNames, ", "))
		}
	}
	if values, has := typed[[]any](k, "enum", "an array"); has {
		r.choices = append(r.choices, newChoice("enum", values, values))
	}
	if p, has := k.get("const"); has {
		r.choices = append(r.choices, newChoice("const", p.value, []any{p.value}))
	}
	k.readBounds(r, "minimum", "exclusiveMinimum")
	k.readBounds(r, "maximum", "exclusiveMaximum")
	if factor, has := k.bound("multipleOf"); has {
		if r.bounds = append(r.bounds, factor); factor.limit.Sign() <= 0 {
			k.refuse(k.at(factor.keyword, nil), "above 0")
		}
	}
	r.length = k.span("Length", 0)
	if pattern, has := typed[string](k, "pattern", "a string"); has {
		r.pattern = k.regexp(k.at("pattern", nil), pattern)
	}
}

func newChoice(keyword string, written any, values []any) choice {
	identities := map[string]bool{}
	for _, value := range values {
		identities[identity(value)] = true
	}
	return choice{keyword, written, identities}
}

// readBounds also knows draft 4, where the exclusive keyword is true or false.
func (k *keywords) readBounds(r *rules, inclusive, exclusive string) {
	flag, _ := k.get(exclusive)
	if b, has := k.bound(inclusive); has {
		if flag.value == true {
			b.keyword = exclusive
		}
		r.bounds = append(r.bounds, b)
	}
	if _, isFlag := flag.value.(bool); isFlag {
		return
	}
	if b, has := k.bound(exclusive); has {
		r.bounds = append(r.bounds, b)
	}
}

func (k *keywords) readArrays(r *rules) {
	items, _ := k.get("items")
	if _, isTuple := items.value.([]any); isTuple {
		r.prefix, r.items = k.list("items"), k.one("additionalItems")
	} else {
		r.prefix, r.items = k.list("prefixItems"), k.one("items")
	}
	r.elements, r.contained = k.span("Items", 0), k.span("Contains", 1)
	r.contains, r.unevaluatedItems = k.one("contains"), k.one("unevaluatedItems")
	r.unique, _ = typed[bool](k, "uniqueItems", "true or false")
}

func (k *keywords) readObjects(r *rules) {
	if p, has := k.get("required"); has {
		r.required = k.names(p)
	}
	r.members, r.properties = k.span("Properties", 0), k.named("properties")
	for _, p := range k.members("patternProperties") {
		r.patterns = append(r.patterns, patterned{k.regexp(p, p.path.name), k.compile(p, k.in)})
	}
	for _, p := range slices.Concat(k.members("dependencies"), k.members("dependentRequired"), k.members("dependentSchemas")) {
		if _, isList := p.value.([]any); isList {
			r.dependentNames = append(r.dependentNames, dependency{p.path.name, k.names(p)})
		} else {
			r.dependentRules = append(r.dependentRules, named{p.path.name, k.compile(p, k.in)})
		}
	}
	r.additional, r.propertyNames = k.one("additionalProperties"), k.one("propertyNames")
	r.unevaluatedProperties = k.one("unevaluatedProperties")
}

func (k *keywords) refuse(p place, needed string) {
	if k.err == nil {
		k.err = p.errorf("it must be %s", needed)
	}
}

func (k *keywords) get(keyword string) (place, bool) {
	object, _ := k.value.(map[string]any)
	value, has := object[keyword]
	if !has || k.in.draft < since[keyword] {
		return place{}, false
	}
	return k.at(keyword, value), true
}

func typed[T any](k *keywords, keyword, needed string) (T, bool) {
	p, has := k.get(keyword)
	value, isRight := p.value.(T)
	if has && !isRight {
		k.refuse(p, needed)
	}
	return value, isRight
}

func (k *keywords) one(keyword string) *rules {
	if p, has := k.get(keyword); has {
		return k.compile(p, k.in)
	}
	return nil
}

func (k *keywords) list(keyword string) (all []*rules) {
	values, _ := typed[[]any](k, keyword, "an array of schemas")
	for i, value := range values {
		all = append(all, k.compile(place{k.file, k.path.to(keyword).toElement(i), value}, k.in))
	}
	return all
}

// members are in order of name.
func (k *keywords) members(keyword string) (all []place) {
	object, _ := typed[map[string]any](k, keyword, "an object")
	for _, name := range slices.Sorted(maps.Keys(object)) {
		all = append(all, k.at(keyword, nil).at(name, object[name]))
	}
	return all
}

func (k *keywords) named(keyword string) (all []named) {
	for _, p := range k.members(keyword) {
		all = append(all, named{p.path.name, k.compile(p, k.in)})
	}
	return all
}

func (k *keywords) names(p place) (names []string) {
	values, isList := p.value.([]any)
	for _, value := range values {
		if name, isName := value.(string); isName {
			names = append(names, name)
		}
	}
	if !isList || len(names) < len(values) {
		k.refuse(p, "an array of names")
	}
	return names
}

func (k *keywords) bound(keyword string) (bound, bool) {
	number, has := typed[json.Number](k, keyword, "a number")
	if !has {
		return bound{}, false
	}
	limit := jsondoc.Exact(number)
	if limit == nil {
		k.refuse(k.at(keyword, nil), fmt.Sprintf("a number of at most %d digits", jsondoc.MaxDigits))
	}
	return bound{keyword, number, limit}, limit != nil
}

func (k *keywords) span(noun string, least int) span {
	count := func(keyword string, otherwise int) int {
		b, has := k.bound(keyword)
		if has && (!b.limit.IsInt() || b.limit.Sign() < 0) {
			k.refuse(k.at(keyword, nil), "a whole number, 0 or more")
		}
		if !has || !b.limit.Num().IsInt64() {
			return otherwise
		}
		return int(min(b.limit.Num().Int64(), math.MaxInt))
	}
	return span{noun, count("min"+noun, least), count("max"+noun, math.MaxInt)}
}

func (k *keywords) uri(keyword string) *url.URL {
	text, has := typed[string](k, keyword, "an address")
	if !has {
		return nil
	}
	uri, err := url.Parse(text)
	if err != nil {
		k.refuse(k.at(keyword, nil), "an address")
	}
	return uri
}

func (k *keywords) refer(keyword string, set func(target *rules, fragment string)) {
	if ref := k.uri(keyword); ref != nil {
		p, _ := k.get(keyword)
		k.waiting = append(k.waiting, reference{p, k.in, ref, func(target *rules) { set(target, ref.Fragment) }})
	}
}

// regexp respells JavaScript's \u00e9, which is all that differs in the patterns that Go can run.
func (k *keywords) regexp(p place, pattern string) *regexp.Regexp {
	pieces := strings.Split(pattern, `\\`)
	for i, piece := range pieces {
		if strings.Contains(piece, `\u`) {
			pieces[i] = regexp.MustCompile(`\\u(?:([[:xdigit:]]{4})|\{([[:xdigit:]]+)\})`).ReplaceAllString(piece, `\x{$1$2}`)
		}
	}
	compiled, err := regexp.Compile(strings.Join(pieces, `\\`))
	if err != nil {
		k.err = cmp.Or(k.err, p.errorf("%w (patterns are RE2, without look-around and back-references)", err))
	}
	return compiled
}
