package main

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
)

const settingsIntroduction = "Every key of the settings file. `NAME` is a name of your choice, and `[]` an item of a list. " +
	"A secret also has the forms `_env`, `_file` and `_command`.\n\n" +
	"[Nodes](../nodes.md) and the page of each system say which keys go together."

// defaultMark starts the last line of a field's comment, for a default that no value holds.
const defaultMark = "\nDefault: "

func settingsPage(drivers []backend.Driver) (*page, error) {
	defaults, err := config.Parse(strings.NewReader(""), config.Paths{}, drivers)
	if err != nil {
		return nil, err
	}
	comments, err := readFieldComments()
	if err != nil {
		return nil, err
	}
	p := newPage("Settings", settingsIntroduction)
	var undescribed []string
	section := func(title, prefix string, value reflect.Value) {
		var rows [][]string
		for _, key := range comments.keysUnder(prefix, value) {
			rows = append(rows, []string{code(key.name), key.typeName, key.byDefault, key.meaning})
			if key.meaning == "" {
				undescribed = append(undescribed, key.name)
			}
		}
		p.block("## " + title)
		p.table([]string{"Key", "Type", "Default", "Meaning"}, rows)
	}
	section("General", "", reflect.ValueOf(defaults))
	section("Every context", "contexts.NAME", reflect.ValueOf(config.Context{}))
	for _, driver := range drivers {
		section("Contexts of type "+driver.Type, "contexts.NAME", reflect.ValueOf(driver.NewSettings()))
	}
	if len(undescribed) > 0 {
		return nil, fmt.Errorf("the fields of these keys need a doc comment: %s", strings.Join(undescribed, ", "))
	}
	return p, nil
}

// settingsKey is one row of the page, in Markdown but for its name.
type settingsKey struct{ name, typeName, byDefault, meaning string }

// keysUnder returns each key that the value holds, however deep.
func (c fieldComments) keysUnder(prefix string, value reflect.Value) []settingsKey {
	value = withDefaults(value)
	switch {
	case typeName(value.Type()) != section:
		return nil
	case value.Kind() == reflect.Map:
		return c.keysUnder(prefix+".NAME", reflect.Zero(value.Type().Elem()))
	case value.Kind() == reflect.Slice:
		return c.keysUnder(prefix+"[]", reflect.Zero(value.Type().Elem()))
	}
	var keys []settingsKey
	for field, held := range value.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			keys = append(keys, c.keysUnder(prefix, held)...)
		case name != "" && name != "-":
			key := strings.TrimPrefix(prefix+"."+name, ".")
			meaning, stated, _ := strings.Cut(c.of(value.Type(), field.Name), defaultMark)
			keys = append(keys, settingsKey{key, typeName(field.Type), cmp.Or(code(defaultOf(held)), stated), meaning})
			keys = append(keys, c.keysUnder(key, held)...)
		}
	}
	return keys
}

// withDefaults follows a pointer, and has a type that knows its defaults fill them in.
func withDefaults(value reflect.Value) reflect.Value {
	if value.Kind() == reflect.Pointer && value.IsNil() {
		value = reflect.Zero(value.Type().Elem())
	}
	value = reflect.Indirect(value)
	for _, name := range []string{"OrDefaults", "WithDefaults"} {
		if fill := value.MethodByName(name); fill.IsValid() {
			return fill.Call(nil)[0]
		}
	}
	return value
}

func defaultOf(value reflect.Value) string {
	if value.IsZero() && value.Kind() != reflect.Bool || typeName(value.Type()) == section {
		return ""
	}
	return zeroUnits.ReplaceAllString(fmt.Sprint(reflect.Indirect(value).Interface()), "$1$2")
}

// zeroUnits finds the end of a duration such as 8h0m0s or 2m0s.
var zeroUnits = regexp.MustCompile(`(h)0m0s$|(m)0s$`)

// section is the type of a key that holds other keys.
const section = "section"

var namedTypes = map[reflect.Type]string{
	reflect.TypeFor[time.Duration]():  "duration",
	reflect.TypeFor[backend.Path]():   "path",
	reflect.TypeFor[backend.Secret](): "secret",
}

func typeName(t reflect.Type) string {
	switch kind := t.Kind(); {
	case namedTypes[t] != "":
		return namedTypes[t]
	case kind == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text"
	case kind == reflect.Pointer:
		return typeName(t.Elem())
	case kind == reflect.Struct, (kind == reflect.Slice || kind == reflect.Map) && typeName(t.Elem()) == section:
		return section
	case kind == reflect.Slice:
		return "list of " + typeName(t.Elem())
	case kind == reflect.Map:
		return "names with " + typeName(t.Elem())
	case kind == reflect.Bool:
		return "true or false"
	}
	return "number"
}
