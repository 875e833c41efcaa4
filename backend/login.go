package backend

import (
	"context"
	"errors"
	"time"
)

// ErrCodeNeeded is inside the failure of every request that waits for a [CodeLogin].
var ErrCodeNeeded = errors.New("an MFA code is needed")

// CodeLogin is [Settings] whose login may take a one-time code. A request never asks for one, and
// fails at once without it. The session that a code opens serves every connection and process until it ends.
type CodeLogin interface {
	// KeepSessionsIn names a private folder, before any other use.
	KeepSessionsIn(folder string)
	// CodeWanted names the device whose code is needed now, or is "". It reads only files.
	CodeWanted(ctx context.Context) (device string)
	// LogIn opens a session, in place of any that is running, and says when it ends.
	LogIn(ctx context.Context, code string) (until time.Time, err error)
}

type attendedKey struct{}

// Attended marks the work of a command, whose terminal a login's own program may use.
// A console's or a server's is not free.
func Attended(ctx context.Context) context.Context {
	return context.WithValue(ctx, attendedKey{}, true)
}

// IsAttended reports whether the work was marked by [Attended].
func IsAttended(ctx context.Context) bool { return ctx.Value(attendedKey{}) != nil }

// QuietOpener is the [Settings] of a system that lists its queues or topics. Work that nobody
// asked for, such as a hint, connects only where it says yes.
type QuietOpener interface {
	// OpensQuietly reports that connecting starts nothing, runs no program, which might prompt,
	// and sends no password, which might lock an account. It reads only files.
	OpensQuietly(ctx context.Context) bool
}
