package nats

import (
	"strings"
	"testing"

	"qdesk/backend"
)

func TestTheCLIsWaysToLogIn(t *testing.T) {
	t.Setenv("KEYS", "/keys")
	for keys, want := range map[string]string{
		`"creds": "$KEYS/a.creds", "token": "t"`:          "creds_file=/keys/a.creds -token",
		`"creds": "data:;base64,c2VlZA=="`:                "creds_file<seed",
		`"creds": "nsc://op/acc/user"`:                    "-creds",
		`"nkey": "file:///a.nk"`:                          "nkey_file=/a.nk",
		`"nkey": "env://SEED"`:                            "nkey_env=SEED",
		`"token": "a:b"`:                                  "token_file<a:b",
		`"user": "u", "password": "ENV://PW"`:             "user=u password_env=PW",
		`"user_jwt": "j", "user_seed": "s"`:               "-user_jwt -user_seed",
		`"jetstream_api_prefix": "JS.a", "later": [1, 2]`: "api_prefix=JS.a -later",
	} {
		var imported backend.ImportedContext
		if err := convertCLIContext([]byte(`{"url": "", `+keys+`}`), &imported); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, key := range imported.Keys[1 : len(imported.Keys)-1] { // between url and subjects
			if key.Secret.Given() {
				got = append(got, key.Name+"<"+key.Secret.Literal)
			} else {
				got = append(got, key.Name+"="+key.Value)
			}
		}
		for _, key := range imported.LeftOut {
			got = append(got, "-"+key)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s became %q, want %s", keys, got, want)
		}
	}
}

func FuzzCLIContext(f *testing.F) {
	f.Add(`{"url": "u:p@h,tls://b", "user": "u", "password": "data:;base64,YQ==", "tls_first": true, "nkey": "env://A"}`)
	f.Fuzz(func(t *testing.T, content string) {
		var imported backend.ImportedContext
		_ = convertCLIContext([]byte(content), &imported)
		for _, key := range imported.Keys {
			if key.Secret.Given() && (key.Value != "" || !strings.HasSuffix(key.Name, "_file")) {
				t.Errorf("the secret of %s is not bound for a file", key.Name)
			}
		}
	})
}
