package admin

import (
	"cmp"
	"strings"

	"qdesk/admin/config"
	"qdesk/backend"
)

// guardRequest refuses what the caller may not even plan.
func guardRequest(request Request) error {
	// A plan without targets meets no other check of the role.
	if role := request.Caller.Role; !role.Allows(backend.Read) {
		return backend.Errorf(backend.Denied, "the role %q may do nothing", role)
	}
	if !request.Caller.Remote {
		return nil
	}
	if request.Action.LocalOnly {
		return backend.Errorf(backend.Denied, "it runs only on the server's own terminal")
	}
	for _, param := range request.Action.Params {
		values := request.Args[param.Name]
		if len(values) == 0 && param.Default != "" {
			values = []string{param.Default}
		}
		for _, value := range values {
			if param.ReachesHost(value) {
				return errReachesHost(param.Display())
			}
		}
	}
	return nil
}

func errReachesHost(what string) error {
	return backend.Errorf(backend.Denied, "%s would reach the server's own files, programs or secrets", what).
		WithHint("for a file, give - and use standard input or output")
}

// Permit returns why the caller may not do something that dangerous on a context, or nil.
func (c *Core) Permit(caller Caller, target Target) error {
	info, err := c.contextOf(caller, target)
	if err = cmp.Or(err, caller.permit(target.Danger)); err != nil {
		return err
	}
	if info.ReadOnly && target.Danger > backend.Read {
		return backend.Errorf(backend.Denied, "the context %s is read-only", info.Name).
			WithHint("to allow changes, remove read_only from it in the settings")
	}
	return nil
}

// permit returns why the caller may not do something that dangerous anywhere, or nil.
func (c Caller) permit(danger backend.Danger) error {
	switch {
	case !c.Role.Allows(danger):
		return backend.Errorf(backend.Denied, "the role %s may not %s", c.Role, danger)
	case c.ReadOnly && danger > backend.Read:
		return backend.Errorf(backend.Denied, "qdesk was started with --read-only")
	}
	return nil
}

func (c *Core) contextOf(caller Caller, target Target) (config.Context, error) {
	if !target.Unlisted {
		return c.Context(caller, target.Context)
	}
	if caller.Remote || caller.Contexts != nil {
		return config.Context{}, backend.Errorf(backend.Denied, "%s may use only the contexts in the settings", caller.User)
	}
	return config.Context{Name: target.Context}, nil
}

func (c *Core) guardPlan(caller Caller, plan Plan) error {
	for _, target := range plan.Targets {
		if err := c.Permit(caller, target); err != nil {
			return err
		}
	}
	return nil
}

// errNotConfirmed gives the facts that a dialog would have shown.
func errNotConfirmed(plan Plan) error {
	facts := plan.Effect
	if len(plan.Warnings) > 0 {
		facts += ". " + strings.Join(plan.Warnings, " ")
	}
	return backend.Errorf(backend.Denied, "not confirmed: %s", facts).WithHint("nothing was changed; --yes confirms")
}
