package admin

import (
	"cmp"
	"context"
	"time"

	"qdesk/backend"
)

// CodeRequest is a context that cannot be used until its operator gives a one-time code.
type CodeRequest struct{ Context, Device string }

// CodeWanted returns the first code that a request needs, so that a front end can ask before any time-out runs
// or any input is read. A remote caller is never asked: the login is the server's. It reads files.
func (c *Core) CodeWanted(ctx context.Context, request Request) (CodeRequest, bool) {
	if dump, has := request.Action.ParamFor(FromDump); !request.Action.Connects || has && request.Args.Has(dump.Name) {
		return CodeRequest{}, false
	}
	current, names := []string{cmp.Or(request.Context, request.Caller.DefaultContext())}, []string(nil)
	for _, param := range request.Action.Params {
		if param.Type != ContextName || !request.Args.Has(param.Name) {
			continue
		}
		if param.Positional {
			current = nil // it stands in place of the current one
		}
		names = append(names, request.Args[param.Name]...)
	}
	return c.CodeWantedBy(ctx, request.Caller, append(current, names...)...)
}

// CodeWantedBy is CodeWanted for some contexts.
func (c *Core) CodeWantedBy(ctx context.Context, caller Caller, names ...string) (CodeRequest, bool) {
	for _, name := range names {
		if login, err := c.codeLogin(caller, name); err == nil {
			if device := login.CodeWanted(ctx); device != "" {
				return CodeRequest{name, device}, true
			}
		}
	}
	return CodeRequest{}, false
}

// LogIn opens a context's session with a code, and says when it ends.
func (c *Core) LogIn(ctx context.Context, caller Caller, name, code string) (time.Time, error) {
	login, err := c.codeLogin(caller, name)
	if err != nil {
		return time.Time{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, DefaultTimeout)
	defer cancel()
	until, err := login.LogIn(ctx, code)
	if err == nil {
		c.feeds.Refresh(name)
	}
	return until, err
}

func (c *Core) codeLogin(caller Caller, name string) (backend.CodeLogin, error) {
	settings, err := c.Context(caller, name)
	if err != nil {
		return nil, err
	}
	if caller.Remote {
		return nil, errReachesHost("a login")
	}
	login, takesCodes := settings.Connection.(backend.CodeLogin)
	if !takesCodes {
		return nil, backend.Errorf(backend.Unsupported, "this kind of context takes no code")
	}
	return login, nil
}
