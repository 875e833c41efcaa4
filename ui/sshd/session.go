// Package sshd is the SSH server. It decides who gets in and as whom; what a
// session then runs, the console or the command line, is handed to it.
package sshd

import (
	"context"
	"io"
	"log/slog"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/ui"
)

// Session is one command or console of a user who has logged in.
type Session struct {
	// Caller comes from the key, never from the login name. It is always Remote.
	Caller admin.Caller
	// Args are the command's words; none asks for the console.
	Args []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Environ holds TERM and the few colour and locale variables that a client may send.
	Environ []string
	// Resizes is nil without a terminal. Its first value is the size at the start.
	Resizes <-chan ui.Size
}

// Handler runs a session and returns its exit code. The context ends when the
// client goes, its key is removed, its certificate expires, or the server stops.
type Handler func(ctx context.Context, session Session) int

// Options describe a server.
type Options struct {
	Settings config.SSH
	// StateDir holds the host key, unless the settings name one.
	StateDir string
	Handler  Handler
	// OnLogin hears once of each connection that tried to log in. Refusal is nil if
	// it was accepted. The user of a refused one is empty: a login name proves nothing.
	OnLogin func(user, origin string, refusal error)
	Log     *slog.Logger
}
