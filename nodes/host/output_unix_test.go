//go:build unix

package host_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"qdesk/backend"
	"qdesk/backend/backendtest"
	"qdesk/nodes/node"
)

func TestAnOutputHoldsItsBatchForAsLongAsFailureTakes(t *testing.T) {
	r := newRig(t)
	const visibility = time.Second
	_, err := r.conn.CreateQueue(t.Context(), "from", backend.Options{"visibility": {visibility.String()}})
	r.check(err)
	r.putSteered("1", "malformed")
	out := sender()
	out.From, out.Validation, out.Folder = &node.FromQueue{Queue: "from"}, node.JSON, t.TempDir()
	out.Failure = &node.Destination{Exec: []string{"sh", "-c", "touch begun; until test -e go-on; do sleep 0.05; done"}}
	r.start("out", out)
	backendtest.Eventually(t, "failure to begin", func() bool {
		_, err := os.Stat(filepath.Join(out.Folder, "begun"))
		return err == nil
	})

	again, err := r.conn.Receive(t.Context(), "from", backend.ReceiveOptions{Max: 2, Wait: 2 * visibility})
	r.check(err)
	if len(again) > 0 {
		t.Errorf("%q came back to its queue while the node had it in hand", again[0].Body)
	}
	r.check(os.WriteFile(filepath.Join(out.Folder, "go-on"), nil, 0o600))
	r.awaitQueue("from")
	r.awaitHeld(1)
}
