package e2e

import (
	"fmt"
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
		server := resttest.Start(t)
		env.Values[serverKey{}] = server
		return setUpScriptWith(env, "qm1", fmt.Sprintf(`contexts:
  qm1: %s
  native: {type: ibmmq, queue_manager: QM1, channel: OPS, connection: "127.0.0.1(1)"}
`, server.Settings()))
	}
	params.Cmds["damage"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Value(serverKey{}).(*resttest.Server).Manager.Damage(t, args[0])
	}
	testscript.Run(t, params)
}
