package aws

import (
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
)

func emptySuccess(int, wireCall) answer { return reply("{}") }

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func profileSettings(endpoint, profile string) *Settings {
	s := settingsFor(endpoint)
	s.KeyID, s.Secret, s.Profile = backend.Secret{}, backend.Secret{}, profile
	return s
}

func TestOpenChecksSettingsAndSendsNothing(t *testing.T) {
	p := script(t, emptySuccess)
	for want, spoil := range map[string]func(*Settings){
		"without secret":   func(s *Settings) { s.Secret = backend.Secret{} },
		"without key_id":   func(s *Settings) { s.KeyID = backend.Secret{} },
		"profile and":      func(s *Settings) { s.Profile = "prod" },
		"nowhere":          func(s *Settings) { *s = *profileSettings(p.URL, "nowhere") },
		"no AWS region":    func(s *Settings) { s.Region = "" },
		"region's name":    func(s *Settings) { s.Region = "EU West" },
		"endpoint must":    func(s *Settings) { s.Endpoint = "127.0.0.1:5000" },
		"need role_arn":    func(s *Settings) { s.ExternalID = "x" },
		"not an ARN":       func(s *Settings) { s.RoleARN = "oncall" },
		"retries must":     func(s *Settings) { s.Retries = -1 },
		"max_connections":  func(s *Settings) { s.MaxConnections = 0 },
		"must be above 0":  func(s *Settings) { s.RequestTimeout = 0 },
		"proxy must":       func(s *Settings) { s.Proxy.Literal = "127.0.0.1" },
		"read ca_file":     func(s *Settings) { s.CAFile = backend.Path(filepath.Join(t.TempDir(), "none")) },
		"custom CA bundle": func(s *Settings) { s.CAFile = backend.Path(writeFile(t, filepath.Join(t.TempDir(), "ca"), "junk")) },
	} {
		s := settingsFor(p.URL)
		spoil(s)
		_, err := s.Open(t.Context(), slog.New(slog.DiscardHandler))
		wantError(t, err, backend.Invalid, want)
	}
	s := settingsFor(p.URL)
	s.RoleARN = "arn:aws:iam::123456789012:role/oncall"
	open(t, s)
	if calls := p.seen(); len(calls) > 0 {
		t.Errorf("opening sent %+v", calls)
	}
}

func TestExpiredCredentialsRecoverWithoutARestart(t *testing.T) {
	p := script(t, func(_ int, call wireCall) answer {
		if strings.Contains(call.authorization, "Credential=OLD/") {
			return refusal(403, "ExpiredToken", "The security token included in the request is expired")
		}
		return reply("{}")
	})
	const profile = "[prod]\naws_access_key_id = %s\naws_secret_access_key = test\n"
	file := writeFile(t, filepath.Join(t.TempDir(), "credentials"), fmt.Sprintf(profile, "OLD"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	c := open(t, profileSettings(p.URL, "prod"))
	_, err := c.QueueNames(t.Context())
	wantError(t, err, backend.Denied, "aws sso login --profile prod")

	writeFile(t, file, fmt.Sprintf(profile, "NEW"))
	_, err = c.QueueNames(t.Context())
	must(t, err)
}

func TestMissingCredentialsAreDeniedNotUnknown(t *testing.T) {
	p, home := script(t, emptySuccess), t.TempDir()
	// The SSO token cache is under the home folder; with no token there, no request is made.
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("AWS_ENDPOINT_URL", p.URL)
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, filepath.Join(home, "config"), `
[profile sso]
sso_start_url = `+p.URL+`
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = oncall
[profile program]
credential_process = echo hunter2
`))
	unset := settingsFor(p.URL)
	unset.Secret = backend.Secret{Env: "QDESK_TEST_UNSET"}
	for want, s := range map[string]*Settings{
		"aws sso login --profile sso": profileSettings(p.URL, "sso"),
		"credential_process":          profileSettings(p.URL, "program"),
		"none were found":             profileSettings(p.URL, ""),
		"QDESK_TEST_UNSET":            unset,
	} {
		_, err := open(t, s).Send(t.Context(), p.queue("q"), texts("x"))
		wantError(t, err, backend.Denied, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the program's output is in %q", err)
		}
	}
	if calls := p.seen(); len(calls) > 0 {
		t.Errorf("sent %+v", calls)
	}
}

func TestTheEndpointWinsOverTheEnvironmentAndTheProxyIsUsed(t *testing.T) {
	endpoint, other := script(t, emptySuccess), script(t, emptySuccess)
	t.Setenv("AWS_ENDPOINT_URL_SQS", other.URL)
	s := settingsFor(endpoint.URL)
	_, err := open(t, s).QueueNames(t.Context())
	must(t, err)
	if len(endpoint.seen()) != 1 {
		t.Fatal("the request did not go to the endpoint")
	}
	s.Proxy.Literal = other.URL
	_, err = open(t, s).QueueNames(t.Context())
	must(t, err)
	if len(other.seen()) != 1 {
		t.Error("the request did not go to the proxy")
	}
}

func TestCAFile(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"QueueUrl": "q"}`) }))
	defer server.Close()
	s := settingsFor(server.URL)
	s.Retries = 0
	wantError(t, open(t, s).PurgeQueue(t.Context(), "q"), backend.Unreachable, "certificate")

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.CAFile = backend.Path(writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), byteOrderMark+string(certificate)))
	must(t, open(t, s).PurgeQueue(t.Context(), "q"))
}

func TestRequestTimeout(t *testing.T) {
	p := script(t, func(int, wireCall) answer { <-t.Context().Done(); return answer{} })
	s := settingsFor(p.URL)
	s.RequestTimeout, s.Retries = 50*time.Millisecond, 0
	_, err := open(t, s).QueueNames(t.Context())
	wantError(t, err, backend.Unreachable, "no answer in time")
}
