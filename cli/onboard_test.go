package cli

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
)

// newHome makes a home with AWS files of its own, and returns its settings file.
func newHome(t *testing.T) string {
	home := t.TempDir()
	for name, value := range map[string]string{
		"QDESK_HOME": home, "QDESK_CONFIG": "", "AWS_PROFILE": "", "AWS_EC2_METADATA_DISABLED": "true", "KEY": "test",
		"AWS_CONFIG_FILE": filepath.Join(home, "aws"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "keys"),
	} {
		t.Setenv(name, value)
	}
	check(t, os.WriteFile(filepath.Join(home, "aws"), []byte("[default]\r\n[profile oncall]\r\n[sso-session corp]\r\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(home, "keys"), []byte("[oncall]\n[old]\naws_access_key_id = test\n"), 0o600))
	return filepath.Join(home, "config.yaml")
}

func runLocally(t *testing.T, line string, code int, want string) string {
	t.Helper()
	words, err := admin.SplitWords(line)
	check(t, err)
	var out strings.Builder
	in := &invocation{terminal: terminal{stdout: &out, stderr: &out}, drivers: all.Drivers(), actions: actions.Table(all.Drivers()), caller: admin.LocalCaller()}
	if got := in.execute(t.Context(), words); got != code || !strings.Contains(out.String(), want) {
		t.Errorf("%s: want exit %d and %q, got %d and:\n%s", line, code, want, got, &out)
	}
	return out.String()
}

func TestContextAddRefusesAndWritesNothing(t *testing.T) {
	settings := newHome(t)
	const add = "context add bus --type nats --url nats://127.0.0.1:1 "
	for line, want := range map[string]string{
		add + "--set token=hunter2":         "give token_env",
		add + "--set token_command=hunter2": "give token_env",
		add + "--set token_env=hunter2!":    "name of a variable",
		add + "--set hunter2":               "KEY=VALUE",
		add + "--set type=rv":               "more than once",
		add + "--region x":                  `add: unknown key "region"`,
		"context add local --type rv":       "already",
		"context add 'a b' --type rv":       "a context's name",
		"context add q --type ibmmq --queue-manager Q --set ccdt=https://u:hunter2@127.0.0.1/t": "must not hold",
	} {
		if out := runLocally(t, line, 2, want); strings.Contains(out, "hunter2") {
			t.Errorf("a secret is shown: %s", out)
		}
	}
	runLocally(t, add+"--read-only", 4, "--read-only")
	runLocally(t, add+"--dry-run", 0, "type: nats")
	if _, err := os.Stat(settings); err == nil {
		t.Error("the settings were written")
	}
}

func TestAddTestAndComplete(t *testing.T) {
	newHome(t)
	aws, down := awstest.Start(t), httptest.NewServer(nil)
	down.Close()
	const add = "context add --type aws --region " + awstest.Region + " --set key_id_env=KEY --set secret_env=KEY --set retries=0 --endpoint "
	runLocally(t, add+aws.URL+" prod --production", 0, "context test prod")
	runLocally(t, add+down.URL+" down --read-only-context", 0, "read_only: true")
	runLocally(t, add+down.URL+" prod", 2, "already")
	runLocally(t, "context test prod", 0, "may list the queues")
	runLocally(t, "context test down", 6, "the tcp step failed")

	runLocally(t, "queue create orders -c prod", 0, "")
	runLocally(t, "topic create news -c prod", 0, "")
	for line, want := range map[string]string{
		"context test ''":                        "down\nlocal\nprod\n",
		"queue list -c p":                        "prod\n",
		"context add x --profile ''":             "default\nold\noncall\n",
		"queue browse q --as t":                  "tibrv\n",
		"decode --as ''":                         "bytes\nmq\ntibrv\n",
		"queue list --log-level d":               "debug\n",
		"queue list --timeout ''":                "",
		"context add x --type n":                 "nats\n",
		"queue purge -c prod --timeout 1m ''":    "orders\n",
		"topic publish -c prod --timeout 1m ''":  "news\n",
		"queue purge -c down ''":                 "",
		"queue purge -c prod --timeout 1m a b c": "",
	} {
		if offered, _, _ := strings.Cut(runLocally(t, "__complete "+line, 0, ""), ":4\n"); offered != want {
			t.Errorf("%s: offered %q, want %q", line, offered, want)
		}
	}
}

func TestCompletionOffersNothingThatAShellWouldRun(t *testing.T) {
	param := admin.Param{Choices: []string{"ORDERS.NEW", "$(date)", "`date`", "a;b", "a b", "a\nb", "a.>", "a.*", "--yes", "~a", "a&b", "%PATH%"}}
	if offered, _ := new(invocation).complete(t.Context(), param, "", ""); len(offered) != 1 || offered[0] != "ORDERS.NEW" {
		t.Errorf("offered %q", offered)
	}
}

func TestServeNamesTheLineOfABadKey(t *testing.T) {
	settings := newHome(t)
	for text, want := range map[string]string{
		"\nssh:\n  users:\n    - {name: ann, role: admin, contexts: local}\n    - {name: bob, role: admin, contexts: local, keys: junk}": ":5: ssh: the user bob: key 1",
		"\nssh:\n  users:\n    - name: ann\n      role: admin\n      contexts: qm9":                                                      ":4: ssh: the user ann names",
		"\nssh:\n  ca_keys: junk": ":2: ssh: the certificate authorities",
	} {
		check(t, os.WriteFile(settings, []byte(text), 0o600))
		runLocally(t, "serve", 2, settings+want)
	}
}

func TestCompletionOffersNamesInAnyScript(t *testing.T) {
	names := []string{"über", "注文"}
	if offered, _ := new(invocation).complete(t.Context(), admin.Param{Choices: names}, "", ""); !slices.Equal(offered, names) {
		t.Errorf("offered %q", offered)
	}
}
