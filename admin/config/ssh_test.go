package config

import (
	"strings"
	"testing"
)

func TestSSHMistakesAreNamed(t *testing.T) {
	const ann = "{name: ann, role: viewer, contexts: local}"
	for text, want := range map[string]string{
		"users: [{name: ann, contexts: local}]":                     "role of ann",
		"users: [{name: ann, role: root, contexts: local}]":         `not "root"`,
		"users: [{name: ann, role: admin}]":                         `["*"]`,
		"users: [{name: ann, role: admin, contexts: []}]":           "no contexts",
		"users: [{name: ann, role: admin, contexts: [qm9]}]":        `"qm9", and there is none`,
		`users: [{name: ann, role: admin, contexts: ["*", local]}]`: "not both",
		"users: [{role: admin, contexts: local}]":                   "name",
		"users: [" + ann + ", " + ann + "]":                         "two users",
		"listen: 2222":                                              "host and a port",
		"limits: {stdin_bytes: -1}":                                 "negative",
	} {
		if _, err := parse("ssh:\n  " + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSSHListensOnLoopbackByDefault(t *testing.T) {
	settings, err := parse(`ssh: {users: [{name: ann, role: admin, contexts: ["*"]}]}`)
	if err != nil || settings.SSH.Address() != "127.0.0.1:2222" {
		t.Fatalf("got %+v, %v", settings, err)
	}
}
