package admin

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/nats/engine"
	"qdesk/backend/store"
	"qdesk/messages/trash"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
	"qdesk/nodes/sinkdoc"
)

const launchPoll = 25 * time.Millisecond

// NodeLauncher is how `node start` gets a configured node a host. It returns
// once the node runs, or with the reason why it does not.
type NodeLauncher func(ctx context.Context, core *Core, caller Caller, name string) error

// LaunchNode starts a node with the core's launcher.
func (c *Core) LaunchNode(ctx context.Context, caller Caller, name string) error {
	if c.nodes.launch != nil {
		return c.nodes.launch(ctx, c, caller, name)
	}
	return c.launchInBackground(ctx, name)
}

// LaunchInProcess hosts nodes in the core's own process, until the core is closed.
func LaunchInProcess(ctx context.Context, core *Core, caller Caller, name string) error {
	_, err := core.HostNode(ctx, caller, name)
	return err
}

// NodeSettings returns the settings of a node that this machine can host.
func (c *Core) NodeSettings(name string) (node.Settings, error) {
	settings, configured := c.Settings().Nodes[name]
	if !configured {
		return settings, node.Unknown(name)
	}
	return settings, nil
}

// CheckNodeIsHere refuses to start a node that only another machine's settings describe, and says which.
func (c *Core) CheckNodeIsHere(ctx context.Context, caller Caller, name string) error {
	if _, configured := c.Settings().Nodes[name]; configured || c.Settings().Engine == "" || !caller.MayUse(config.Local) {
		return nil
	}
	directory, err := EngineAs[store.NodeDirectory](ctx, c)
	if err != nil {
		return err
	}
	record, err := directory.NodeRecord(ctx, name)
	if backend.KindOf(err) == backend.NotFound {
		return node.Unknown(name)
	} else if err != nil {
		return err
	}
	return backend.Errorf(backend.Invalid, "node %s is not in these settings: it was last started on %s", name, cmp.Or(record.Machine, "another machine")).
		WithHint("run `qdesk node start %s` there, or copy its entry under nodes: into these settings", name)
}

// HostNode runs a node in this process, until it is stopped or the core is
// closed. Each context that the node changes passes the caller's guard.
func (c *Core) HostNode(ctx context.Context, caller Caller, name string) (*host.Node, error) {
	settings, err := c.NodeSettings(name)
	if err != nil {
		return nil, err
	}
	hosted, configured := &hostedNode{log: c.Logger("nodes").With("node", name)}, settings
	hosted.require("", func() bool { return reflect.DeepEqual(configured, c.Settings().Nodes[name]) })
	settings.Folder = filepath.Dir(c.Settings().Paths.Settings)
	process := host.Host{EngineName: config.Local, Contexts: func(ctx context.Context, context string) (backend.Conn, error) {
		target, link := Target{Context: context, Object: name, Danger: settings.DangerOn(context)}, c.link(context)
		if err := c.Permit(caller, target); err != nil {
			return nil, err
		}
		hosted.require(context, func() bool { return c.link(context) == link && c.Permit(caller, target) == nil })
		return c.Conn(ctx, caller, context)
	}}
	process.LogFolder = c.Settings().Paths.NodeLogs()
	process.Factory = func(ctx context.Context, resolved sinkdoc.Resolved) (backend.Conn, error) {
		hosted.require("jndi:", func() bool {
			_, err := c.permittedFactory(caller, resolved)
			return err == nil
		})
		return c.openNodeFactory(ctx, caller, resolved)
	}
	process.OpenBin = func(origin trash.Origin, action string) *trash.Bin {
		for _, name := range []string{settings.ContextName(), origin.Context} {
			// A context that a reload has just removed still has its node's backlog kept.
			if context, err := c.Context(caller, name); err == nil && !context.KeepsTrash() {
				return nil
			}
		}
		return c.Trash().Open(origin, action, caller.User)
	}
	if process.Engine, err = process.Contexts(ctx, config.Local); err != nil {
		return nil, err
	}
	if hosted.Node, err = process.Start(ctx, name, settings); err != nil {
		return nil, err
	}
	c.nodes.add(name, hosted)
	if hosted.outdated() {
		_ = hosted.Stop() // a failure is in the node's record and in the log
		return nil, backend.Errorf(backend.Failed, "the settings of node %s changed while it started", name).WithHint("start it again")
	}
	return hosted.Node, nil
}

// launchInBackground runs `node run` in a process of its own, which outlives this one.
func (c *Core) launchInBackground(ctx context.Context, name string) error {
	client, err := c.nodeClient(ctx)
	if err != nil {
		return err
	}
	args := []string{"node", "run", name, "--context", config.Local}
	if c.Settings().Paths.Named {
		args = append(args, "--config", c.Settings().Paths.Settings)
	}
	logPath, began := filepath.Join(c.Settings().Paths.NodeLogs(), name+".log"), time.Now()
	process, err := engine.Detach(args, os.Environ(), logPath)
	if err != nil {
		return err
	}
	for exited := false; !exited; {
		select {
		case <-ctx.Done():
			return backend.Errorf(backend.Unknown, "process %d has not got node %s running yet: %w", process.PID, name, ctx.Err()).
				WithHint("`qdesk node status %s` says whether it has since; its output is in %s", name, logPath)
		case <-process.Exited:
			exited = true
		case <-time.After(launchPoll):
		}
		// A racing start may have won, which serves as well.
		if status, err := client.Status(ctx, name); err == nil && status.State == node.Running {
			return nil
		}
	}
	if failure := client.FailureSince(ctx, name, began); failure != nil {
		return failure
	}
	return backend.Errorf(backend.Failed, "the process of node %s ended with code %d: %s", name, process.ExitCode, lastLines(logPath)).
		WithHint("its output is in %s", logPath)
}

// lastLines returns the end of a log: an error and its hint.
func lastLines(path string) string {
	content, _ := os.ReadFile(path) // the caller names the file as well
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-2):], "; ")
}
