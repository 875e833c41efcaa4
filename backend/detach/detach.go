// Package detach starts copies of this program in the background.
package detach

import (
	"os"
	"os/exec"
	"path/filepath"
)

// maxLogSize is where a background process's log is set aside, at its next start.
const maxLogSize = 4 << 20

// Process is a background copy of this program.
type Process struct {
	PID int
	// Exited is closed when the process ends. ExitCode is valid from then on.
	Exited   <-chan struct{}
	ExitCode int
}

// Start starts this program with args and exactly the environment env. The
// process outlives the caller and its terminal, inherits no pipe, and appends
// its output to the private file logPath. It starts in the caller's folder.
func Start(args, env []string, logPath string) (*Process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := openLog(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(program, args...) // it must outlive every context
	command.Env = append([]string{}, env...)  // nil would inherit everything
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = detachedAttributes()
	if err := command.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	process := &Process{PID: command.Process.Pid, Exited: exited}
	go func() {
		_ = command.Wait() // the exit code says how it ended
		process.ExitCode = command.ProcessState.ExitCode()
		close(exited)
	}()
	return process, nil
}

// HasExited reports whether the process has ended.
func (p *Process) HasExited() bool {
	select {
	case <-p.Exited:
		return true
	default:
		return false
	}
}

func openLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(path, path+".old") // failing that, the log only grows on
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
