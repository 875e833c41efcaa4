package views

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"qdesk/durable"
)

// readState reads a file that the console keeps between local runs. One that is missing is empty.
func readState[T any](path string, newest int) (empty T, _ error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return empty, nil
	}
	if err != nil {
		return empty, err
	}
	// The version is read first, since a newer format may not fit T.
	var head struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &head) == nil && head.Version > newest {
		return empty, fmt.Errorf("%s is in format %d, and this qdesk reads up to %d", path, head.Version, newest)
	}
	var file T
	if err := json.Unmarshal(data, &file); err != nil {
		return empty, fmt.Errorf("%s is damaged; remove it: %w", path, err)
	}
	return file, nil
}

func writeState[T any](path string, file T) error {
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.Replace(path, data)
}
