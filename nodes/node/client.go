package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/admin/activity"
	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	// StatusTimeout keeps one frozen host from holding up a list.
	StatusTimeout = 3 * time.Second
	// statusesAtOnce bounds the requests that one list has under way.
	statusesAtOnce = 32
	stopPoll       = 20 * time.Millisecond
)

// Client finds nodes through the engine and talks to them, wherever they run.
type Client struct {
	// Shared says that other machines use the engine, so a stopped node with no settings here is listed too.
	Shared bool
	// Hides, if set, names the nodes that do not exist for this client.
	Hides func(name string) bool

	engine     backend.Conn
	directory  store.NodeDirectory
	configured map[string]Settings
}

// NewClient knows the configured nodes, and any other that the engine remembers.
func NewClient(engine backend.Conn, configured map[string]Settings) (*Client, error) {
	directory, err := backend.As[store.NodeDirectory](engine, "host nodes")
	return &Client{engine: engine, directory: directory, configured: configured}, err
}

// List returns, by name, the configured nodes and the others that have a host.
func (c *Client) List(ctx context.Context) ([]Status, error) {
	stored, err := c.directory.NodeRecords(ctx)
	if err != nil {
		return nil, err
	}
	records := map[string]store.NodeRecord{}
	for name := range c.configured {
		records[name] = store.NodeRecord{Name: name}
	}
	for _, record := range stored {
		if _, configured := c.configured[record.Name]; configured || record.Host != nil || c.Shared {
			records[record.Name] = record
		}
	}
	maps.DeleteFunc(records, func(name string, _ store.NodeRecord) bool { return c.hides(name) })
	statuses := make([]Status, len(records))
	var group errgroup.Group
	group.SetLimit(statusesAtOnce)
	for i, name := range slices.Sorted(maps.Keys(records)) {
		group.Go(func() error {
			statuses[i] = c.statusOf(ctx, records[name])
			return ctx.Err()
		})
	}
	return statuses, group.Wait()
}

// Status returns one node's status. A node that is neither configured nor remembered is NotFound.
func (c *Client) Status(ctx context.Context, name string) (Status, error) {
	record, err := c.record(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return c.statusOf(ctx, record), nil
}

// Describe is Status without asking the node: it has no state and no counters.
// A hosted node is described as it was started, whatever its settings say now.
func (c *Client) Describe(ctx context.Context, name string) (Status, error) {
	record, err := c.record(ctx, name)
	settings := c.settingsOf(name)
	if record.Host != nil {
		settings = nil
	}
	return describe(record, settings), err
}

// FailureSince returns the error that ended a node's last run, if it ended after a time.
func (c *Client) FailureSince(ctx context.Context, name string, since time.Time) error {
	if record, _ := c.record(ctx, name); record.LastError != nil && record.Since.After(since) {
		return record.LastError
	}
	return nil
}

func (c *Client) hides(name string) bool { return c.Hides != nil && c.Hides(name) }

func (c *Client) settingsOf(name string) *Settings {
	if settings, configured := c.configured[name]; configured {
		return &settings
	}
	return nil
}

func (c *Client) record(ctx context.Context, name string) (store.NodeRecord, error) {
	if ValidateName(name) != nil || c.hides(name) {
		return store.NodeRecord{}, Unknown(name)
	}
	record, err := c.directory.NodeRecord(ctx, name)
	if backend.KindOf(err) != backend.NotFound {
		return record, err
	}
	if _, configured := c.configured[name]; !configured {
		return record, Unknown(name)
	}
	return store.NodeRecord{Name: name}, nil
}

// Unknown is the error for a name that no node has.
func Unknown(name string) error {
	return backend.Errorf(backend.NotFound, "there is no node %q", name).
		WithHint("`qdesk node list` names the nodes; add one under nodes: in the settings")
}

// NotRunning is the error for a command that needs a running node.
func NotRunning(name string) error {
	return backend.Errorf(backend.Unreachable, "node %s is stopped", name).
		WithHint("start it with `qdesk node start %s`", name)
}

func (c *Client) statusOf(ctx context.Context, record store.NodeRecord) Status {
	settings := c.settingsOf(record.Name)
	if record.Host == nil {
		return idleStatus(record, settings)
	}
	asking, cancel := context.WithTimeout(ctx, StatusTimeout)
	defer cancel()
	status, err := StatusCommand.call(asking, c.directory, *record.Host, None{})
	if err == nil {
		status.Details.Add("machine", backend.Text(record.Host.Machine))
		return status
	}
	// The host may have let go, in good order, since the record was read.
	if newer, err := c.directory.NodeRecord(ctx, record.Name); err == nil && newer.Host == nil {
		return idleStatus(newer, settings)
	}
	if errors.Is(err, errEnding) {
		record.Host = nil
	}
	status = idleStatus(record, settings)
	if !errors.Is(err, store.ErrNoHost) {
		status.PID, status.Error = backend.CountOf(record.Host.PID), backend.OptionalText(err.Error())
	}
	return status
}

// ask sends a command to a node that has to be running.
func ask[Args, Result any](
	ctx context.Context, c *Client, name string, cmd command[Args, Result], args Args,
) (Result, error) {
	var result Result
	record, err := c.record(ctx, name)
	if err != nil {
		return result, err
	}
	if record.Host == nil {
		return result, NotRunning(name)
	}
	result, err = cmd.call(ctx, c.directory, *record.Host, args)
	switch {
	case errors.Is(err, store.ErrNoHost):
		err = NotRunning(name)
	case backend.KindOf(err) == backend.Unknown:
		err = backend.Errorf(backend.Unknown, "the outcome of %s on node %s is unknown: %w", cmd, name, err).
			WithHint("it may have happened: look (`qdesk node status %s`) before trying again", name)
	}
	return result, err
}

// Stop returns once the node has let go of its lease, and has the operator's
// name remembered. A failed node becomes a stopped one.
func (c *Client) Stop(ctx context.Context, name, by string) error {
	_, err := c.StopAndAccount(ctx, name, by)
	return err
}

// StopAndAccount is Stop, and says what became of the node's backlog.
func (c *Client) StopAndAccount(ctx context.Context, name, by string) (left Leftovers, _ error) {
	by = cmp.Or(by, "an operator")
	for {
		record, err := c.record(ctx, name)
		if err != nil || record.Host == nil && record.StoppedBy != "" {
			return left, err
		}
		if record.Host != nil {
			var answer Leftovers
			answer, err = StopCommand.call(ctx, c.directory, *record.Host, by)
			if answer.Trashed+answer.Lost > 0 {
				left = answer
			}
		}
		// A host that stops may take its answer with it. The record says how things stand.
		if ctx.Err() != nil {
			err = nil
		} else if record.Host == nil || errors.Is(err, store.ErrNoHost) || backend.KindOf(err) == backend.Unknown {
			err = c.directory.EndNode(ctx, name, store.NodeEnding{StoppedBy: by})
		}
		if _, stillThere := errors.AsType[*store.NodeTakenError](err); err != nil && !stillThere {
			return left, fmt.Errorf("stop node %s: %w", name, err)
		}
		if backend.Pause(ctx, stopPoll) != nil {
			return left, backend.Errorf(backend.Unknown, "node %s was told to stop, and has not yet: %w", name, ctx.Err())
		}
	}
}

// SelectAdvisories changes the given parts of a running node's selection, until it stops, and returns the whole.
func (c *Client) SelectAdvisories(
	ctx context.Context, name string, change activity.Selection,
) (activity.Selection, error) {
	return ask(ctx, c, name, AdvisoryCommand, change)
}
