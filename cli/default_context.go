package cli

import (
	"slices"

	"qdesk/admin"
	"qdesk/backend"
)

// readDefaultContext has a command or a console follow `context use`. A server and its users never call it.
func (in *invocation) readDefaultContext(core *admin.Core) error {
	name, err := core.Settings().Paths.DefaultContext()
	if err != nil && in.flags.context == "" {
		return err
	}
	in.caller.Default = name
	return nil
}

// followsDefault reports whether `context use` chose where this command works.
func (in *invocation) followsDefault() bool { return in.flags.context == "" && in.caller.Default != "" }

// checkDefaultContext refuses a default that has left the settings. No other context may stand in for it.
func (in *invocation) checkDefaultContext(core *admin.Core) error {
	if _, err := core.Context(in.caller, in.caller.Default); err == nil || !in.followsDefault() {
		return nil
	}
	return backend.Errorf(backend.NotFound, "the default context %q is not in %s", in.caller.Default,
		core.Settings().Paths.Settings).
		WithHint("choose another with qdesk context use NAME, or give -c; qdesk context list has the names")
}

// noteDefaultContext says where a change goes, when nothing on the command line does.
func (in *invocation) noteDefaultContext(prepared *admin.Prepared, action *admin.Action, out admin.Output) {
	changes := slices.ContainsFunc(prepared.Targets, func(t admin.Target) bool {
		return t.Context == in.caller.Default && t.Danger > backend.Read
	})
	if changes && in.followsDefault() && !action.Global && !in.flags.output.isJSON() {
		out.Note("context: " + in.caller.Default + " (from qdesk context use)")
	}
}
