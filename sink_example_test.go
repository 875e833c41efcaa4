package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestSinkExample(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Abs("examples/sink")
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("")
	params.Files = []string{"testdata/examples/sink.txtar"}
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("EXAMPLES", examples)
		return setUpScript(env)
	}
	testscript.Run(t, params)
}
