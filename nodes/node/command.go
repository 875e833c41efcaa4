package node

import (
	"context"
	"encoding/json"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
)

// protocolVersion rises when a host of an older release would misread a request.
const protocolVersion = 1

type request struct {
	Version int             `json:"version"`
	Command string          `json:"command"`
	Args    json.RawMessage `json:"args"`
	// Within is how long the caller will wait. Zero is no limit.
	Within time.Duration `json:"within"`
}

// reply may carry a result beside an error, when part of the work was done.
type reply struct {
	Result json.RawMessage `json:"result"`
	Error  *backend.Error  `json:"error"`
	// Ending says that the node is on its way out, and did nothing.
	Ending bool `json:"ending"`
}

// command is a request that a running node may answer, typed for both ends.
type command[Args, Result any] string

// The commands that every node answers.
const (
	statusCommand   command[none, Status]                           = "status"
	stopCommand     command[string, Leftovers]                      = "stop"
	advisoryCommand command[activity.Selection, activity.Selection] = "advisory"
)

// none is the argument or the result of a command that has none.
type none struct{}

// handlers are the commands that one node answers, by name.
type handlers map[string]func(ctx context.Context, args json.RawMessage) reply

// handle makes a node answer the command.
func (c command[Args, Result]) handle(table handlers, run func(context.Context, Args) (Result, error)) {
	table[string(c)] = func(ctx context.Context, encoded json.RawMessage) reply {
		var args Args
		if err := json.Unmarshal(encoded, &args); err != nil {
			return refusal(backend.Errorf(backend.Invalid, "read the arguments of %s: %w", c, err))
		}
		result, err := run(ctx, args)
		var answer reply
		if err != nil {
			answer = refusal(err)
		}
		if answer.Result, err = backend.MarshalJSON(result); err != nil {
			return refusal(err)
		}
		return answer
	}
}

func refusal(err error) reply { return reply{Error: backend.Describe(err)} }

// call sends the command to a host, once.
func (c command[Args, Result]) call(ctx context.Context, directory store.NodeDirectory, host store.NodeHost, args Args) (Result, error) {
	var result Result
	encoded, err := backend.MarshalJSON(args)
	if err != nil {
		return result, err
	}
	asked := request{Version: protocolVersion, Command: string(c), Args: encoded}
	if deadline, limited := ctx.Deadline(); limited {
		asked.Within = time.Until(deadline)
	}
	if encoded, err = backend.MarshalJSON(asked); err != nil {
		return result, err
	}
	if encoded, err = directory.CallNode(ctx, host, encoded); err != nil {
		return result, err
	}
	var answer reply
	if err = json.Unmarshal(encoded, &answer); err == nil && answer.Result != nil {
		err = json.Unmarshal(answer.Result, &result)
	}
	if err != nil {
		return result, backend.Errorf(backend.Unknown, "read the answer of %s: %w", host, err)
	}
	if answer.Ending {
		return result, errEnding
	}
	if answer.Error != nil {
		return result, answer.Error
	}
	return result, nil
}

// errEnding is the answer of a host that is stopping in good order.
var errEnding error = backend.Errorf(backend.Unreachable, "%w", store.ErrNoHost)
