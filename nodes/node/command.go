package node

import (
	"context"
	"encoding/json"
	"time"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
)

// ProtocolVersion rises when a host of an older release would misread a request.
const ProtocolVersion = 1

// Request is a command on its way to a host.
type Request struct {
	Version int             `json:"version"`
	Command string          `json:"command"`
	Args    json.RawMessage `json:"args"`
	// Within is how long the caller will wait. Zero is no limit.
	Within time.Duration `json:"within"`
}

// Reply may carry a result beside an error, when part of the work was done.
type Reply struct {
	Result json.RawMessage `json:"result"`
	Error  *backend.Error  `json:"error"`
	// Quote is that of Error, which JSON leaves out so that no record gets it.
	Quote string `json:"quote,omitempty"`
	// Ending says that the node is on its way out, and did nothing.
	Ending bool `json:"ending"`
}

// command is a request that a running node may answer, typed for both ends.
type command[Args, Result any] string

// The commands that every node answers.
const (
	StatusCommand   command[None, Status]                           = "status"
	StopCommand     command[string, Leftovers]                      = "stop"
	AdvisoryCommand command[activity.Selection, activity.Selection] = "advisory"
)

// None is the argument or the result of a command that has none.
type None struct{}

// Handlers are the commands that one node answers, by name.
type Handlers map[string]func(ctx context.Context, args json.RawMessage) Reply

// Handle makes a node answer the command.
func (c command[Args, Result]) Handle(table Handlers, run func(context.Context, Args) (Result, error)) {
	table[string(c)] = func(ctx context.Context, encoded json.RawMessage) Reply {
		var args Args
		if err := json.Unmarshal(encoded, &args); err != nil {
			return Refusal(backend.Errorf(backend.Invalid, "read the arguments of %s: %w", c, err))
		}
		result, err := run(ctx, args)
		var answer Reply
		if err != nil {
			answer = Refusal(err)
		}
		if answer.Result, err = backend.MarshalJSON(result); err != nil {
			return Refusal(err)
		}
		return answer
	}
}

// Refusal is the reply to a command that failed.
func Refusal(err error) Reply {
	described := backend.Describe(err)
	return Reply{Error: described, Quote: described.Quote}
}

// call sends the command to a host, once.
func (c command[Args, Result]) call(
	ctx context.Context, directory store.NodeDirectory, host store.NodeHost, args Args,
) (Result, error) {
	var result Result
	encoded, err := backend.MarshalJSON(args)
	if err != nil {
		return result, err
	}
	asked := Request{Version: ProtocolVersion, Command: string(c), Args: encoded}
	if deadline, limited := ctx.Deadline(); limited {
		asked.Within = time.Until(deadline)
	}
	if encoded, err = backend.MarshalJSON(asked); err != nil {
		return result, err
	}
	if encoded, err = directory.CallNode(ctx, host, encoded); err != nil {
		return result, err
	}
	var answer Reply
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
		answer.Error.Quote = answer.Quote
		return result, answer.Error
	}
	return result, nil
}

// errEnding is the answer of a host that is stopping in good order.
var errEnding error = backend.Errorf(backend.Unreachable, "%w", store.ErrNoHost)
