package aws

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
)

// logins answers every way of logging in with the key LOGGEDIN.
func logins(_ int, call wireCall) answer {
	if strings.HasPrefix(call.action, "AssumeRole") {
		return reply(`<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>LOGGEDIN</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, call.action)
	}
	return reply(`{"accessToken": "fresh", "expiresIn": 3600,
		"roleCredentials": {"accessKeyId": "LOGGEDIN", "secretAccessKey": "s", "sessionToken": "t", "expiration": 4070908800000}}`)
}

func TestTheEndpointHoldsForEveryLogin(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	profiles, err := os.ReadFile("testdata/profiles-role.ini")
	must(t, err)
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, filepath.Join(home, "config"), fmt.Sprintf(`%s
[profile longer]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = chain
[profile web]
role_arn = arn:aws:iam::123456789012:role/oncall
web_identity_token_file = %s
[profile sso]
sso_session = team
sso_account_id = 123456789012
sso_role_name = oncall
[sso-session team]
sso_start_url = http://127.0.0.1/start
sso_region = eu-west-1
`, profiles, writeFile(t, filepath.Join(home, "token"), "token"))))
	cached, err := ssocreds.StandardCachedTokenFilepath("team")
	must(t, err, os.MkdirAll(filepath.Dir(cached), 0o700))
	writeFile(t, cached, `{"accessToken": "old", "expiresAt": "2020-01-01T00:00:00Z", "refreshToken": "r", "clientId": "c", "clientSecret": "s"}`)

	for profile, loginCalls := range map[string]int{"chain": 1, "longer": 2, "web": 1, "sso": 2} {
		t.Run(profile, func(t *testing.T) {
			endpoint, elsewhere := script(t, logins), script(t, logins)
			for _, service := range []string{"STS", "SSO", "SSO_OIDC"} {
				t.Setenv("AWS_ENDPOINT_URL_"+service, elsewhere.URL)
			}
			must(t, errorOf(open(t, profileSettings(endpoint.URL, profile)).QueueNames(t.Context())))
			calls := endpoint.seen()
			if len(elsewhere.seen()) > 0 || len(calls) != loginCalls+1 || !strings.Contains(calls[loginCalls].authorization, "LOGGEDIN") {
				t.Errorf("the endpoint got %d calls, and another address %d", len(calls), len(elsewhere.seen()))
			}
		})
	}
}
