package durable

import (
	"errors"
	"fmt"
	"slices"
)

// Room is the space of a file system, in bytes.
type Room struct {
	// Free is what an ordinary user may still write.
	Free, Total int64
}

// IsFull reports whether a write failed for want of space or quota.
func IsFull(err error) bool {
	return slices.ContainsFunc(fullErrors, func(full error) bool { return errors.Is(err, full) })
}

// NameFull starts such an error with "disk full", and returns any other as it is.
func NameFull(err error) error {
	if IsFull(err) {
		return fmt.Errorf("disk full: %w", err)
	}
	return err
}
