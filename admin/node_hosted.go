package admin

import (
	"log/slog"
	"maps"
	"sync"

	"qdesk/nodes/host"
)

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
	if h.premises == nil {
		h.premises = map[string]func() bool{}
	}
	if h.premises[key] == nil {
		h.premises[key] = holds
	}
}

// outdated reports whether a reload has changed the node, or a context that it uses.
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
	if n.hosted == nil {
		n.hosted = map[string]*hostedNode{}
	}
	n.hosted[name] = hosted
}

func (n *nodeState) stopHosted() { n.stopThose(func(*hostedNode) bool { return true }) }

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
