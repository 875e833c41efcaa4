package jsonschema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"qdesk/codec/jsondoc"
)

const (
	// MaxSteps is how often rules may be applied to one document. Choices inside choices multiply.
	MaxSteps = 5 * jsondoc.MaxValues
	// maxNesting counts the rules that are being applied at once, which is past all bounds where they form a ring.
	maxNesting = 5000
)

// ErrLimit is in the error for a document that was not checked to its end.
var ErrLimit = errors.New("it cannot be checked within the limit")

// Check describes the first value that breaks a rule, and counts the others. The value is the document, decoded.
// Offsets count from start, which is where the document is in its body.
func (s *Schema) Check(value any, document []byte, start int) error {
	run := run{tracks: s.tracks}
	found := findings{run: &run, counting: true}
	found.apply(s.root, value, nil)
	if run.err != nil || found.count == 0 {
		return run.err
	}
	first, more := found.first, ""
	if found.count > 1 {
		more = fmt.Sprintf(" (and %d more)", found.count-1)
	}
	offset := start + first.path.offsetIn(document)
	return fmt.Errorf("%.200s, byte %d: %s: %s%s", first.path, offset, first.keyword, first.why(), more)
}

type run struct {
	tracks bool
	steps  int
	// scope has the resource of each of the rules that are being applied, outermost first.
	scope []*resource
	err   error
}

type violation struct {
	path    *step
	keyword string
	// why is put off, since most violations only rule out a choice.
	why func() string
}

// findings are the violations of one attempt. Unless it is counting, it ends at the first.
type findings struct {
	*run
	counting bool
	count    int
	first    violation
}

// seen has the members or elements of a value that some rule has looked at. It is nil if no rule asks.
type seen map[step]bool

func (s seen) add(at *step) {
	if s != nil {
		s[*at] = true
	}
}

func (f *findings) fail(at *step, keyword, format string, args ...any) {
	if f.count++; f.count == 1 {
		f.first = violation{at, keyword, func() string { return fmt.Sprintf(format, args...) }}
	}
}

func (f *findings) done() bool { return f.err != nil || f.count > 0 && !f.counting }

// brief is a value as an error quotes it.
type brief struct{ value any }

