// Package durable writes files so that a crash or a power cut leaves them whole.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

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
		return NameFull(err)
	}
	_ = SyncFolder(filepath.Dir(path)) // the file is replaced, also on a file system that refuses this
	return nil
}

// AppendLines adds lines, each with its line break, and returns once they are on disk. A new file is private. A last
// line that a crash or a full disk cut short is ended first, so that it cannot swallow the next.
func AppendLines(path string, lines []byte) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return NameFull(err)
	}
	defer func() { err = NameFull(errors.Join(err, file.Close())) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var last [1]byte
	if info.Size() == 0 {
		// A message is confirmed once this returns, so only a file system that has no such call is excused.
		if err := SyncFolder(filepath.Dir(path)); err != nil && !errors.Is(err, errors.ErrUnsupported) &&
			!errors.Is(err, syscall.EINVAL) {
			return err
		}
	} else if _, err := file.ReadAt(last[:], info.Size()-1); err != nil {
		return err
	} else if last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err := file.Write(lines); err != nil {
		return err
	}
	return file.Sync()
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
