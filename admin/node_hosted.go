package admin

import (
	"context"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"sync"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/messages/content"
	"qdesk/messages/formats"
	"qdesk/messages/trash"
	"qdesk/nodes/host"
	"qdesk/nodes/node"
	"qdesk/nodes/sinkdoc"
)

// HostsNodes reports whether `node start` runs a node in this process.
func (c *Core) HostsNodes() bool { return c.nodes.inProcess }

// NodeSettings returns the settings of a node that this machine can host.
func (c *Core) NodeSettings(name string) (node.Settings, error) {
	settings, configured := c.Settings().Nodes[name]
	if !configured {
		return settings, node.Unknown(name)
	}
	return settings, nil
}

// HostNode runs a node in this process, until it is stopped or the core is
// closed. Each context that the node changes passes the caller's guard.
func (c *Core) HostNode(ctx context.Context, caller Caller, name string) (*host.Node, error) {
	settings, err := c.NodeSettings(name)
	if err != nil {
		return nil, err
	}
	hosted := &hostedNode{log: c.Logger("nodes").With("node", name), premises: map[string]func() bool{}}
	configured := settings // as the file has them, without the folder
	hosted.require("", func() bool { return reflect.DeepEqual(configured, c.Settings().Nodes[name]) })
	used := c.formatsOf(configured)
	hosted.require("formats:", func() bool { return reflect.DeepEqual(used, c.formatsOf(configured)) })
	settings.Folder = filepath.Dir(c.Settings().Paths.Settings)
	process := host.Host{
		EngineName: config.Local, Contexts: func(ctx context.Context, context string) (backend.Conn, error) {
			target, link := Target{Context: context, Object: name, Danger: settings.DangerOn(context)}, c.link(context)
			if err := c.Permit(caller, target); err != nil {
				return nil, err
			}
			hosted.require(context, func() bool { return c.link(context) == link && c.Permit(caller, target) == nil })
			return c.Conn(ctx, caller, context)
		},
	}
	process.LogFolder, process.Reader = c.Settings().Paths.NodeLogs(), c.Reader
	process.Factory = func(ctx context.Context, resolved sinkdoc.Resolved) (backend.Conn, error) {
		hosted.require("jndi:", func() bool {
			_, err := c.permittedFactory(caller, resolved)
			return err == nil
		})
		factory, err := c.permittedFactory(caller, resolved)
		if err != nil {
			return nil, err
		}
		return factory.Open(ctx, c.Logger("ibmmq"))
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
		return nil, backend.Errorf(backend.Failed, "the settings of node %s changed while it started", name).
			WithHint("start it again")
	}
	return hosted.Node, nil
}

// definedFormat is what a format is made from.
type definedFormat struct {
	settings formats.Settings
	files    content.FileSums
}

// formatsOf are the formats that a node uses, by name. Their patterns count only in choosing them.
func (c *Core) formatsOf(settings node.Settings) map[string]definedFormat {
	used := map[string]definedFormat{}
	for _, format := range settings.FormatsUsed(c.Reader(settings.Place())) {
		defined := definedFormat{settings: c.Settings().Formats[format.Name]}
		defined.settings.Queues, defined.settings.Topics = nil, nil
		if format.Files != nil {
			defined.files = format.Files()
		}
		used[format.Name] = defined
	}
	return used
}

// hostedNode is a node in this process, with what it took from the settings.
type hostedNode struct {
	*host.Node
	log *slog.Logger

	mu sync.Mutex
	// premises say whether each thing that the node relies on still holds.
	premises map[string]func() bool
}

// require adds a premise. The first under a key stands, since the node may still hold what it was given then.
func (h *hostedNode) require(key string, holds func() bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.premises[key] == nil {
		h.premises[key] = holds
	}
}

// outdated reports whether a reload has changed the node, or a context or a format that it uses.
func (h *hostedNode) outdated() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, holds := range h.premises {
		if !holds() {
			return true
		}
	}
	return false
}

// stop tells the process's own output of a backlog, since the engine, with the activity log, may be away.
func (h *hostedNode) stop() {
	select {
	case <-h.Done():
		return
	default:
	}
	_ = h.Stop() // a failure is in the node's record and in the log
	if left := h.Leftovers().String(); left != "" {
		h.log.Error(left)
	}
}

func (n *nodeState) add(name string, hosted *hostedNode) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosted[name] = hosted
}

func (n *nodeState) stopThose(chosen func(*hostedNode) bool) {
	n.mu.Lock()
	hosted := maps.Clone(n.hosted)
	n.mu.Unlock()
	var group sync.WaitGroup
	for _, running := range hosted {
		if chosen(running) {
			group.Go(running.stop)
		}
	}
	group.Wait()
}
