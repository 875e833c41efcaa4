package backendtest

import (
	"os"
	"path/filepath"
	"testing"
)

// SharedPath returns the path of a file or folder of recordings made by other
// people's software. They are kept beside the checkout, in ../shared/data, and
// without them the test is skipped.
func SharedPath(tb testing.TB, name string) string {
	tb.Helper()
	dir, err := os.Getwd()
	Must(tb, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	data := filepath.Join(filepath.Dir(dir), "shared", "data")
	if _, err := os.Stat(data); err != nil {
		tb.Skip("the recordings in ../shared/data are not here")
	}
	return filepath.Join(data, filepath.FromSlash(name))
}

// SharedData reads the file at [SharedPath].
func SharedData(tb testing.TB, name string) []byte {
	tb.Helper()
	content, err := os.ReadFile(SharedPath(tb, name))
	Must(tb, err)
	return content
}
