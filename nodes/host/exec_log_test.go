package host

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAProgramsLogIsBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in.stderr")
	for range 50 {
		var stderr lastBytes
		_, _ = stderr.Write(append(make([]byte, 2*programLogBytes), "the end"...))
		programLog(path).keep(nil, stderr)
	}
	for _, name := range []string{path, path + ".old"} {
		content, err := os.ReadFile(name)
		if len(content) > programLogBytes || !bytes.HasSuffix(content, []byte("the end\n")) {
			t.Errorf("%s has %d bytes: %v", name, len(content), err)
		}
	}
}
