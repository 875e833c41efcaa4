package views

import (
	"fmt"
	"strings"
	"testing"

	"qdesk/backend/aws/awstest"
)

func worldWithMFA(t *testing.T) (world, *awstest.Server) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", "../backend/aws/testdata/profiles-mfa.ini")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", t.TempDir()+"/none")
	server := awstest.Start(t)
	server.CreateQueue("invoices", nil)
	return newWorld(t, withContext(t, "prod", fmt.Sprintf("{type: aws, profile: mfa, endpoint: %q}", server.URL))), server
}

func TestOnlyTheOperatorsOwnStepAsksForACode(t *testing.T) {
	w, server := worldWithMFA(t)
	console := w.start(standard)
	console.WaitFor("needs an MFA code")
	console.Command("ctx prod")
	console.WaitFor("MFA code · prod")
	console.Press("esc")
	console.WaitGone("MFA code · prod")
	console.Command("queue inquire invoices")
	console.WaitFor("MFA code · prod")
	console.Type("135791")
	console.Press("enter")
	console.WaitFor("MultiFactorAuthentication")
	if screen := console.Screen(); strings.Contains(screen, "135791") {
		t.Errorf("the code is shown:\n%s", screen)
	}
	console.Press("ctrl+u")
	console.Type(awstest.Code)
	console.Press("enter")
	console.WaitFor("queue inquire · prod/invoices")
	console.Press("esc", "2")
	console.WaitForMatch(`invoices +0`)
	if logins := server.Requests("AssumeRole"); logins != 2 {
		t.Errorf("%d logins for two codes", logins)
	}
}

func TestARemoteUserIsNeverAskedForACode(t *testing.T) {
	w, server := worldWithMFA(t)
	owner := w.caller
	w.caller.Remote = true
	console := w.start(standard)
	console.Command("context login prod")
	console.WaitFor("server's own terminal")
	console.Press("esc")
	console.WaitGone("server's own terminal")
	console.Command("queue inquire invoices -c prod")
	console.WaitFor("Not allowed", "MFA code is needed")
	if _, err := w.core.LogIn(t.Context(), w.caller, "prod", awstest.Code); err == nil || server.Requests(awstest.AnyOp) > 0 {
		t.Fatalf("a remote login gave %v", err)
	}
	_, err := w.core.LogIn(t.Context(), owner, "prod", awstest.Code)
	check(t, err)
	console.Press("esc", "2")
	console.WaitFor("invoices")
}
