package config_test

import (
	"strings"
	"testing"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
)

func parse(text string) (*config.Settings, error) {
	return config.Parse(strings.NewReader(text), config.InHome("home"), all.Drivers())
}

const (
	cloud  = "contexts:\n  a:\n    type: aws\n    region: eu-west-1\n    "
	sender = "nodes:\n  out:\n    {kind: output, subject: A, delivery: certified, cm_name: A,\n     "
)

func TestASafetySettingThatReadsTwoWaysIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"trash: {max_age: 14}":                                          ":1: max_age: 14 has no unit: write a duration such as",
		"trash:\n  max_age: '14'":                                       ":2: max_age: 14 has no unit",
		"trash: {max_age: 0s}":                                          ":1: max_age: 0s could mean none or no limit",
		"trash:\n  max_age:\n":                                          ":2: max_age has no value",
		"trash: {max_size: 500}":                                        ":1: max_size: 500 has no unit: write a size such as",
		"trash:\n  max_size: 1,5GB":                                     ":2: max_size: 1,5GB could have a decimal mark",
		"trash: {max_size: 1.000MB}":                                    ":1: max_size: 1.000MB could have a decimal mark",
		sender + "time_limit: 60}":                                      ":4: time_limit: 60 has no unit",
		sender + "ledger_max_bytes: 0}":                                 ":4: ledger_max_bytes: 0 could mean",
		cloud + "read_only:":                                            ":5: read_only has no value: write true or false",
		cloud + "read_only: # yes\n    trash: true":                     ":5: read_only has no value",
		cloud + "read_only: ''":                                         ":5: read_only: ",
		cloud + "read_only: 0":                                          ":5: read_only: ",
		cloud + "production: ~":                                         ":5: production has no value",
		cloud + "trash: null":                                           ":5: trash has no value",
		cloud + "endpoint:":                                             ":5: endpoint has no value",
		cloud + "profile:":                                              ":5: profile has no value",
		"embedded_engine:\n  fsync:":                                    ":2: fsync has no value",
		cloud + "read_only: true\n    'read_only': no":                  ":6: ",
		"trash: {max_age: 9d,\n  max_age: 1s}":                          ":2: ",
		"trash: &a {max_age: 9d}\nfindings: &a {}":                      ":2: an earlier anchor has the same name",
		cloud + "key_id: a\n    secret: gr\xfcn":                        ":6: this line is not UTF-8",
		"ssh: {users: [{name: a, role: , contexts: a}]}":                "role of a",
		"ssh:\n  users:\n  - name: a\n    role: admin\n    contexts:\n": "a has no contexts",
	} {
		if _, err := parse(text); backend.KindOf(err) != backend.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSettingsWithOneReadingAreTaken(t *testing.T) {
	settings, err := parse("# M\xfcller\ntrash: {max_age: 14d, max_size: 1.5GB}\nembedded_engine: {idle_exit: 30}\n" +
		sender + "ledger_max_bytes: 4096}\n" + cloud + "read_only: 'On'\n    trash: no\n    profile: ''")
	if err != nil {
		t.Fatal(err)
	}
	if settings.Trash.MaxAge != 14*24*time.Hour || settings.Trash.MaxSize != 15e8 || settings.Embedded.IdleExit != 30*time.Second ||
		settings.Nodes["out"].LedgerMaxBytes != 4096 || !settings.Contexts[1].ReadOnly || settings.Contexts[1].KeepsTrash() {
		t.Errorf("got %+v", settings)
	}
}
