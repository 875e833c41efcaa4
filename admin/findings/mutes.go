package findings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"qdesk/backend"
	"qdesk/durable"
)

const (
	mutesVersion = 1
	lockRetry    = 20 * time.Millisecond
)

// Mutes say until when each finding is muted, by ID.
type Mutes map[string]time.Time

type mutesFile struct {
	Version int   `json:"version"`
	Until   Mutes `json:"muted_until"`
}

// ReadMutes reads a file that need not exist.
func ReadMutes(path string) (Mutes, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Mutes{}, nil
	}
	var file mutesFile
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if file.Version > mutesVersion {
		return nil, backend.Errorf(backend.Invalid, "%s is in format %d, and this qdesk reads up to %d", path, file.Version, mutesVersion).WithHint("upgrade qdesk")
	}
	if err != nil {
		return nil, backend.Errorf(backend.Failed, "read the mutes in %s: %w", path, err).WithHint("removing the file unmutes everything")
	}
	return file.Until, nil
}

// SetMute mutes a finding until a time; one that has passed unmutes it. Processes take turns.
func SetMute(ctx context.Context, path, id string, until time.Time) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer func() { _ = lock.Unlock() }() // it also ends with the process
	stored, err := ReadMutes(path)
	if err != nil {
		return err
	}
	mutes := Mutes{}
	maps.Copy(mutes, stored)
	mutes[id] = until.UTC()
	maps.DeleteFunc(mutes, func(_ string, until time.Time) bool { return !until.After(time.Now()) })
	content, err := json.Marshal(mutesFile{mutesVersion, mutes})
	if err != nil {
		return err
	}
	return durable.Replace(path, content)
}
