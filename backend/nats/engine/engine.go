// Package engine runs the embedded NATS JetStream server that holds local
// queues, ledgers and the activity log.
//
// One process at a time hosts a folder's store, by file lock. It opens no TCP
// port: clients dial a Unix socket that only their user can reach, and start
// the engine in the background when nobody answers.
package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/durable"
)

// Config says where and how an engine runs.
type Config struct {
	// Dir holds the store, the lock and the socket. It is created if missing.
	Dir string
	// NoSync acknowledges messages before they reach the disk. They still
	// survive a crash of the engine, but not a loss of power.
	NoSync bool
	// Idle is how long a background engine stays without clients; 0 is five minutes.
	Idle time.Duration
}

const (
	// defaultIdle spans the pauses between an operator's commands.
	defaultIdle = 5 * time.Minute
	// MaxPayload is the largest message: a 16 MiB body with room for its headers.
	MaxPayload = 16<<20 + 64<<10

	// storeFormat rises when an older qdesk would misread or harm the store.
	storeFormat = 1

	formatFile = "format"
	lockFile   = "engine.lock"
	pidFile    = "engine.pid"
	logFile    = "engine.log"
	socketFile = "engine.sock"
)

// checkFormat refuses a store that this build cannot read. A new store passes.
func checkFormat(dir string) error {
	path := filepath.Join(dir, formatFile)
	format, err := readNumber(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return backend.Errorf(backend.Failed, "read the format of the engine's store: %w", err).
			WithHint("restore %s from a backup", path)
	case format > storeFormat:
		return backend.Errorf(backend.Failed, "the engine's store in %s has format %d, and this qdesk reads up to format %d",
			dir, format, storeFormat).
			WithHint("a newer qdesk wrote it: upgrade, or set QDESK_HOME to another folder")
	}
	return nil
}

func readNumber(path string) (int, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil {
		return 0, fmt.Errorf("%s does not hold a number", path)
	}
	return n, nil
}

// writeNumber replaces the file whole, so that neither a reader nor a crash finds it empty.
func writeNumber(path string, n int) error {
	if current, err := readNumber(path); err == nil && current == n {
		return nil
	}
	return durable.Replace(path, fmt.Appendln(nil, n))
}
