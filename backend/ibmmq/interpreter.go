package ibmmq

import (
	"cmp"
	"context"
	"slices"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

var (
	// changingVerbs lose no messages by themselves. Any other verb but DISPLAY is taken to.
	changingVerbs   = []string{"define", "alter", "start", "stop", "ping", "refresh", "suspend", "resume"}
	destroyingFlags = []string{"purge", "replace", "force"}
)

// ReadScript takes commands as runmqsc would.
func (a *administration) ReadScript(text string) (backend.Script, error) {
	script, err := mqsc.ParseScript(text)
	commands := make([]backend.TypedCommand, len(script.Statements))
	for i, statement := range script.Statements {
		commands[i] = a.typed(statement)
	}
	return backend.Script{Commands: commands, Unread: script.Unread}, err
}

func (a *administration) typed(statement mqsc.Statement) backend.TypedCommand {
	shown := statement.Shown()
	return backend.TypedCommand{
		Line: statement.Line, Shown: shown, Object: cmp.Or(statement.Name, a.manager), Danger: dangerOf(statement.Command),
		Run: func(ctx context.Context) ([]string, error) {
			reply, err := a.transport.RunText(ctx, statement.Text)
			if err != nil {
				return nil, err
			}
			reply = reply.WithoutSecrets(statement)
			return reply.Text, reply.Err(shown)
		},
	}
}

func dangerOf(command mqsc.Command) backend.Danger {
	switch {
	case slices.ContainsFunc(command.Params, func(p mqsc.Param) bool { return slices.Contains(destroyingFlags, p.Key) }):
		return backend.Destroy
	case command.IsDisplay():
		return backend.Read
	case slices.Contains(changingVerbs, command.Verb) && (command.Verb != "stop" || command.Qualifier == "channel"):
		return backend.Write
	}
	return backend.Destroy
}
