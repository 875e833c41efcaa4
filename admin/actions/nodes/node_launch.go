package nodes

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"qdesk/admin"
	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/detach"
	"qdesk/backend/store"
	"qdesk/nodes/node"
)

const launchPoll = 25 * time.Millisecond

// launchNode gets a configured node a host. It returns once the node runs, or with the reason why it does not.
func launchNode(ctx context.Context, call *admin.Call, name string) error {
	if call.Core.HostsNodes() {
		_, err := call.Core.HostNode(ctx, call.Caller, name)
		return err
	}
	return launchInBackground(ctx, call.Core, call.Caller, name)
}

// checkNodeIsHere refuses to start a node that only another machine's settings describe, and says which.
func checkNodeIsHere(ctx context.Context, c *admin.Core, caller admin.Caller, name string) error {
	if _, configured := c.Settings().Nodes[name]; configured || c.Settings().Engine == "" || !caller.MayUse(config.Local) {
		return nil
	}
	directory, err := admin.EngineAs[store.NodeDirectory](ctx, c)
	if err != nil {
		return err
	}
	record, err := directory.NodeRecord(ctx, name)
	if backend.KindOf(err) == backend.NotFound {
		return node.Unknown(name)
	} else if err != nil {
		return err
	}
	return backend.Errorf(backend.Invalid, "node %s is not in these settings: it was last started on %s", name,
		cmp.Or(record.Machine, "another machine")).
		WithHint("run `qdesk node start %s` there, or copy its entry under nodes: into these settings", name)
}

// launchInBackground runs `node run` in a process of its own, which outlives this one.
func launchInBackground(ctx context.Context, c *admin.Core, caller admin.Caller, name string) error {
	client, err := c.Nodes(ctx, caller)
	if err != nil {
		return err
	}
	args := []string{"node", "run", name, "--context", config.Local}
	if c.Settings().Paths.Named {
		args = append(args, "--config", c.Settings().Paths.Settings)
	}
	logPath, began := filepath.Join(c.Settings().Paths.NodeLogs(), name+".log"), time.Now()
	process, err := detach.Start(args, os.Environ(), logPath)
	if err != nil {
		return err
	}
	for exited := false; !exited; {
		select {
		case <-ctx.Done():
			return backend.Errorf(backend.Unknown, "process %d has not got node %s running yet: %w",
				process.PID, name, ctx.Err()).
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
	return backend.Errorf(backend.Failed, "the process of node %s ended with code %d: %s", name,
		process.ExitCode, lastLines(logPath)).
		WithHint("its output is in %s", logPath)
}

// lastLines returns the end of a log: an error and its hint.
func lastLines(path string) string {
	content, _ := os.ReadFile(path) // the caller names the file as well
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-2):], "; ")
}
