package sink

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"qdesk/backend"
	"qdesk/durable"
)

const (
	checkpointVersion  = 1
	maxCheckpointBytes = 64 << 10
	startOverHint      = "to send every row from the first, remove the checkpoint or name another"
)

// Checkpoint is how far a run has come, as it is stored.
type Checkpoint struct {
	Version int `json:"version"`
	// Destination names the system, the queue or topic, and the class.
	Destination string `json:"destination"`
	// InputSHA256 is that of the whole input file. A pipe has none.
	InputSHA256 string `json:"input_sha256"`
	// Rows are settled: stored, or among the Failed. RowsSHA256 is that of their text.
	Rows       int64  `json:"rows"`
	RowsSHA256 string `json:"rows_sha256"`
	Failed     int64  `json:"failed"`

	path string
}

// LockCheckpoint keeps other runs off the checkpoint at path, until unlock or the end of the process.
// The lock is a file beside it, since the checkpoint itself is replaced at every batch.
func LockCheckpoint(path string) (unlock func(), err error) {
	target := path
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		target = linked
	}
	lock := flock.New(target+".lock", flock.SetPermissions(0o600))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, backend.Errorf(backend.Failed, "write the checkpoint: %w", err)
	case !locked:
		return nil, backend.Errorf(backend.Failed, "another sink run is using the checkpoint %s, so nothing was sent", path).
			WithHint("wait for it to end, or give each input a checkpoint of its own")
	}
	return func() { _ = lock.Close() }, nil
}

// LoadCheckpoint reads the file at path, and refuses one that belongs to another
// destination or input. Where there is no file it returns a checkpoint at the start.
func LoadCheckpoint(path, destination, inputSHA256 string) (*Checkpoint, error) {
	fresh := &Checkpoint{Version: checkpointVersion, Destination: destination, InputSHA256: inputSHA256, path: path}
	stored, err := readCheckpoint(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fresh, nil
	case err != nil:
		return nil, err
	case stored.Rows == 0:
		return fresh, nil
	case stored.Destination != destination:
		return nil, backend.Errorf(backend.Invalid, "the checkpoint %s is for %s, and this run is for %s", path,
			stored.Destination, destination).
			WithHint(startOverHint)
	case inputSHA256 != "" && stored.InputSHA256 != "" && stored.InputSHA256 != inputSHA256:
		return nil, stored.errChangedInput()
	}
	return stored, nil
}

func readCheckpoint(path string) (*Checkpoint, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "read the checkpoint: %w", err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxCheckpointBytes))
	if err != nil {
		return nil, backend.Errorf(backend.Invalid, "read the checkpoint: %w", err)
	}
	stored := &Checkpoint{path: path}
	err = json.Unmarshal(content, stored)
	switch {
	case stored.Version > checkpointVersion:
		return nil, backend.Errorf(backend.Invalid, "the checkpoint %s has version %d, and this qdesk reads up to %d", path,
			stored.Version, checkpointVersion).
			WithHint("use a newer qdesk")
	case len(content) > 0 && (err != nil || stored.Version < 1 || stored.Destination == "" || stored.Rows < 0):
		return nil, backend.Errorf(backend.Invalid, "%s is not a checkpoint", path).
			WithHint("name a file that does not exist yet")
	}
	return stored, nil
}

func (c *Checkpoint) errChangedInput() error {
	return backend.Errorf(backend.Invalid,
		"the input has changed since the checkpoint %s was written, at row %d", c.path, c.Rows).
		WithHint("go on with the same input and row options; or, %s", startOverHint)
}

// save replaces the file in one step, so that a crash leaves the old content or the new.
func (c *Checkpoint) save() error {
	content, err := backend.MarshalJSON(c)
	if err != nil {
		return err
	}
	if err := durable.Replace(c.path, append(content, '\n')); err != nil {
		return backend.Errorf(backend.Failed, "write the checkpoint: %w", err)
	}
	return nil
}
