package config_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/rv"
)

func planOn(t *testing.T, content, network string) (string, *config.Addition, error) {
	t.Helper()
	settings := &config.Settings{Paths: config.InHome(t.TempDir()), Drivers: []backend.Driver{rv.Driver}}
	if err := os.WriteFile(settings.Paths.Settings, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	addition, err := settings.PlanAddition(config.NewContext{Name: "new", Type: "rv", Keys: []config.Key{{Name: "network", Value: network}}})
	return settings.Paths.Settings, addition, err
}

func TestAnAdditionKeepsTheRestOfTheFile(t *testing.T) {
	const added = "  new:\n    type: rv\n    network: lan0\n"
	for before, want := range map[string]string{
		"":                             "contexts:\n" + added,
		"version: 1 # mine":            "version: 1 # mine\ncontexts:\n" + added,
		"contexts: {} # none yet\n":    "contexts: # none yet\n" + added,
		"contexts:\n  old: {type: rv}": "contexts:\n  old: {type: rv}\n" + added,
		"contexts:\n# a\n  old:\n    type: rv\n    # b\n\n# c\nversion: 1\n": "contexts:\n# a\n  old:\n    type: rv\n    # b\n" + added + "\n# c\nversion: 1\n",
		"\ufeffcontexts:\r\n    old: {type: rv}\r\n":                         "\ufeffcontexts:\r\n    old: {type: rv}\r\n    new:\r\n        type: rv\r\n        network: lan0\r\n",
	} {
		path, addition, err := planOn(t, before, "lan0")
		if err != nil {
			t.Fatalf("%q: %v", before, err)
		}
		if err := os.Chmod(path, 0o640); err != nil {
			t.Fatal(err)
		}
		if err := addition.Write(); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o640 {
			t.Errorf("the mode was not kept: %v, %v", info, err)
		}
		if err := addition.Write(); err == nil || !strings.Contains(err.Error(), "changed meanwhile") {
			t.Errorf("a write over a changed file: %v", err)
		}
	}
}

func TestAnAddedValueReadsBackAsGiven(t *testing.T) {
	for _, value := range []string{"null", "007", "a: b # c", `"C:\x" it's`, "*a", ";225.1.1.1", "grün ", "{a}"} {
		_, addition, err := planOn(t, "", value)
		if err != nil || addition.Context.Connection.(*rv.Settings).Network != value {
			t.Errorf("%q: got %+v, %v", value, addition, err)
		}
	}
}

func TestAFileThatCannotBeAddedToIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"contexts: {old: {type: rv}}\n":  "cannot add to",
		"contexts:\n  new: {type: rv}\n": "already",
		"contxts:\n":                     "unknown key",
	} {
		if _, _, err := planOn(t, content, "lan0"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
