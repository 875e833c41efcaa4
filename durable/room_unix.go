//go:build unix

package durable

import "syscall"

var fullErrors = []error{syscall.ENOSPC, syscall.EDQUOT}

// RoomAt measures the file system that holds a folder. Total is 0 where that does not say.
func RoomAt(dir string) (Room, error) {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(dir, &fs); err != nil {
		return Room{}, err
	}
	block := int64(fs.Bsize) //nolint:unconvert // Its type differs between systems.
	return Room{int64(fs.Bavail) * block, int64(fs.Blocks) * block}, nil
}
