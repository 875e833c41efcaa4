package views

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"qdesk/durable"
)

// readState reads a file that the console keeps between local runs. One that is missing is empty.
func readState[T any](path string, newest int) (empty T, _ error) {
	var file T
	switch err := durable.ReadJSON(path, newest, &file); {
	case errors.Is(err, durable.ErrDamaged):
		return empty, fmt.Errorf("%w; remove it", err)
	case err != nil:
		return empty, err
	}
	return file, nil
}

func writeState[T any](path string, file T) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.WriteJSON(path, file)
}
