package queues

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/all"
	"qdesk/backend/aws/awstest"
)

// onProgress is an output that only calls back.
type onProgress func()

func (onProgress) Show(admin.Result) error   { return nil }
func (onProgress) Note(string)               {}
func (f onProgress) Progress(admin.Progress) { f() }

func TestNativeRedriveIsCancelledAndThenFinished(t *testing.T) {
	server := awstest.Start(t)
	server.CreateQueue("dead", nil)
	server.CreateQueue("orders", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dead", 1)})
	server.Seed("dead", 100)
	text := fmt.Sprintf("contexts: {test: {type: aws, region: %s, endpoint: %q, key_id: test, secret: test}}", awstest.Region, server.URL)
	settings, err := config.Parse(strings.NewReader(text), config.InHome(t.TempDir()), all.Drivers())
	if err != nil {
		t.Fatal(err)
	}
	core := admin.New(admin.Options{Settings: settings})
	defer core.Close()
	action := &admin.Action{Command: "redrive", Params: []admin.Param{queueParam, {Name: "to"}, {Name: "rate"}}, Plan: planNativeRedrive}
	redrive := func(ctx context.Context, rate string, output onProgress) error {
		args := admin.Args{"queue": {"dead"}, "to": {"orders"}, "rate": {rate}}
		plan, err := core.Prepare(ctx, admin.Request{Action: action, Caller: admin.LocalCaller(), Context: "test", Args: args, Output: output})
		if err != nil {
			return err
		}
		return plan.Run(ctx, true)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := redrive(ctx, "1", onProgress(cancel)); backend.KindOf(err) != backend.Partial || server.Requests("CancelMessageMoveTask") != 1 {
		t.Fatalf("a cancelled redrive gave %v", err)
	}
	if err := redrive(t.Context(), "500", func() {}); err != nil || server.Counts("orders").Visible != 100 {
		t.Fatalf("the second redrive gave %v and moved %+v", err, server.Counts("orders"))
	}
}
