package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"qdesk/backend/rv/rvtest"
)

// TestWorkbench runs each of testdata/workbench with the engine as its context, and with a test daemon.
func TestWorkbench(t *testing.T) {
	for _, context := range []string{"local", "floor"} {
		t.Run(context, func(t *testing.T) {
			params := scriptParams("testdata/workbench")
			params.Condition = func(name string) (bool, error) { return name == context, nil }
			params.Setup = func(env *testscript.Env) error {
				return setUpScriptWith(env, context, "contexts:\n  floor: {type: rv, daemon: 'tcp:"+rvtest.Start(t).Address+"'}\n"+
					"nodes:\n  out: {kind: output, context: "+context+", subject: N.X, exchange: BLOBToRVString, field: D}\n"+
					"  in: {kind: input, context: "+context+", subject: 'T.A.>', to: {exec: [cat]}}\n"+
					"  sure: {kind: output, subject: T.A.ONE, delivery: certified, cm_name: SURE}\n")
			}
			testscript.Run(t, params)
		})
	}
}
