package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMotoTranscripts runs testdata/moto on the context `moto`. Transcripts
// share one moto, so each starts its names with its own $ID.
func TestMotoTranscripts(t *testing.T) {
	endpoint := os.Getenv("QDESK_TEST_MOTO")
	if endpoint == "" {
		t.Skip("QDESK_TEST_MOTO does not name a moto server")
	}
	params := scriptParams("testdata/moto")
	params.Setup = func(env *testscript.Env) error {
		settings := filepath.Join(env.WorkDir, "moto.yaml")
		env.Setenv("QDESK_CONFIG", settings)
		env.Setenv("QDESK_CONTEXT", "moto")
		env.Setenv("ID", "t"+rand.Text()[:8])
		err := os.WriteFile(settings, fmt.Appendf(nil, `contexts:
  moto: &moto {type: aws, region: eu-north-1, endpoint: %q, key_id: test, secret: test}
  moto-read-only: {<<: *moto, read_only: true}
`, endpoint), 0o600)
		if err != nil {
			return err
		}
		return setUpScript(env)
	}
	testscript.Run(t, params)
}
