//go:build unix

package backend

import (
	"os"
	"testing"
)

// A password manager may start an agent, which inherits its output and stays.
func TestASecretsProgramMayLeaveAChildBehind(t *testing.T) {
	t.Parallel()
	// The child stays until the test's folder is removed, or else removes it after 20 seconds.
	const script = `(for i in $(seq 200); do [ -d "$0" ] && sleep 0.1; done; rmdir "$0") & echo swordfish`
	folder := t.TempDir()
	secret, err := Secret{Command: []string{"sh", "-c", script, folder}}.Reveal(t.Context())
	if secret != "swordfish" || err != nil {
		t.Errorf("got %q, %v", secret, err)
	}
	if _, err := os.Stat(folder); err != nil {
		t.Error("it waited for the child")
	}
}
