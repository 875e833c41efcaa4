// Package durable writes files so that a crash or a power cut leaves them whole.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/moby/sys/atomicwriter"
)

// Replace gives a file new content in one step: a reader, or the next run after a crash, finds the old content or the
// new. A new file is private. One that exists keeps its mode, and a link that leads to it.
func Replace(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	// Renaming needs only the folder's permission, and would get round the file's.
	if mode&0o200 == 0 {
		return &fs.PathError{Op: "replace", Path: path, Err: fs.ErrPermission}
	}
	if err := atomicwriter.WriteFile(path, content, mode); err != nil {
		return err
	}
	_ = SyncFolder(filepath.Dir(path)) // the file is replaced, also on a file system that refuses this
	return nil
}

// SyncFolder makes the new names in a folder outlast a power cut. Windows has no such call, and needs none.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
