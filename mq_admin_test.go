package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend/ibmmq/rest/resttest"
)

// TestMQTranscripts runs testdata/mq on the context `qm1`, over REST. Each transcript
// has a queue manager of its own, and the command `damage QUEUE`.
func TestMQTranscripts(t *testing.T) {
	type serverKey struct{}
	params := scriptParams("testdata/mq")
	params.Setup = func(env *testscript.Env) error {
		server, settings := resttest.Start(t), filepath.Join(env.WorkDir, "mq.yaml")
		env.Values[serverKey{}] = server
		env.Setenv("QDESK_CONFIG", settings)
		env.Setenv("QDESK_CONTEXT", "qm1")
		err := os.WriteFile(settings, fmt.Appendf(nil, `contexts:
  qm1: %s
  native: {type: ibmmq, queue_manager: QM1, channel: OPS, connection: "127.0.0.1(1)"}
`, server.Settings()), 0o600)
		if err != nil {
			return err
		}
		return setUpScript(env)
	}
	params.Cmds["damage"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Value(serverKey{}).(*resttest.Server).Manager.Damage(t, args[0])
	}
	testscript.Run(t, params)
}
