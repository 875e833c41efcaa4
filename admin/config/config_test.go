package config

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
)

type sampleSettings struct {
	Account  string         `yaml:"account"`
	Password backend.Secret `yaml:"password"`
	CAFile   backend.Path   `yaml:"ca_file"`
	Timeout  time.Duration  `yaml:"timeout"`
	Retries  int            `yaml:"retries"`
	Hosts    []string       `yaml:"hosts"`
}

func (s *sampleSettings) Validate() error {
	if s.Retries < 0 {
		return backend.Errorf(backend.Invalid, "retries cannot be negative")
	}
	return nil
}

func (*sampleSettings) Address() string { return "" }

func (*sampleSettings) Open(context.Context, *slog.Logger) (backend.Conn, error) {
	return nil, errors.ErrUnsupported
}

func parse(text string) (*Settings, error) {
	driver := backend.Driver{Type: "sample", NewSettings: func() backend.Settings { return &sampleSettings{Retries: 3} }}
	return Parse(strings.NewReader(text), InHome("home"), []backend.Driver{driver})
}

const sample = `# contexts
contexts:
  b: &base
    type: sample
    account: 012345678901
    password_command: [pass, show]
    ca_file: ca.pem
    timeout: 1.5

  a:
    <<: *base
    read_only: yes
    timeout: 2m
    hosts: one
`

func TestSettingsReadAlikeHoweverSaved(t *testing.T) {
	want := sampleSettings{
		Account: "012345678901", Password: backend.Secret{Command: []string{"pass", "show"}},
		CAFile: backend.Path(filepath.Join("home", "ca.pem")), Timeout: 2 * time.Minute, Retries: 3, Hosts: []string{"one"},
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00"
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "\n---\n" + sample + "\n\n", utf16} {
		settings, err := parse(text)
		if err != nil {
			t.Fatal(err)
		}
		local, b, a := settings.Contexts[0], settings.Contexts[1], settings.Contexts[2]
		if local.Name != Local || b.Name != "b" || b.ReadOnly || !a.ReadOnly || !reflect.DeepEqual(a.Connection, &want) {
			t.Errorf("got %+v, %+v", settings.Contexts, a.Connection)
		}
	}
}

func TestEmptySettingsHaveLocal(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "contexts:\n"} {
		if settings, err := parse(text); err != nil || len(settings.Contexts) != 1 {
			t.Errorf("%q: %+v, %v", text, settings, err)
		}
	}
}

func TestMistakesNameTheirLineAndNoSecret(t *testing.T) {
	const head = "contexts:\n  a:\n    type: sample\n"
	for text, want := range map[string]string{
		"context: {}":                 `:1: unknown key "context"; the nearest known key is "contexts"`,
		head + "    pasword: hunter2": `:4: unknown key "pasword"; the nearest known key is "password"`,
		head + "    password: hunter2\n    password_env: X":   ":5: give only one of password and password_env",
		head + "    password: [hunter2]":                      ":4: password must be a single value",
		head + "    password: *hunter2":                       ":4: a value that starts with *",
		head + "    password: \"hunter2\n":                    ":4: ",
		head + "    password: hunter2\n    password: hunter2": ":5: ",
		head + "    retries: many":                            `:4: retries: "many" is not a whole number`,
		head + "    retries: -1":                              ":2: a: retries cannot be negative",
		head + "    timeout: -1s":                             ":4: timeout:",
		head + "    read_only: maybe":                         ":4: read_only:",
		head + "---\ncontexts: {}":                            ":5: a second YAML document",
		"contexts:\n  a: {type: sample, password: a,hunter2}": ":2: put quotes around the value of password",
		head + "    password:hunter2":                         ":4: ",
		"contexts:\n  a: {type: kafka}":                       `:2: the context a has the unknown type "kafka"; the types are sample`,
		"contexts:\n  a: {}":                                  ":2: the context a has no type",
		"contexts:\n  local: {type: sample}":                  ":2: the name local belongs to the engine",
		"contexts:\n  a: &a {<<: *a}":                         "nested more than 32 deep",
		"contexts: [a]":                                       ":1: contexts must be a set of keys",
		"later: 1\nversion: 2":                                ":2: these settings are in format 2",
		strings.Repeat("#", maxFileBytes+1):                   "larger than the limit",
	} {
		_, err := parse(text)
		if backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}
