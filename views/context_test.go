package views

import (
	"os"
	"path/filepath"
	"testing"

	"qdesk/admin"
	"qdesk/backend/aws/awstest"
	"qdesk/ui"
)

func TestAnAddedContextIsOnScreenAtOnce(t *testing.T) {
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	service := awstest.Start(t)
	service.CreateQueue("invoices", nil)
	key := filepath.Join(t.TempDir(), "key")
	check(t, os.WriteFile(key, []byte("test"), 0o600))
	console := newWorld(t).open(ui.Size{Width: 80, Height: 24})
	console.WaitFor(":context add")
	console.Command("context add")
	console.WaitFor("name*", "production")
	console.Type("prod\t")
	console.Press("space", "space")
	console.WaitFor("‹ ibmmq ›", "queue-manager")
	console.Type("\thttps://left.behind") // a key of another type is not submitted
	console.Press("shift+tab", "left")
	console.WaitFor("‹ aws ›", "region")
	console.WaitGone("queue-manager")
	console.Type("\t\t" + awstest.Region + "\t\t\t\t" + service.URL + "\t\t")
	console.WaitFor("› set")
	console.Paste(admin.JoinWords([]string{"key_id_file=" + key, "secret_file=" + key}))
	console.Press("enter")
	console.WaitFor("invoices")
	console.Command("context test prod")
	console.WaitFor("may list the queues")
}
