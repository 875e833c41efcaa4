package aws

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

const moreProfiles = `
[profile beyond]
role_arn = arn:aws:iam::123456789012:role/admin
source_profile = mfa
[profile twice]
role_arn = arn:aws:iam::123456789012:role/root
mfa_serial = second
duration_seconds = 900
source_profile = mfa
[profile 'via team']
role_arn = arn:aws:iam::123456789012:role/team
source_profile = team ops
`

// profilesOn returns a maker of settings, each as a new process would have them.
func profilesOn(t *testing.T, server *awstest.Server, more string) (of func(profile string) *Settings, sessions string) {
	reported, err := os.ReadFile("testdata/profiles-mfa.ini")
	must(t, err)
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, filepath.Join(t.TempDir(), "config"), string(reported)+more))
	sessions = filepath.Join(t.TempDir(), "sessions")
	return func(profile string) *Settings {
		s := profileSettings(server.URL, profile)
		s.KeepSessionsIn(sessions)
		return s
	}, sessions
}

func TestOneCodeServesUntilItsSessionEnds(t *testing.T) {
	server, ctx := awstest.Start(t), t.Context()
	of, sessions := profilesOn(t, server, moreProfiles)
	early := open(t, of("mfa"))
	if _, err := early.QueueNames(ctx); !errors.Is(err, backend.ErrCodeNeeded) || server.Requests(awstest.AnyOp) > 0 {
		t.Fatalf("without a code: %v", err)
	}
	wantError(t, errorOf(of("mfa").LogIn(ctx, "12345")), backend.Invalid, "six digits")
	wantError(t, errorOf(of("mfa").LogIn(ctx, "111111")), backend.Denied, "wait for the next")
	wantError(t, errorOf(of("base").LogIn(ctx, awstest.Code)), backend.Invalid, "takes no code")
	until, err := of("mfa").LogIn(ctx, awstest.Code+"\r\n")
	must(t, err, errorOf(early.QueueNames(ctx)), errorOf(open(t, of("mfa")).QueueNames(ctx)))
	if server.Requests("AssumeRole") != 2 || time.Until(until) < 50*time.Minute || of("beyond").CodeWanted(ctx) != "" {
		t.Errorf("%d logins, until %s", server.Requests("AssumeRole"), until)
	}
	must(t, errorOf(open(t, of("beyond")).QueueNames(ctx)))
	elsewhere := of("mfa")
	elsewhere.Endpoint = awstest.Start(t).URL
	if elsewhere.CodeWanted(ctx) == "" {
		t.Error("the session would go to another endpoint")
	}

	files, err := filepath.Glob(filepath.Join(sessions, "*"))
	must(t, err)
	info, err := os.Stat(files[0])
	must(t, err)
	if len(files) != 1 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 || strings.Contains(readOrNothing(files[0]), awstest.Code) {
		t.Errorf("kept %v, with the mode %s", files, info.Mode())
	}
	for _, content := range []string{`{"version": 1, "key_id": "k", "expires": "2020-01-01T00:00:00Z"}`, `{"vers`} {
		writeFile(t, files[0], content)
		if device := of("mfa").CodeWanted(ctx); device != "arn:aws:iam::123456789012:mfa/ops" {
			t.Errorf("with %s, the device is %q", content, device)
		}
	}
	writeFile(t, files[0], `{"version": 2}`)
	wantError(t, errorOf(open(t, of("mfa")).QueueNames(ctx)), backend.Invalid, "format 2")
}

func TestEachRoleOfAChainGetsItsOwnCode(t *testing.T) {
	of, _ := profilesOn(t, awstest.Start(t), moreProfiles)
	s, ctx := of("twice"), t.Context()
	must(t, errorOf(s.LogIn(ctx, awstest.Code)))
	if device := s.CodeWanted(ctx); device != "second" {
		t.Fatalf("the next device is %q", device)
	}
	until, err := s.LogIn(ctx, awstest.Code)
	must(t, err, errorOf(open(t, s).QueueNames(ctx)))
	if time.Until(until) > 15*time.Minute {
		t.Errorf("duration_seconds was passed over: %s", until)
	}
}

func TestQuotedProfiles(t *testing.T) {
	of, _ := profilesOn(t, awstest.Start(t), moreProfiles)
	for _, name := range []string{"team ops", "via team"} {
		must(t, errorOf(open(t, of(name)).QueueNames(t.Context())))
		if !slices.Contains(profileNames(), name) {
			t.Errorf("%q is not among %q", name, profileNames())
		}
	}
}

func TestACredentialProcessLeavesStandardInputAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	folder := t.TempDir()
	program := filepath.Join(folder, "my login")
	must(t, os.WriteFile(program, []byte(`#!/bin/sh
cat > /dev/null
echo "{\"Version\": 1, \"AccessKeyId\": \"$1\", \"SecretAccessKey\": \"s\"}"
`), 0o700))
	server := awstest.Start(t)
	server.Allow("by-process", "sts:AssumeRole")
	of, _ := profilesOn(t, server, fmt.Sprintf(`
[profile process]
credential_process = "%s" "by-process"
[profile role]
role_arn = arn:aws:iam::123456789012:role/oncall
mfa_serial = device
source_profile = process
`, program))
	body, err := os.Open(writeFile(t, filepath.Join(folder, "body"), "a body"))
	must(t, err)
	defer body.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = body

	ctx := backend.Attended(t.Context())
	wantError(t, errorOf(open(t, of("process")).QueueNames(ctx)), backend.Denied, "needs sqs:ListQueues")
	must(t, errorOf(of("role").LogIn(ctx, awstest.Code)), errorOf(open(t, of("role")).QueueNames(ctx)))
	if n, _ := body.Read(make([]byte, 16)); n != len("a body") {
		t.Errorf("%d bytes of the body are left", n)
	}
}

func FuzzRespelling(f *testing.F) {
	f.Add(moreProfiles)
	f.Add("\ufeff[profile \"a b\"]\r\ncredential_process = \"a b\" \"c\"\r\n[profile \"open]")
	f.Fuzz(func(t *testing.T, text string) {
		respelled := forSDK(text)
		if strings.Count(respelled, "\n") != strings.Count(text, "\n") || !strings.ContainsAny(text, `"'\`) && respelled != text {
			t.Errorf("%q became %q", text, respelled)
		}
	})
}
