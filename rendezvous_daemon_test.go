package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend/rv/rvtest"
)

// TestDaemonTranscripts runs testdata/rvd, each with a context floor on a test daemon of its own.
func TestDaemonTranscripts(t *testing.T) {
	params := scriptParams("testdata/rvd")
	params.Setup = func(env *testscript.Env) error {
		settings := filepath.Join(env.WorkDir, "floor.yaml")
		env.Setenv("QDESK_CONFIG", settings)
		if err := setUpScript(env); err != nil {
			return err
		}
		return os.WriteFile(settings, []byte("contexts:\n  floor: {type: rv, service: 7500, daemon: 'tcp:"+rvtest.Start(t).Address+"'}\n"), 0o600)
	}
	testscript.Run(t, params)
}
