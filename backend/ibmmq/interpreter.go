package ibmmq

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
)

var (
	// secretPair is an attribute that holds a password or a key, with its value.
	secretPair = regexp.MustCompile(`(?i)(\w*(?:` + backend.SecretKeyword.String() + `)\w*\s*)\((?:'[^']*'|\([^'()]*\)|[^'()])*\)`)
	messageID  = regexp.MustCompile(`^\s*(AMQ\d{4}|CSQ\w{4})\w?\b`)

	// changingVerbs lose no messages by themselves. Any other verb but DISPLAY is taken to.
	changingVerbs   = []string{"define", "alter", "start", "stop", "ping", "refresh", "suspend", "resume"}
	destroyingFlags = []string{"purge", "replace", "force"}
)

// ReadCommand takes one command as runmqsc would, with comments and continued lines.
func (a *administration) ReadCommand(typed string) (backend.TypedCommand, error) {
	line, err := oneCommand(typed)
	if err != nil {
		return backend.TypedCommand{}, err
	}
	command, err := mqsc.ParseCommand(line)
	if err != nil {
		return backend.TypedCommand{}, err
	}
	shown := secretPair.ReplaceAllString(line, "$1(…)")
	run := func(ctx context.Context) ([]string, error) {
		reply, err := a.commander.RunText(ctx, line)
		if err != nil {
			return nil, err
		}
		if shown != line {
			reply = withoutEcho(reply)
		}
		for i, printed := range reply.Text {
			reply.Text[i] = secretPair.ReplaceAllString(printed, "$1(…)")
		}
		return reply.Text, reply.Err(shown)
	}
	return backend.TypedCommand{Shown: shown, Object: cmp.Or(command.Name, a.manager), Danger: dangerOf(command), Run: run}, nil
}

// oneCommand joins continued lines: after + the next line counts from its first word, after - from its start.
func oneCommand(typed string) (string, error) {
	var commands []string
	var continued byte
	for line := range strings.Lines(strings.TrimPrefix(typed, "\ufeff")) {
		line = strings.TrimRight(line, " \t\r\n")
		if line == "" || line[0] == '*' {
			continue
		}
		switch continued {
		case '+':
			line = strings.TrimLeft(line, " \t")
		case 0:
			commands = append(commands, "")
		}
		continued = 0
		if strings.HasSuffix(line, "+") || strings.HasSuffix(line, "-") {
			line, continued = line[:len(line)-1], line[len(line)-1]
		}
		commands[len(commands)-1] += line
	}
	switch {
	case len(commands) != 1:
		return "", backend.Errorf(backend.Invalid, "give one MQSC command, not %d", len(commands)).WithHint("each command is checked and confirmed by itself")
	case continued != 0:
		return "", backend.Errorf(backend.Invalid, "the MQSC command ends with %c, and no line follows", continued)
	}
	return strings.TrimSuffix(strings.TrimSpace(commands[0]), ";"), nil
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

// withoutEcho keeps only the numbers of MQ's messages, since an error may repeat any piece of the command.
func withoutEcho(reply mqsc.Reply) mqsc.Reply {
	var kept mqsc.Reply
	for _, line := range reply.Text {
		if id := messageID.FindString(line); id != "" {
			kept.Text = append(kept.Text, strings.TrimSpace(id)+" (the text is left out, as the command holds a password)")
		}
	}
	for _, failure := range reply.Failures {
		kept.Failures = append(kept.Failures, mqsc.Failure{Reason: failure.Reason, Message: messageID.FindString(failure.Message)})
	}
	return kept
}
