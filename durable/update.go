package durable

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const updateLockRetry = 20 * time.Millisecond

// Update replaces a file with what content returns. Processes take turns, so content may read the file.
func Update(ctx context.Context, path string, content func() ([]byte, error)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, updateLockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer func() { _ = lock.Unlock() }() // it also ends with the process
	data, err := content()
	if err != nil {
		return err
	}
	return Replace(path, data)
}
