package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend"
	"qdesk/backend/aws/awstest"
)

// exampleParams runs transcripts of testdata/examples, with $EXAMPLES naming a folder of examples.
func exampleParams(t *testing.T, folder string, transcripts ...string) testscript.Params {
	examples, err := filepath.Abs(filepath.Join("..", "examples", folder))
	must(t, err)
	params := scriptParams("")
	for _, name := range transcripts {
		params.Files = append(params.Files, "testdata/examples/"+name+".txtar")
	}
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("EXAMPLES", examples)
		return setUpScript(env)
	}
	return params
}

func TestSinkExample(t *testing.T) {
	t.Parallel()
	testscript.Run(t, exampleParams(t, "sink", "sink"))
}

func TestRendezvousExamples(t *testing.T) {
	t.Parallel()
	params := exampleParams(t, "rendezvous", "rendezvous")
	params.Cmds["body"] = nextBodyIs
	testscript.Run(t, params)
}

// nextBodyIs gets a queue's next message, and compares its body with a file. JSON is delivered without a line end.
func nextBodyIs(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("qdesk", "queue", "get", args[0], "--wait", "20s", "-o", "jsonl"))
	var message backend.Message
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &message))
	want := ts.ReadFile(args[1])
	if filepath.Ext(args[1]) == ".json" {
		want = strings.TrimSuffix(want, "\n")
	}
	if string(message.Body) != want {
		ts.Fatalf("the body is\n%s\nwant\n%s", message.Body, want)
	}
}

func TestAWSExamples(t *testing.T) {
	t.Parallel()
	runAWSExamples(t, awstest.Start(t).URL)
}

func TestAWSExamplesOnMoto(t *testing.T) {
	t.Parallel()
	endpoint := os.Getenv("QDESK_TEST_MOTO")
	if endpoint == "" {
		t.Skip("QDESK_TEST_MOTO does not name a moto server")
	}
	runAWSExamples(t, endpoint)
}

// runAWSExamples runs transcripts on the examples' own settings, changing only the endpoint, the region and the names.
func runAWSExamples(t *testing.T, endpoint string) {
	shipped, err := os.ReadFile("../examples/aws/config.yaml")
	must(t, err)
	params := exampleParams(t, "aws", "sqs", "sns")
	setUpExample := params.Setup
	params.Setup = func(env *testscript.Env) error {
		prefix, settings := "t"+rand.Text()[:8], filepath.Join(env.WorkDir, "sample.yaml")
		env.Setenv("SAMPLE_PREFIX", prefix)
		env.Setenv("SAMPLE_CONFIG", settings)
		changed := strings.NewReplacer("http://127.0.0.1:5000", endpoint, "eu-west-1", awstest.Region, "qdesk-sample", prefix).Replace(string(shipped))
		return errors.Join(os.WriteFile(settings, []byte(changed), 0o600), setUpExample(env))
	}
	testscript.Run(t, params)
}
