package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/codec/spelling"
)

// slot is where one key's value goes.
type slot struct {
	value reflect.Value
	// secret is the name of the secret that this key is one spelling of.
	secret string
	// isSafety is set by the tag `safety:"true"`; see [decoder.checkSafety].
	isSafety bool
}

// decodeStructs fills one or more structs from the keys of one mapping, then lets each check itself.
func (d *decoder) decodeStructs(parent entry, entries []entry, targets ...reflect.Value) error {
	slots := map[string]slot{}
	for _, target := range targets {
		addSlots(slots, target)
	}
	spelledAs := map[string]string{}
	for i, e := range entries {
		slot, known := slots[e.key]
		// Inside braces a comma ends a value, so the rest of a secret looks like a key.
		if !known && i > 0 && slots[entries[i-1].key].secret != "" && isNull(e.value) {
			return d.errorAt(e.at, "put quotes around the value of %s", entries[i-1].key)
		}
		if !known {
			return d.unknownKey(e, slices.Sorted(maps.Keys(slots)))
		}
		if slot.secret != "" {
			if other := spelledAs[slot.secret]; other != "" {
				return d.errorAt(e.at, "give only one of %s and %s", other, e.key)
			}
			spelledAs[slot.secret] = e.key
		}
		if err := d.decode(e, slot.value); err != nil {
			return err
		}
		if slot.secret != "" && e.key == slot.secret+"_env" {
			backend.MarkSecretVariable(slot.value.String())
		}
		if slot.isSafety {
			if err := d.checkSafety(e, slot.value); err != nil {
				return err
			}
		}
	}
	for _, target := range targets {
		if placed, ok := target.Addr().Interface().(interface{ setPlace(Place) }); ok {
			placed.setPlace(d.placeOf(parent.at))
		}
		if settings, ok := target.Addr().Interface().(validator); ok {
			if err := settings.Validate(); err != nil {
				located, inner := d.errorAt(parent.at, "%s: %w", parent.key, err), backend.Describe(err)
				located.Code, located.Hint = inner.Code, inner.Hint
				return located
			}
		}
	}
	return nil
}

func addSlots(slots map[string]slot, target reflect.Value) {
	for i := range target.NumField() {
		field, tag := target.Field(i), target.Type().Field(i).Tag
		key, option, _ := strings.Cut(tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			addSlots(slots, field)
		case key == "" || key == "-":
		case field.Type() == reflect.TypeFor[backend.Secret]():
			for suffix, name := range map[string]string{"": "Literal", "_env": "Env", "_file": "File", "_command": "Command"} {
				slots[key+suffix] = slot{value: field.FieldByName(name), secret: key}
			}
		default:
			slots[key] = slot{value: field, isSafety: tag.Get("safety") == "true"}
		}
	}
}

func (d *decoder) unknownKey(e entry, known []string) error {
	return d.errorAt(e.at, "unknown key %q; the nearest known key is %q", e.key, spelling.Nearest(e.key, known)).
		WithHint("the keys here are: %s", strings.Join(known, ", "))
}
