package ibmmq

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/backend/ibmmq/transport"
	"qdesk/codec/mq"
)

// administration is everything that is done with MQSC commands, whichever transport carries them.
type administration struct {
	transport transport.Transport
	// manager is the name of the queue manager.
	manager  string
	features backend.Features

	mu          sync.Mutex
	deadQueue   string
	deadQueueAt time.Time
}

func isSystemName(name string) bool {
	return strings.HasPrefix(name, "SYSTEM.") || strings.HasPrefix(name, "AMQ.")
}

func display(qualifier, name string, params ...mqsc.Param) mqsc.Command {
	return mqsc.Command{Verb: "display", Qualifier: qualifier, Name: name, Params: params}
}

// run runs a command that either works or fails. what names its object in an error.
func (a *administration) run(ctx context.Context, what string, command mqsc.Command) ([]backend.Fields, error) {
	reply, err := a.transport.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	return reply.Rows, reply.Err(what)
}

// one displays a single object.
func (a *administration) one(ctx context.Context, what string, command mqsc.Command) (backend.Fields, error) {
	rows, err := a.run(ctx, what, command)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, mqsc.ReasonError(mq.ReasonUnknownObjectName, what)
	}
	return rows[0], nil
}

// list displays any number of objects. When only some could be read, it gives those and a Partial error.
func (a *administration) list(ctx context.Context, what string, command mqsc.Command) ([]backend.Fields, error) {
	reply, err := a.transport.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	reply.Failures = slices.DeleteFunc(reply.Failures, mqsc.Failure.MatchedNothing)
	err = reply.Err(what)
	if len(reply.Rows) > 0 {
		err = partial(err)
	}
	return reply.Rows, err
}

// partial turns the first of the errors, if any, into one that comes with rows.
func partial(errs ...error) error {
	err := cmp.Or(errs...)
	if err == nil {
		return nil
	}
	described := backend.Describe(err)
	described.Kind = backend.Partial
	return described
}

// gaveNothing reports whether a list failed as a whole.
func gaveNothing(err error) bool { return err != nil && backend.KindOf(err) != backend.Partial }

func text(row backend.Fields, key string) string { return row.Get(key).String() }

func optional(row backend.Fields, key string) backend.OptionalText {
	return backend.OptionalText(text(row, key))
}

// count is unknown for a blank, and for the negative number that stands for one in PCF.
func count(row backend.Fields, key string) backend.Count {
	if n, ok := row.Get(key).Int64(); ok && n >= 0 {
		return backend.CountOf(n)
	}
	return backend.Count{}
}

// groupBy sorts rows by the value of a key.
func groupBy(rows []backend.Fields, key string) map[string][]backend.Fields {
	groups := make(map[string][]backend.Fields, len(rows))
	for _, row := range rows {
		name := text(row, key)
		groups[name] = append(groups[name], row)
	}
	return groups
}

func first(rows []backend.Fields) backend.Fields {
	if len(rows) == 0 {
		return nil
	}
	return rows[0]
}

// merge joins rows, leaving out some keys. Of two values of one key, the earlier stays.
func merge(omit []string, rows ...backend.Fields) backend.Fields {
	var merged backend.Fields
	seen := make(map[string]bool, len(first(rows)))
	for _, field := range slices.Concat(rows...) {
		if !seen[field.Name] && !slices.Contains(omit, field.Name) {
			seen[field.Name] = true
			merged = append(merged, field)
		}
	}
	return merged
}
