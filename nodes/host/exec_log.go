package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	// stderrBytes is how much of the end of one run's standard error is kept.
	stderrBytes = 64 << 10
	// programLogBytes is the size past which a log replaces its one older file.
	programLogBytes = 1 << 20
)

// programLogs lets one worker at a time rotate and write.
var programLogs sync.Mutex

// programLog is the private file for the standard error of a node's programs, which may quote bodies and secrets.
type programLog string

func (n *Node) programLog() programLog {
	if n.host.LogFolder == "" {
		return ""
	}
	return programLog(filepath.Join(n.host.LogFolder, n.name+".stderr"))
}

// keep stores what one run printed. It returns where that went, in words that anybody may read.
func (l programLog) keep(ending *os.ProcessState, stderr []byte) string {
	if l == "" || len(stderr) == 0 {
		return ""
	}
	if err := l.append(fmt.Appendf(nil, "--- %s %s\n%s\n", time.Now().UTC().Format(time.RFC3339), ending,
		stderr)); err != nil {
		return "its standard error could not be kept: " + err.Error()
	}
	return "its standard error is in " + string(l)
}

func (l programLog) append(entry []byte) error {
	programLogs.Lock()
	defer programLogs.Unlock()
	path := string(l)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(entry)) > programLogBytes {
		if err := os.Rename(path, path+".old"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(entry)
	return errors.Join(err, file.Close())
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (l *lastBytes) Write(data []byte) (int, error) {
	*l = append(*l, data...)
	*l = (*l)[max(0, len(*l)-stderrBytes):]
	return len(data), nil
}
