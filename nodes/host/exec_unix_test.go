//go:build unix

package host_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"qdesk/backend/backendtest"
	"qdesk/nodes/node"
)

func TestTimeOutKillsTheProgramsChildren(t *testing.T) {
	r := newRig(t)
	in := listener(node.ConfirmOnSuccessAndFailure, "failed")
	in.Folder = t.TempDir()
	in.To = &node.Destination{Exec: []string{"sh", "-c", "(echo started; exec sleep 60) > pipe 2>&1 & wait"}, Timeout: 500 * time.Millisecond}
	// A pipe ends when its last writer does, whether or not anyone reaps that process.
	r.check(syscall.Mkfifo(filepath.Join(in.Folder, "pipe"), 0o600))
	pipe, err := os.OpenFile(filepath.Join(in.Folder, "pipe"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	r.check(err)
	defer pipe.Close()
	r.start("out", sender())
	r.start("in", in)
	r.send("hang")
	r.awaitQueue("failed", "hang")

	var said []byte
	backendtest.Eventually(t, "the children to end", func() bool {
		_ = pipe.SetReadDeadline(time.Now().Add(time.Second)) // where a pipe has none, the read fails at once
		more, err := io.ReadAll(pipe)
		said = append(said, more...)
		return err == nil
	})
	if len(said) == 0 {
		t.Error("no child started")
	}
}
