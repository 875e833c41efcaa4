package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"qdesk/admin/config"
	"qdesk/admin/findings"
	"qdesk/backend"
)

// Check is one look at some contexts, without the pollers.
type Check struct {
	Contexts []string
	// Sample, if set, is the time between two readings, which the rules about change need.
	Sample time.Duration
	// Patience bounds each reading; 0 is that of a poll.
	Patience time.Duration
	Mutes    findings.Mutes
	// Unread is told, one call at a time, of each listing that failed in a context that answers.
	Unread func(error)
}

// Check returns the ranked findings of contexts that the caller may use.
func (c *Core) Check(ctx context.Context, caller Caller, check Check) ([]findings.Finding, error) {
	for _, name := range check.Contexts {
		if _, err := c.Context(caller, name); err != nil {
			return nil, err
		}
	}
	if check.Patience == 0 {
		check.Patience = pollTimeout
	}
	found, unread := make([][]findings.Finding, len(check.Contexts)), make([]error, len(check.Contexts))
	var checking sync.WaitGroup
	for i, name := range check.Contexts {
		checking.Go(func() { found[i], unread[i] = c.checkContext(ctx, caller, name, check) })
	}
	checking.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, err := range unread {
		if err != nil {
			check.Unread(fmt.Errorf("not all of %s was checked: %w", check.Contexts[i], err))
		}
	}
	return findings.Rank(slices.Concat(found...)), nil
}

func (c *Core) checkContext(ctx context.Context, caller Caller, name string, check Check) ([]findings.Finding, error) {
	var tracker findings.Tracker
	limits := c.Settings().Findings.WithDefaults()
	samples := map[string][]findings.Sample{}
	look := func() ([]findings.Finding, error) {
		ctx, cancel := context.WithTimeout(ctx, check.Patience)
		defer cancel()
		state, unread := c.readState(ctx, caller, name)
		for _, queue := range state.Queues {
			if queue.Depth.Known {
				samples[queue.Name] = append(samples[queue.Name], findings.Sample{At: state.Now, Depth: queue.Depth.N})
			}
		}
		state.History = func(queue string) []findings.Sample { return samples[queue] }
		return tracker.Find(state, limits, check.Mutes), unread
	}
	found, unread := look()
	if check.Sample == 0 {
		return found, unread
	}
	if err := backend.Pause(ctx, check.Sample); err != nil {
		return nil, err
	}
	return look()
}

// readState asks a context for all that the rules need. The error is for what a context that answers left out.
func (c *Core) readState(ctx context.Context, caller Caller, name string) (findings.State, error) {
	state := c.newState(name)
	var unread []error
	note := func(err error) {
		if backend.KindOf(err) != backend.Unsupported {
			unread = append(unread, err)
		}
	}
	var err error
	state.Queues, err = c.ListQueues(ctx, caller, name)
	// An unreachable context is a finding, not a failure of the check.
	if state.Err = wholeFailure(err); backend.KindOf(state.Err) != "" {
		return state, nil
	}
	note(err)
	if i := slices.IndexFunc(state.Queues, func(q backend.Queue) bool { return q.Error != "" }); i >= 0 {
		note(errors.New(string(state.Queues[i].Error)))
	}
	state.Channels, err = c.ListChannels(ctx, caller, name)
	note(err)
	if name == config.Local {
		note(c.readNodes(ctx, caller, &state))
	}
	if !state.IsEngine {
		state.Topics, err = c.ListTopics(ctx, caller, name)
		if state.Err = outageOf(state, err); state.Err == nil {
			note(err)
		}
		subscriberCounts{}.fill(ctx, c.openConn(name), state.Topics, false)
	}
	return state, errors.Join(unread...)
}

func (c *Core) readNodes(ctx context.Context, caller Caller, state *findings.State) error {
	client, err := c.Nodes(ctx, caller)
	if err != nil {
		return err
	}
	state.Nodes, err = client.List(ctx)
	for _, status := range state.Nodes {
		if status.HasLedger() {
			ledger, reviewErr := client.Review(ctx, status.Name, "")
			state.Ledgers[status.Name], err = ledger.Rows, errors.Join(err, reviewErr)
		}
	}
	return err
}

// PermitMute returns the context of a finding that the caller may mute. A mute changes
// no system, so a read-only context allows it.
func (c *Core) PermitMute(caller Caller, id string) (string, error) {
	name, node, err := findings.ParseID(id)
	if err != nil {
		return "", err
	}
	switch _, err := c.Context(caller, name); {
	case err != nil:
		return "", err
	case !caller.Role.Allows(backend.Write):
		return "", backend.Errorf(backend.Denied, "the role %s may not %s", caller.Role, backend.Write)
	case caller.ReadOnly:
		return "", backend.Errorf(backend.Denied, "qdesk was started with --read-only")
	case !c.maySeeNode(caller, node):
		return "", backend.Errorf(backend.NotFound, "there is no node %q", node)
	}
	return name, nil
}
