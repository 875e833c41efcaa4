// Package program runs the programs that settings name, without a shell.
package program

import (
	"context"
	"os/exec"
	"path/filepath"
	"time"
)

// Find gives the absolute path of a program: a bare name is on the PATH, and a relative path starts at the folder.
func Find(name, folder string) (string, error) {
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		var err error
		if name, err = filepath.Abs(filepath.Join(folder, name)); err != nil {
			return "", err
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Command is a program that the end of the context kills, with all that it started.
func Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, path, args...)
	command.WaitDelay = time.Second // a child of the program may keep its pipes open
	killWithChildren(command)
	return command
}