func (b brief) String() string {
	const most = 80
	text := string(jsondoc.Marshal(b.value))
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// try applies rules that may fail. What they looked at counts only if they hold.
func (f *findings) try(r *rules, value any, at *step, looked seen) findings {
	trial := findings{run: f.run}
	if own := trial.apply(r, value, at); trial.count == 0 && looked != nil {
		maps.Copy(looked, own)
	}
	return trial
}

func (f *findings) apply(r *rules, value any, at *step) (looked seen) {
	f.steps++
	switch {
	case r == nil || f.done():
		return nil
	case f.steps > MaxSteps:
		f.err = fmt.Errorf("%w of %d steps", ErrLimit, MaxSteps)
		return nil
	case len(f.scope) >= maxNesting:
		f.err = fmt.Errorf("%w of %d rules inside one another; a $ref may lead back to itself", ErrLimit, maxNesting)
		return nil
	case r.never:
		f.fail(at, "false", "the schema allows nothing here")
		return nil
	}
	if f.tracks {
		looked = seen{}
	}
	f.scope = append(f.scope, r.resource)
	f.checkAny(r, value, at)
	switch value := value.(type) {
	case json.Number:
		f.checkNumber(r, value, at)
	case string:
		f.checkCount(r.length, utf8.RuneCountInString(value), at)
		if r.pattern != nil && !r.pattern.MatchString(value) {
			f.fail(at, "pattern", "%s does not match %s", brief{value}, brief{r.pattern.String()})
		}
	case []any:
		f.checkArray(r, value, at, looked)
	case map[string]any:
		f.checkObject(r, value, at, looked)
	}
	f.checkInPlace(r, value, at, looked)
	f.checkUnevaluated(r, value, at, looked)
	f.scope = f.scope[:len(f.scope)-1]
	return looked
}

func (f *findings) checkAny(r *rules, value any, at *step) {
	if got := typeOf(value); r.types != nil && !slices.Contains(r.types, got) && !f.isWantedInteger(r, value) {
		f.fail(at, "type", "%s is not %s", brief{value}, strings.Join(r.types, " or "))
	}
	for _, c := range r.choices {
		if !c.identities[identity(value)] {
			f.fail(at, c.keyword, "%s is not allowed, only %s", brief{value}, brief{c.written})
		}
	}
}

func (f *findings) isWantedInteger(r *rules, value any) bool {
	number, isNumber := value.(json.Number)
	return isNumber && slices.Contains(r.types, "integer") && (isPlainInteger(number) || f.exact(number).IsInt())
}

func (f *findings) exact(number json.Number) *big.Rat {
	if value := jsondoc.Exact(number); value != nil {
		return value
	}
	f.err = fmt.Errorf("%w of %d digits to a number", ErrLimit, jsondoc.MaxDigits)
	return new(big.Rat)
}

func (f *findings) checkNumber(r *rules, number json.Number, at *step) {
	if r.bounds == nil {
		return
	}
	value := f.exact(number)
	for _, b := range r.bounds {
		var fault string
		switch order := value.Cmp(b.limit); {
		case b.keyword == "minimum" && order < 0:
			fault = "less than"
		case b.keyword == "maximum" && order > 0:
			fault = "more than"
		case b.keyword == "exclusiveMinimum" && order <= 0:
			fault = "not more than"
		case b.keyword == "exclusiveMaximum" && order >= 0:
			fault = "not less than"
		case b.keyword == "multipleOf" && !new(big.Rat).Quo(value, b.limit).IsInt():
			fault = "not a multiple of"
		default:
			continue
		}
		f.fail(at, b.keyword, "%s is %s %s", brief{number}, fault, b.written)
	}
}

func (f *findings) checkCount(s span, count int, at *step) {
	if count < s.least {
		f.fail(at, "min"+s.noun, "it has %d, and needs %d", count, s.least)
	} else if count > s.most {
		f.fail(at, "max"+s.noun, "it has %d, and may have %d", count, s.most)
	}
}

func (f *findings) checkArray(r *rules, list []any, at *step, looked seen) {
	f.checkCount(r.elements, len(list), at)
	contained, earlier := 0, map[string]int{}
	for i := 0; i < len(list) && !f.done(); i++ {
		here, own := at.toElement(i), r.items
		if i < len(r.prefix) {
			own = r.prefix[i]
		}
		f.checkPart("items", own, list[i], here, looked)
		if r.contains != nil && f.try(r.contains, list[i], here, nil).count == 0 {
			if contained++; r.resource.draft >= draft2020 {
				looked.add(here)
			}
		}
		if r.unique {
			id := identity(list[i])
			if twin, repeats := earlier[id]; repeats {
				f.fail(here, "uniqueItems", "it is the same as element %d", twin)
			}
			earlier[id] = i
		}
	}
	if r.contains != nil {
		f.checkCount(r.contained, contained, at)
	}
}

func (f *findings) checkPart(keyword string, r *rules, value any, at *step, looked seen) {
	switch {
	case r == nil:
		return
	case r.never:
		f.fail(at, keyword, "it is not allowed")
	default:
		f.apply(r, value, at)
	}
	looked.add(at)
}

func (f *findings) checkObject(r *rules, object map[string]any, at *step, looked seen) {
	f.checkCount(r.members, len(object), at)
	has := func(name string) bool { _, has := object[name]; return has }
	for _, name := range r.required {
		if !has(name) {
			f.fail(at, "required", "%q is missing", name)
		}
	}
	for _, d := range r.dependentNames {
		for _, name := range d.needs {
			if has(d.name) && !has(name) {
				f.fail(at, "dependentRequired", "%q is missing, which %q needs", name, d.name)
			}
		}
	}
	// A constant often tells the choices apart, and then spares the walk through all else.
	for _, constants := range []bool{true, false} {
		for _, p := range r.properties {
			if (p.choices != nil) == constants && has(p.name) {
				f.checkPart("properties", p.rules, object[p.name], at.to(p.name), looked)
			}
		}
	}
	for _, d := range r.dependentRules {
		if has(d.name) {
			maps.Copy(looked, f.apply(d.rules, object, at))
		}
	}
	if !f.done() && (r.patterns != nil || r.additional != nil || r.propertyNames != nil) {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			f.checkByName(r, object[name], at.to(name), looked)
		}
	}
}

