package config

import (
	"errors"
	"io/fs"
	"os"
)

// HasEngineStore reports whether the embedded engine may have run here. A folder that cannot be read counts.
func (s *Settings) HasEngineStore() bool {
	entries, err := os.ReadDir(s.Paths.Engine())
	return len(entries) > 0 || (err != nil && !errors.Is(err, fs.ErrNotExist))
}
