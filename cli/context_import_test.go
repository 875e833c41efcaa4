package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestImportOfTheNATSCLIsContexts(t *testing.T) {
	settings, config := newHome(t), t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", config)
	runLocally(t, "context import nats", 3, "no contexts")
	folder := filepath.Join(config, "nats", "context")
	check(t, os.MkdirAll(folder, 0o700))
	for name, content := range map[string]string{
		"prod": `{"description": "d", "url": "a.test:4222, tls://b.test", "user": "ops", "password": "hunter2", "token": "", "tls_first": true,
			"inbox_prefix": "_INBOX_ops", "jetstream_domain": "hub", "ca": "~/ca.pem", "windows_ca_certs_match": null}`,
		"inline":  `{"url": "nats://hunter2@a.test", "socks_proxy": "socks5://u:hunter2@p.test"}`,
		"vault":   `{"url": "nats://a.test", "user": "ops", "password": "op://hunter2/item"}`,
		"broken":  `{"url": "nats://a.test", "password": hunter2}`,
		"garbled": `{"url": "nats://ops:hunter2%zz@a.test"}`,
	} {
		check(t, os.WriteFile(filepath.Join(folder, name+".json"), []byte(content), 0o600))
	}
	said := runLocally(t, "context import nats --dry-run", 0, "left out: socks_proxy")
	secret := filepath.Join(filepath.Dir(settings), "secrets", "bus.password")
	if _, err := os.Stat(filepath.Dir(secret)); err == nil {
		t.Error("a dry run saved secrets")
	}
	said += runLocally(t, "context import nats prod --name bus --production", 0, "description")
	said += runLocally(t, "context import nats prod --name bus", 2, "already")
	said += runLocally(t, "context import nats", 7, "not all was carried over of broken, garbled, inline, vault")
	said += runLocally(t, "audit -o json", 0, "context import")
	written, err := os.ReadFile(settings)
	check(t, err)
	if strings.Contains(said+string(written), "hunter2") {
		t.Errorf("a secret shows in:\n%s\n%s", said, written)
	}
	for _, want := range []string{
		`url: "nats://a.test:4222,tls://b.test"`, "user: ops", "bus.password", "inline.token", "tls_first: true", "inbox_prefix: _INBOX_ops",
		"domain: hub", `ca_file: "~/ca.pem"`, "subjects: plain", "production: true",
	} {
		if !strings.Contains(string(written), want) {
			t.Errorf("the settings lack %s:\n%s", want, written)
		}
	}
	saved, err := os.ReadFile(secret)
	check(t, err)
	if info, err := os.Stat(secret); err != nil || string(saved) != "hunter2" || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the secret's file is %v, %v", info, err)
	}
}
