package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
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
		env.Setenv("ID", "t"+rand.Text()[:8])
		return setUpScriptWith(env, "moto", fmt.Sprintf(`contexts:
  moto: &moto {type: aws, region: eu-north-1, endpoint: %q, key_id: test, secret: test}
  moto-read-only: {<<: *moto, read_only: true}
`, endpoint))
	}
	testscript.Run(t, params)
}
