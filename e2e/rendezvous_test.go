package e2e

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend/rv/rvtest"
)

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

// TestDaemonTranscripts runs testdata/rvd, each with a context floor on a test daemon of its own.
func TestDaemonTranscripts(t *testing.T) {
	params := scriptParams("testdata/rvd")
	params.Setup = func(env *testscript.Env) error {
		return setUpScriptWith(env, "local", "contexts:\n  floor: {type: rv, service: 7500, daemon: 'tcp:"+rvtest.Start(t).Address+"'}\n")
	}
	testscript.Run(t, params)
}
