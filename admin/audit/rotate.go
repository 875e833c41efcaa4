package audit

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// defaultMaxBytes is the size at which the file is put aside for a new one.
	defaultMaxBytes = 16 << 20
	// keptFiles of that size hold about a million changes.
	keptFiles = 64
)

// rotate puts a full file aside under the time, and drops the oldest. The caller holds the lock.
func (f *File) rotate() error {
	if info, _ := os.Stat(f.Path); info == nil || info.Size() < cmp.Or(f.MaxBytes, defaultMaxBytes) {
		return nil
	}
	stem, extension := f.nameParts()
	aside := stem + time.Now().UTC().Format("20060102T150405.000000000") + extension
	if err := os.Rename(f.Path, filepath.Join(filepath.Dir(f.Path), aside)); err != nil {
		return err
	}
	older := f.rotated()
	for _, path := range older[:max(0, len(older)-keptFiles)] {
		_ = os.Remove(path) // one that stays is tried again next time
	}
	return nil
}

// nameParts are what a rotated file's name has before and after its time.
func (f *File) nameParts() (stem, extension string) {
	extension = filepath.Ext(f.Path)
	return strings.TrimSuffix(filepath.Base(f.Path), extension) + "-", extension
}

// rotated lists the files that were put aside, oldest first.
func (f *File) rotated() (paths []string) {
	stem, extension := f.nameParts()
	entries, _ := os.ReadDir(filepath.Dir(f.Path)) // no folder, no files
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, stem) && strings.HasSuffix(name, extension) {
			paths = append(paths, filepath.Join(filepath.Dir(f.Path), name))
		}
	}
	slices.Sort(paths)
	return paths
}
