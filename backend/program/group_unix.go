//go:build unix

package program

import (
	"os/exec"
	"syscall"
)

// killWithChildren runs the program in a process group of its own, all of which a cancellation kills.
func killWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
