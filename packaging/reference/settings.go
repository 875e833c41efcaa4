package main

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
)

const settingsIntroduction = "Every key of the settings file. `NAME` is a name of your choice, and `[]` an item of a list. " +
	"A secret also has the forms `_env`, `_file` and `_command`.\n\n" +
	"A default that is not shown is empty, or depends on other keys: see the page of the system, or [nodes](../nodes.md)."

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
	section := func(title, prefix string, value reflect.Value) {
		p.block("## " + title)
		p.table([]string{"Key", "Type", "Default", "Notes"}, comments.keysUnder(prefix, value))
	}
	section("General", "", reflect.ValueOf(defaults))
	section("Every context", "contexts.NAME", reflect.ValueOf(config.Context{}))
	for _, driver := range drivers {
		section("Contexts of type "+driver.Type, "contexts.NAME", reflect.ValueOf(driver.NewSettings()))
	}
	return p, nil
}

// keysUnder returns a row for each key that the value holds, however deep.
func (c fieldComments) keysUnder(prefix string, value reflect.Value) [][]string {
	value = withDefaults(value)
	switch {
	case typeName(value.Type()) != section:
		return nil
	case value.Kind() == reflect.Map:
		return c.keysUnder(prefix+".NAME", reflect.Zero(value.Type().Elem()))
	case value.Kind() == reflect.Slice:
		return c.keysUnder(prefix+"[]", reflect.Zero(value.Type().Elem()))
	}
	var rows [][]string
	for field, held := range value.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			rows = append(rows, c.keysUnder(prefix, held)...)
		case name != "" && name != "-":
			key := strings.TrimPrefix(prefix+"."+name, ".")
			rows = append(rows, []string{code(key), typeName(field.Type), code(defaultOf(held)), c.of(value.Type(), field.Name)})
			rows = append(rows, c.keysUnder(key, held)...)
		}
	}
	return rows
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
	if value.IsZero() || typeName(value.Type()) == section {
		return ""
	}
	return fmt.Sprint(reflect.Indirect(value).Interface())
}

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
