package durable

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// ErrDamaged marks a file that was read, and does not hold what it should.
var ErrDamaged = errors.New("damaged")

type newerError struct {
	path            string
	version, newest int
}

func (e newerError) Error() string {
	return fmt.Sprintf("%s is in format %d, and this qdesk reads up to %d", e.path, e.version, e.newest)
}

// IsNewer reports whether [ReadJSON] met the file of a later release, which must not be replaced.
func IsNewer(err error) bool {
	_, is := errors.AsType[newerError](err)
	return is
}

// ReadJSON decodes a file whose "version" is at most newest. A missing file leaves the value as it is.
// After [ErrDamaged] the value may hold a part of the file.
func ReadJSON[T any](path string, newest int, value *T) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// The version is read first, since a newer format may not fit T.
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(content, &head) == nil && head.Version > newest {
		return newerError{path, head.Version, newest}
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
	}
	return nil
}

// WriteJSON is [Replace] with a value's JSON.
func WriteJSON[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Replace(path, content)
}