func (f *findings) checkByName(r *rules, value any, at *step, looked seen) {
	if r.propertyNames != nil {
		if trial := f.try(r.propertyNames, at.name, at, nil); trial.count > 0 {
			f.fail(at, "propertyNames", "%s", trial.first.why())
		}
	}
	_, known := slices.BinarySearchFunc(r.properties, at.name, func(p named, name string) int {
		return cmp.Compare(p.name, name)
	})
	for _, p := range r.patterns {
		if p.names.MatchString(at.name) {
			known = true
			f.checkPart("patternProperties", p.rules, value, at, looked)
		}
	}
	if !known {
		f.checkPart("additionalProperties", r.additional, value, at, looked)
	}
}

// checkInPlace applies the rules that hold other rules for the same value.
func (f *findings) checkInPlace(r *rules, value any, at *step, looked seen) {
	also := func(other *rules) {
		if other != nil {
			maps.Copy(looked, f.apply(other, value, at))
		}
	}
	also(r.ref)
	also(f.dynamicTarget(r))
	for _, part := range r.allOf {
		also(part)
	}
	f.checkChoices("anyOf", r.anyOf, value, at, looked)
	f.checkChoices("oneOf", r.oneOf, value, at, looked)
	if r.not != nil && !f.done() && f.try(r.not, value, at, nil).count == 0 {
		f.fail(at, "not", "%s is ruled out", brief{value})
	}
	switch {
	case r.condition == nil || f.done():
	case f.try(r.condition, value, at, looked).count == 0:
		also(r.then)
	default:
		also(r.otherwise)
	}
}

func (f *findings) dynamicTarget(r *rules) *rules {
	if r.dynamicRef != nil && r.dynamicRef.resource.dynamic[r.dynamicName] == r.dynamicRef {
		for _, outer := range f.scope {
			if target := outer.dynamic[r.dynamicName]; target != nil {
				return target
			}
		}
	}
	return r.dynamicRef
}

// checkChoices reports the fault of the choice that was meant, where all the others are plainly for something else.
func (f *findings) checkChoices(keyword string, choices []*rules, value any, at *step, looked seen) {
	if choices == nil || f.done() {
		return
	}
	var fitting []int
	var near []violation
	for i, choice := range choices {
		switch trial := f.try(choice, value, at, looked); {
		case trial.count == 0 && keyword == "anyOf" && !f.tracks:
			return
		case trial.count == 0:
			fitting = append(fitting, i)
		case !trial.first.rulesOut(at):
			near = append(near, trial.first)
		}
	}
	switch {
	case len(fitting) > 1 && keyword == "oneOf":
		f.fail(at, keyword, "it fits both choice %d and choice %d", fitting[0]+1, fitting[1]+1)
	case len(fitting) > 0:
	case len(near) == 1:
		if f.count++; f.count == 1 {
			f.first = near[0]
		}
	default:
		f.fail(at, keyword, "%s fits none of the %d choices", brief{value}, len(choices))
	}
}

// rulesOut reports whether the violation is of a value's type, or of a constant in it.
func (v violation) rulesOut(at *step) bool {
	isConstant := v.keyword == "const" || v.keyword == "enum"
	return v.path == at && v.keyword == "type" || isConstant && v.path != at && v.path.parent == at
}

func (f *findings) checkUnevaluated(r *rules, value any, at *step, looked seen) {
	if list, isList := value.([]any); isList && r.unevaluatedItems != nil {
		for i, element := range list {
			if here := at.toElement(i); !looked[*here] {
				f.checkPart("unevaluatedItems", r.unevaluatedItems, element, here, looked)
			}
		}
	}
	if object, isObject := value.(map[string]any); isObject && r.unevaluatedProperties != nil {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if here := at.to(name); !looked[*here] {
				f.checkPart("unevaluatedProperties", r.unevaluatedProperties, object[name], here, looked)
			}
		}
	}
}
