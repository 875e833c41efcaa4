package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend/aws/awstest"
)

func TestAWSExamples(t *testing.T) {
	t.Parallel()
	runAWSExamples(t, awstest.Start(t).URL, "testdata/examples/sqs.txtar", "testdata/examples/sns.txtar")
}

func TestAWSExamplesOnMoto(t *testing.T) {
	t.Parallel()
	endpoint := os.Getenv("QDESK_TEST_MOTO")
	if endpoint == "" {
		t.Skip("QDESK_TEST_MOTO does not name a moto server")
	}
	runAWSExamples(t, endpoint, "testdata/examples/sqs.txtar", "testdata/examples/sns.txtar")
}

// runAWSExamples runs transcripts on the examples' own settings, changing only the endpoint, the region and the names.
func runAWSExamples(t *testing.T, endpoint string, transcripts ...string) {
	examples, err := filepath.Abs("examples/aws")
	if err != nil {
		t.Fatal(err)
	}
	shipped, err := os.ReadFile(filepath.Join(examples, "config.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("")
	params.Files = transcripts
	params.Setup = func(env *testscript.Env) error {
		prefix, settings := "t"+rand.Text()[:8], filepath.Join(env.WorkDir, "sample.yaml")
		env.Setenv("EXAMPLES", examples)
		env.Setenv("SAMPLE_PREFIX", prefix)
		env.Setenv("SAMPLE_CONFIG", settings)
		changed := strings.NewReplacer("http://127.0.0.1:5000", endpoint, "eu-west-1", awstest.Region, "qdesk-sample", prefix).Replace(string(shipped))
		if err := os.WriteFile(settings, []byte(changed), 0o600); err != nil {
			return err
		}
		return setUpScript(env)
	}
	testscript.Run(t, params)
}
