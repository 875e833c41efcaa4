package cli

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestOnlyAClosedStandardOutputFailsInSilence(t *testing.T) {
	t.Parallel()
	for path, silent := range map[string]bool{os.Stdout.Name(): true, "/run/orders.fifo": false} {
		var stderr strings.Builder
		in := &invocation{terminal: terminal{stderr: &stderr}}
		code := in.fail(fmt.Errorf("queue get: %w", &fs.PathError{Op: "write", Path: path, Err: syscall.EPIPE}))
		if code != 1 || (stderr.Len() == 0) != silent {
			t.Errorf("a broken pipe at %s gave exit %d and %q", path, code, stderr.String())
		}
	}
}
