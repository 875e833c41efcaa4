package admin

import (
	"os"
	"os/user"
	"slices"

	"qdesk/admin/config"
	"qdesk/backend"
)

// Role bounds the danger of what a caller may do.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// Allows reports whether the role may do something that dangerous. An unknown role may do nothing.
func (r Role) Allows(danger backend.Danger) bool {
	switch r {
	case Viewer:
		return danger == backend.Read
	case Operator:
		return danger <= backend.Write
	}
	return r == Admin
}

// Caller is who is asking. Every call into the core carries one.
type Caller struct {
	User string
	// Origin is "local", or the address that a remote user came from.
	Origin string
	Role   Role
	// Contexts limits what the caller sees and touches; nil is all of them.
	Contexts []string
	// Default is the context that a local caller chose with `context use`, or "".
	Default string
	// Remote callers never reach this machine's files, programs or secrets.
	Remote bool
	// ReadOnly is the caller's own wish to change nothing.
	ReadOnly bool
	// Standing gives what the caller's key is granted by now, or false if nothing. It is nil for a local caller.
	Standing func() (Caller, bool)
}

// LocalCaller is the person running this process.
func LocalCaller() Caller {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return Caller{User: name, Origin: "local", Role: Admin}
}

// DefaultContext is where a command that names no context works: the caller's choice or local, or
// for a caller who may not use that, the first in their list.
func (c Caller) DefaultContext() string {
	if c.Default != "" {
		return c.Default
	}
	if c.MayUse(config.Local) || len(c.Contexts) == 0 {
		return config.Local
	}
	return c.Contexts[0]
}

// MayUse reports whether the caller may see the context at all.
func (c Caller) MayUse(context string) bool {
	return c.Contexts == nil || slices.Contains(c.Contexts, context)
}

func (c Caller) mayUseAll(contexts []string) bool {
	return !slices.ContainsFunc(contexts, func(context string) bool { return !c.MayUse(context) })
}
