//go:build unix

package engine

import (
	"fmt"
	"os"
	"syscall"

	"qdesk/backend"
)

// inheritedVariables are all of the environment that a background engine gets.
var inheritedVariables = []string{"TZ"}

// shortSocketDir ignores TMPDIR, which differs between a user's logins and can itself be long.
func shortSocketDir() string { return fmt.Sprintf("/tmp/qdesk-%d", os.Getuid()) }

func makePrivate(dir string) error { return os.Chmod(dir, 0o700) }

// checkPrivate refuses a link, and a folder that another user owns or can enter.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return backend.Errorf(backend.Denied,
			"%s is not a private folder of this user, so the engine's socket cannot be there", dir).
			WithHint("it must be yours, with mode 0700")
	}
	return nil
}
