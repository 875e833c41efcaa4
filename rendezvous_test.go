package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend"
	"qdesk/backend/rv/rvtest"
)

func TestRendezvousExamples(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Abs("examples/rendezvous")
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("")
	params.Files = []string{"testdata/examples/rendezvous.txtar"}
	params.Cmds["body"] = nextBodyIs
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("EXAMPLES", examples)
		return setUpScript(env)
	}
	testscript.Run(t, params)
}

func TestNodesOnADaemon(t *testing.T) {
	t.Parallel()
	daemon := rvtest.Start(t)
	params := scriptParams("")
	params.Files = []string{"testdata/daemon/nodes.txtar"}
	params.Setup = func(env *testscript.Env) error {
		path := filepath.Join(env.WorkDir, "home", "config.yaml")
		settings, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return errors.Join(os.WriteFile(path, bytes.ReplaceAll(settings, []byte("DAEMON"), []byte(daemon.Address)), 0o600), setUpScript(env))
	}
	testscript.Run(t, params)
}

// nextBodyIs gets a queue's next message, and compares its body with a file.
func nextBodyIs(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("qdesk", "queue", "get", args[0], "--wait", "20s", "-o", "jsonl"))
	var message backend.Message
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &message))
	if want := ts.ReadFile(args[1]); string(message.Body) != want {
		ts.Fatalf("the body is\n%s\nwant\n%s", message.Body, want)
	}
}
