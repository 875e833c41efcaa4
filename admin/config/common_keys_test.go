package config

import (
	"testing"

	"qdesk/backend/all"
)

func TestEveryCommonKeyIsASettingsKey(t *testing.T) {
	drivers := all.Drivers()
	kinds := map[string]KeyKind{}
	for _, driver := range drivers {
		for _, key := range driver.CommonKeys {
			kind := KindOfKey(drivers, driver.Type, key.Name)
			if kind == UnknownKey {
				t.Errorf("%s has no key %s", driver.Type, key.Name)
			}
			if other, shared := kinds[key.Name]; shared && other != kind {
				t.Errorf("%s is one flag, and of another kind for %s", key.Name, driver.Type)
			}
			kinds[key.Name] = kind
		}
	}
	for key, want := range map[string]KeyKind{
		"key_repository": PathKey, "password_file": PathKey, "password_env": VariableKey, "user": PlainKey, "colour_file": UnknownKey,
	} {
		if got := KindOfKey(drivers, "ibmmq", key); got != want {
			t.Errorf("%s is of kind %d, want %d", key, got, want)
		}
	}
}
