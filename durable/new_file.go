package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// NewFile is a private file that gets its name only when it is whole. Until then it is NAME.N.partial.
type NewFile struct {
	*os.File
	path string
}

// Begin starts a file where there is none. Otherwise the error is [fs.ErrExist].
func Begin(path string) (*NewFile, error) {
	if err := checkAbsent(path); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if failure, isPath := errors.AsType[*fs.PathError](err); isPath {
		return nil, &fs.PathError{Op: "create", Path: path, Err: failure.Err}
	}
	return &NewFile{file, path}, err
}

// BeginNamed is Begin for a file that has its name at once.
func BeginNamed(path string) (*NewFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return &NewFile{file, path}, err
}

func (f *NewFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, NameFull(err)
}

func checkAbsent(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	return nil
}

// Finish syncs the file and names it, unless another has taken the name meanwhile.
func (f *NewFile) Finish() error {
	if err := errors.Join(f.Sync(), f.Close()); err != nil || f.Name() == f.path {
		return NameFull(err)
	}
	// A link cannot replace a file, as a rename can, but not every file system has links.
	err := os.Link(f.Name(), f.path)
	if err == nil {
		_ = os.Remove(f.Name()) // at worst the file keeps a second name
	} else if err = checkAbsent(f.path); err == nil {
		err = os.Rename(f.Name(), f.path)
	}
	_ = SyncFolder(filepath.Dir(f.path)) // not every file system can
	return err
}

// Abandon returns the name of a partial file that is left, or "". It removes an empty one.
func (f *NewFile) Abandon() string {
	_, _ = f.Sync(), f.Close() // Finish may have closed it
	if f.Name() == f.path {
		return ""
	}
	if info, err := os.Stat(f.Name()); err == nil && info.Size() > 0 {
		return f.Name()
	}
	_ = os.Remove(f.Name())
	return ""
}
